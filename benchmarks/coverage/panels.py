"""Kappa between two raters, on the same studies with its own draws and with a large panel's."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.coverage.bench import COVERS, Interval
from benchmarks.coverage.estimators import RARE, table
from benchmarks.coverage.populations import SKEWED, binary, kappa_of
from blindcal.stats.dirichlet import SharedGammas

REPLICATIONS = 2000
SIZES = (50, 200)
CASES = {
    "Balanced": (binary(0.5, 0.9, 0.9), False),
    "5% class": (RARE, False),
    "Kappa 0.94": (binary(0.5, 0.97, 0.97), False),
    "Five classes": (SKEWED, False),
    "5% class, sampled by verdict": (RARE, True),
}
OWN, SHARED = "Own draws", "Shared draws"
GAMMAS = SharedGammas()


def trial(joint, by_verdict, rng, n):
    own = table(rng, joint, n, by_verdict)
    return {
        OWN: Interval(own.cohen_kappa(), kappa_of(joint), has_target=False),
        SHARED: Interval(replace(own, shared=GAMMAS).cohen_kappa(), kappa_of(joint)),
    }


def run(bench):
    trials = {name: partial(trial, *case) for name, case in CASES.items()}
    widths = {f"{each}: width": "{.width:.3f}" for each in (OWN, SHARED)}
    found = bench.table(trials, SIZES, {OWN: COVERS, SHARED: COVERS, **widths})
    cells = [cell for by_size in found.values() for cell in by_size.values()]
    own, shared = (np.mean([cell[each].share for cell in cells]) for each in (OWN, SHARED))
    print(f"Own draws cover {own:.2%}, and shared draws {shared:.2%}.")
    bench.require(shared >= own, "shared draws cover as often as a pair's own")
