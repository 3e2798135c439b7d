"""From a judge's numbers on one item to its verdict."""

from statistics import fmean

from blindcal.config.scores import Scoring
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote


def reduce_scores(scheme: Scheme, votes: list[Vote], scoring: Scoring) -> Verdict:
    scores = [vote.score for vote in votes if vote.score is not None]
    return Verdict(votes, score=fmean(scores) if scores else None)


def score_instruction(scheme: Scheme, scoring: Scoring) -> str:
    """Tells a prompted model what number to give."""
    return "a number"
