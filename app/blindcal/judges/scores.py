"""From a judge's numbers on one item to its verdict."""

import json
from statistics import mean

from blindcal.config.scores import Scoring
from blindcal.schemes.base import Scheme
from blindcal.schemes.language_files import PromptPhrases
from blindcal.schemes.votes import Verdict, Vote


def reduce_scores(scheme: Scheme, votes: list[Vote], scoring: Scoring) -> Verdict:
    """The mean score. It has a label only with a fixed threshold: `auto` waits for human labels."""
    scores = [vote.score for vote in votes if vote.score is not None]
    verdict, sides = Verdict(votes, score=_mean(scores)), scoring.sides(scheme)
    if sides is None or (threshold := scoring.threshold_on(scheme)) == "auto":
        return verdict
    return verdict.cut_at(threshold, sides)


def score_instruction(scheme: Scheme, scoring: Scoring, say: PromptPhrases) -> str:
    """Tells a prompted model what number to give. A new threshold must not change the request."""
    if sides := scoring.sides(scheme):
        low, high = (json.dumps(label, ensure_ascii=False) for label in sides)
        meaning = say("high if the label is {high}, and low if it is {low}", high=high, low=low)
        points = [0.0, 1.0]
    else:
        meaning, points = say("higher for a higher rating"), [*(scheme.ratings or {}).values()]
    return say(
        "a number, which may have decimals: {meaning}. "
        "Use the range that the instructions give, or else {usual}",
        meaning=meaning,
        usual=say("{low:g} to {high:g}", low=min(points), high=max(points)),
    )


def _mean(scores: list[float]) -> float | None:
    """Rounded, or float error could put the mean of 0.1 and 0.7 below a threshold of 0.4."""
    if len(set(scores)) > 1:
        return float(f"{mean(scores):.12g}")
    return scores[0] if scores else None
