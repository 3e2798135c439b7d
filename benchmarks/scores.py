"""How often the intervals of a judge that gives scores hold the truth, through the report's code.

python -m benchmarks.scores [REPLICATIONS]
"""

import sys
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from benchmarks.coverage import binary, kappa_of, sample
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import Evidence, HumanAnswer, ItemFacts, JudgeFacts, SampleFacts
from blindcal.analysis.question import Question
from blindcal.analysis.rates import measure_rates
from blindcal.config.scores import Scoring
from blindcal.config.settings import Settings
from blindcal.sampling.by_verdict import BAND_STARTS
from blindcal.schemes.votes import Verdict
from blindcal.stats.ranks import auroc

SIZES, ITEMS, LOWEST_COVERAGE = (50, 200), 1000, 0.92
SETTINGS = Settings.model_validate(
    {
        "annotation_task_name": "Scores",
        "data_files": ["items.jsonl"],
        "item_properties": {"group_key": "group"},
        "annotation_schemes": [{"annotation_type": "radio", "name": "q", "labels": ["no", "yes"]}],
    }
)


class Case(NamedTuple):
    prevalence: float
    gap: float
    """Between the mean scores of the two labels, in standard deviations."""
    by_score: bool = False
    group_size: int = 1


CASES = {
    "Balanced": Case(0.5, 2),
    "10% positive": Case(0.1, 2),
    "10% positive, sampled by score": Case(0.1, 2, by_score=True),
    "30% positive, groups of five": Case(0.3, 2, group_size=5),
    "Random numbers": Case(0.3, 0),
}


def study(rng, case, n):
    """A group's items share half of the variance of their scores and of what decides a label."""

    def noise():
        shared = np.repeat(rng.normal(size=ITEMS // case.group_size), case.group_size)
        return (shared + rng.normal(size=ITEMS)) / np.sqrt(2)

    positive = noise() < norm.ppf(case.prevalence)
    scores = noise() + case.gap * positive
    strata, places = np.zeros(ITEMS, int), range(n)
    if case.by_score:
        strata = np.digitize(scores, np.quantile(scores, BAND_STARTS[1:]))
        places = set(sample(rng, strata, n)[0].tolist())
    frame = {str(at): str(stratum) for at, stratum in enumerate(strata)}
    items = [
        ItemFacts(key, {"group": str(at // case.group_size)}, frame[key] if at in places else None)
        for at, key in enumerate(frame)
    ]
    answers = {str(at): [HumanAnswer("rater", "yes" if positive[at] else "no")] for at in places}
    verdicts = {key: Verdict([], score=s) for key, s in zip(frame, scores.tolist(), strict=True)}
    judge = JudgeFacts("judge", "", {"q": verdicts}, scoring=Scoring(positive="yes"))
    drawn = SampleFacts("stratified", Counter(frame.values()), frame=frame)
    now = datetime.now(UTC)
    evidence = Evidence(SETTINGS, 1, "", now, now, False, items, drawn, {"q": answers}, [judge])
    return Question(evidence, SETTINGS.schemes[0]), judge


def trial(rng, case, n):
    """Whether each interval holds the truth, and the errors of two estimates of kappa."""
    question, judge = study(rng, case, n)
    if (threshold := question.threshold_of(judge).value) is None:
        return None
    joint = binary(case.prevalence, norm.sf(threshold - case.gap), norm.cdf(threshold))
    scores = np.array([*map(question.scores_of(judge).get, question.gold)])
    positive = np.array([*question.gold.values()]) == "yes"
    found = measure_agreement(question, judge)
    in_sample = measure_agreement(question, question.as_shipped(judge))
    pairs = [
        (auroc(scores, positive, question.gold_design), norm.cdf(case.gap / np.sqrt(2))),
        (found.cohen_kappa, kappa_of(joint)),
        (found.accuracy, joint.trace()),
        (measure_rates(question, judge)["yes"].corrected, case.prevalence),
    ]
    return [
        *(figure.low <= truth <= figure.high for figure, truth in pairs),
        *(each.cohen_kappa.value - kappa_of(joint) for each in (found, in_sample)),
    ]


def main(replications=300):
    print("| Case | n | AUROC | Kappa | Accuracy | Rate | Bias of kappa | Bias in-sample |")
    print("|---|---|---|---|---|---|---|---|")
    misses = []
    for name, case in CASES.items():
        for n in SIZES:
            rng = np.random.default_rng([n, *name.encode()])
            trials = filter(None, (trial(rng, case, n) for _ in range(replications)))
            *covered, bias, in_sample = np.mean([*trials], axis=0)
            cells = " | ".join(f"{share:.0%}" for share in covered)
            print(f"| {name} | {n} | {cells} | {bias:+z.2f} | {in_sample:+z.2f} |", flush=True)
            if min(covered) < LOWEST_COVERAGE:
                misses.append(f"{name} at {n}")
    if misses:
        sys.exit(f"Missed: {', '.join(misses)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
