"""Early stopping: false passes at the requirement, and the labels that a clear judge needs."""

from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.coverage.bench import SHARE
from benchmarks.coverage.populations import (
    binary,
    items,
    judge_of,
    kappa_of,
    question_of,
    sample,
    settings_of,
)
from blindcal.analysis.findings import measure_looks
from blindcal.analysis.looks import describe_early_stopping
from blindcal.analysis.sections import section_for
from blindcal.decisions.early_stopping import hold_at_looks

REPLICATIONS, SIZES = 1500, (200,)
MOST_FALSE_PASSES, MOST_LABELS_IF_CLEAR = 0.03, 0.5
USUAL_KAPPA = 0.6


class Case(NamedTuple):
    joint: np.ndarray
    required: dict
    by_verdict: bool = False


def at_its_kappa(joint, by_verdict=False):
    return Case(joint, {"min_kappa": kappa_of(joint)}, by_verdict)


BORDERLINE = {
    "Kappa 0.6, even classes": at_its_kappa(binary(0.5, 0.8, 0.8)),
    "Kappa 0.675, 10% class": at_its_kappa(binary(0.1, 0.8, 0.95)),
    "The same, sampled by verdict": at_its_kappa(binary(0.1, 0.8, 0.95), by_verdict=True),
    "Accuracy 0.9": Case(binary(0.5, 0.9, 0.9), {"min_kappa": None, "min_accuracy": 0.9}),
}
CLEAR = {
    f"Kappa {kappa}": Case(binary(0.5, *[(1 + kappa) / 2] * 2), {"min_kappa": USUAL_KAPPA})
    for kappa in (0.2, 0.9, 0.95)
}


def trial(case, rng, n):
    """Labelling stops at the first look that decides, so later labels change nothing."""
    people, verdicts = items(rng, case.joint, 5 * n if case.by_verdict else n)
    strata = verdicts if case.by_verdict else None
    places = sample(rng, verdicts, n)[0] if case.by_verdict else range(n)
    sampling = {"early_stopping": True}
    settings = settings_of(calibration={"sampling": sampling, "requirements": case.required})
    judge = judge_of(settings, verdicts)
    question = question_of(settings, judge, people, places, strata, by_verdict=case.by_verdict)
    hold = partial(
        hold_at_looks,
        question.config.requirements,
        section_for(question.scheme.kind),
        describe_early_stopping(question),
    )
    looks = measure_looks(question, judge)
    outcomes = (hold(looks[: seen + 1]) for seen in range(len(looks)))
    stop = next((each for each in outcomes if each.decided_at), None)
    status = stop.result.status if stop else "inconclusive"
    used = stop.decided_at if stop else n
    return {"Passes": status == "pass", "Fails": status == "fail", "Labels": used}


def run(bench):
    columns = {"Passes": SHARE, "Fails": SHARE, "Labels": "{:.0f}"}
    trials = {name: partial(trial, case) for name, case in BORDERLINE.items()}
    for name, by_size in bench.table(trials, SIZES, columns).items():
        bench.require(all(each["Passes"] <= MOST_FALSE_PASSES for each in by_size.values()), name)
    trials = {name: partial(trial, case) for name, case in CLEAR.items()}
    for name, by_size in bench.fewer(5).table(trials, SIZES, columns).items():
        shares = [each["Labels"] / n for n, each in by_size.items()]
        bench.require(max(shares) <= MOST_LABELS_IF_CLEAR, name)
