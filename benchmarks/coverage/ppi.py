"""The corrected rate beside ppi-python's (PPI++ with its defaults), on the same studies."""

from functools import partial

import numpy as np
from ppi_py import ppi_mean_ci

from benchmarks.coverage.bench import COVERS, Interval
from benchmarks.coverage.populations import binary, items
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.rates import Census, corrected_share

REPLICATIONS, SIZES, UNLABELLED = 1000, (50, 100, 200), 1000
CASES = {
    "50% class": binary(0.5, 0.9, 0.9),
    "10% class": binary(0.1, 0.8, 0.95),
    "5% class": binary(0.05, 0.8, 0.95),
    "2% class": binary(0.02, 0.8, 0.98),
}


def trial(joint, rng, n):
    people, judge = items(rng, joint, n + UNLABELLED)
    labels, truth = 1.0 * people[:n], joint[1].sum()
    census = Census(Design.simple(len(judge)), np.arange(n), Design.simple(n))
    ours = corrected_share(census, np.zeros_like(judge), judge, judge == 1, labels).figure
    theirs = ppi_mean_ci(labels, 1.0 * judge[:n], 1.0 * judge[n:], alpha=0.05)
    low, high = np.ravel(theirs).clip(0, 1)
    return {
        "Blindcal": Interval(ours, truth),
        "ppi-python": Interval(Figure(None, low, high), truth, has_target=False),
    }


def run(bench):
    columns = dict.fromkeys(["Blindcal", "ppi-python"], COVERS)
    columns |= {f"{name}: width": "{.width:.3f}" for name in columns}
    bench.table({name: partial(trial, joint) for name, joint in CASES.items()}, SIZES, columns)
