"""How often a verified confidence threshold lets through more errors than it promises."""

from functools import partial

import numpy as np
from scipy.stats import binom

from benchmarks.coverage.populations import in_fives
from blindcal.stats.design import Design
from blindcal.stats.selective import certify

REPLICATIONS = 4000
SIZES = (50, 100, 200)
MAX_ERROR = RISK = 0.1
LEVELS, LEVEL_SHARES = np.array([1, 0.8, 0.6]), np.array([0.6, 0.25, 0.15])
ERRORS_BY_LEVEL = {
    "Just over the limit at every level": [0.101, 0.101, 0.101],
    "Safe at 5/5, just over at 4/5": [0.04, 0.25, 0.4],
    "Safe down to 4/5": [0.01, 0.08, 0.7],
}


def trial(errors, grouped, rng, n):
    accepted_error = (LEVEL_SHARES * errors).cumsum() / LEVEL_SHARES.cumsum()
    true_error = dict(zip(LEVELS, accepted_error, strict=True))
    level, luck = rng.choice(3, n, p=LEVEL_SHARES), rng.random(n)
    if grouped:  # half of a group's items share one fate
        luck = np.where(rng.random(n) < 0.5, np.repeat(rng.random(n // 5), 5), luck)
    design = in_fives(n) if grouped else Design.simple(n)
    threshold = certify(LEVELS[level], luck > errors[level], design, MAX_ERROR, RISK)
    return {"broken": true_error.get(threshold, 0) > MAX_ERROR, "verified": threshold is not None}


def run(bench):
    print("| Errors | Items | n = 50 | 100 | 200 |\n|---|---|---|---|---|")
    by_chance = binom.ppf(0.999, bench.replications, RISK) / bench.replications
    for name, errors in ERRORS_BY_LEVEL.items():
        for items, grouped in {"independent": False, "groups of five": True}.items():
            found = dict(bench.simulate({name: partial(trial, np.array(errors), grouped)}, SIZES))
            results = found[name].values()
            cells = " | ".join("{broken:.1%} ({verified:.0%})".format(**each) for each in results)
            print(f"| {name} | {items} | {cells} |", flush=True)
            bench.require(all(each["broken"] <= by_chance for each in results), f"{name}, {items}")
