"""Accuracy, kappa, rates, means and alpha, straight from the estimators."""

from functools import partial

import numpy as np

from benchmarks.coverage.bench import Interval
from benchmarks.coverage.populations import SCALE, SKEWED, binary, in_fives, items, kappa_of, sample
from blindcal.stats.agreement import agreement, tally
from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.ordinal import OrdinalConfusion
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Census, corrected_mean, corrected_share

REPLICATIONS = 4000
SIZES = (50, 100, 200)
UNLABELLED = 2000


def table(rng, joint, n, by_verdict=False):
    if not by_verdict:
        return Confusion(*items(rng, joint, n), len(joint), Design.simple(n))
    people, judge = items(rng, joint, n + UNLABELLED)
    places, design = sample(rng, judge, n)
    return Confusion(people[places], judge[places], len(joint), design, True)


def accuracy(joint, by_verdict, rng, n):
    return table(rng, joint, n, by_verdict).accuracy(), joint.trace()


def kappa(joint, by_verdict, rng, n):
    return table(rng, joint, n, by_verdict).cohen_kappa(), kappa_of(joint)


def recall(joint, rng, n):
    return table(rng, joint, n, True).label_scores(1)["recall"], joint[1, 1] / joint[1].sum()


def quadratic_kappa(rng, n):
    ordinal = OrdinalConfusion(**vars(table(rng, SCALE, n)), points=np.arange(5.0))
    return ordinal.quadratic_kappa(), kappa_of(SCALE, np.square)


def rate(joint, by_verdict, rng, n):
    """The last axis of `joint` is the judge under test; the second is the one that stratifies."""
    people, first, *others = items(rng, joint, n + UNLABELLED)
    judge, label = (others or [first])[0], len(joint) - 1
    strata = first if by_verdict else np.zeros_like(first)
    places, design = sample(rng, strata, n)
    census = Census(Design.simple(len(people)), places, design)
    found = corrected_share(census, strata, judge, judge == label, 1.0 * (people[places] == label))
    return found.figure, joint[label].sum()


def mean_rating(rng, n):
    people, judge = items(rng, SCALE, n + UNLABELLED)
    census = Census(Design.simple(len(people)), np.arange(n), Design.simple(n))
    found = corrected_mean(census, 1.0 * judge, 1.0 * people[:n], (0, 4))
    return found.figure, SCALE.sum(axis=1) @ np.arange(5)


def clustered_accuracy(rng, n):
    right = rng.random(n) < np.repeat(rng.beta(2.1, 0.233, n // 5), 5)
    return proportion(right, in_fives(n)), 2.1 / 2.333


def alpha(rng, n):
    says_one = np.array([0.015, 0.85])
    ratings = rng.random((3, n)) < says_one[(rng.random(n) < 0.05).astype(int)]
    shares = np.array([0.95, 0.05])
    overall = shares @ says_one
    truth = 1 - shares @ (says_one * (1 - says_one)) / (overall * (1 - overall))
    figures = agreement(tally(ratings.astype(np.intp), 2), Design.simple(n))
    return figures["krippendorff_alpha"], truth


RARE, TENTH = binary(0.05, 0.8, 0.97), binary(0.1, 0.8, 0.95)
TWO_JUDGES = TENTH[:, :, None] * np.array([[0.9, 0.1], [0.3, 0.7]])[:, None, :]
SCENARIOS = {
    "Accuracy 0.9": partial(accuracy, binary(0.5, 0.9, 0.9), False),
    "Kappa, balanced": partial(kappa, binary(0.5, 0.9, 0.9), False),
    "Kappa, 5% class": partial(kappa, RARE, False),
    "Kappa, 10% class": partial(kappa, TENTH, False),
    "Kappa 0.94": partial(kappa, binary(0.5, 0.97, 0.97), False),
    "Quadratic kappa, five points": quadratic_kappa,
    "Rate, 10% class": partial(rate, TENTH, False),
    "Rate, 5% class": partial(rate, binary(0.05, 0.8, 0.95), False),
    "Rate, 5% class, sampled by verdict": partial(rate, binary(0.05, 0.8, 0.95), True),
    "Rate, sampled by another judge's verdict": partial(rate, TWO_JUDGES, True),
    "Mean rating": mean_rating,
    "Recall, 5% class, sampled by verdict": partial(recall, RARE),
    "Accuracy, 5% class, sampled by verdict": partial(accuracy, RARE, True),
    "Accuracy, five unequal strata": partial(accuracy, SKEWED, True),
    "Kappa, five unequal strata": partial(kappa, SKEWED, True),
    "Rate of a 4% class, five unequal strata": partial(rate, SKEWED, True),
    "Accuracy, groups of five": clustered_accuracy,
    "Alpha, three raters, 5% class": alpha,
}
WIDTH_CAPS = {"Rate, 10% class": 0.095, "Kappa, 10% class": 0.48}


def trial(name, rng, n):
    has_target = not name.startswith("Alpha") or n == SIZES[-1]
    return {"Coverage": Interval(*SCENARIOS[name](rng, n), has_target)}


def run(bench):
    print("| Quantity | n = 50 | 100 | 200 | Mean width at 100 |\n|---|---|---|---|---|")
    for name, by_size in bench.simulate({each: partial(trial, each) for each in SCENARIOS}, SIZES):
        cells = " | ".join(f"{each['Coverage']}" for each in by_size.values())
        width = by_size[100]["Coverage"].width
        print(f"| {name} | {cells} | {width:.3f} |", flush=True)
        bench.require(width <= WIDTH_CAPS.get(name, np.inf), f"{name}, width")
    print()
