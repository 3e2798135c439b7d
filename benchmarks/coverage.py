"""How often the product's 95% intervals hold the truth, and its certified threshold keeps its word.

python -m benchmarks.coverage [REPLICATIONS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.stats import binom

from blindcal.sampling.design import allocate
from blindcal.stats.agreement import agreement, tally
from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.ordinal import OrdinalConfusion
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Census, corrected_mean, corrected_share
from blindcal.stats.selective import certify

SIZES = (50, 100, 200)
UNLABELLED = 2000
MAX_ERROR = RISK = 0.1


def binary(prevalence, sensitivity, specificity):
    """Joint shares: people's label by the judge's."""
    judged = [[specificity, 1 - specificity], [1 - sensitivity, sensitivity]]
    return np.array([[1 - prevalence], [prevalence]]) * judged


def five_classes(shares, kernel):
    steps = np.arange(5)
    judged = kernel(steps - steps[:, None])
    return np.array(shares)[:, None] * judged / judged.sum(axis=1, keepdims=True)


SCALE = five_classes([0.05, 0.1, 0.2, 0.35, 0.3], lambda gap: np.exp(-(gap**2) / 0.845))
SKEWED = five_classes([0.55, 0.25, 0.1, 0.06, 0.04], lambda gap: np.where(gap, 0.04, 0.84))


def kappa_of(joint, cost=lambda gap: gap != 0):
    steps = np.arange(len(joint))
    costs = cost(steps - steps[:, None])
    return 1 - (joint * costs).sum() / (np.outer(joint.sum(1), joint.sum(0)) * costs).sum()


def items(rng, joint, n):
    return np.unravel_index(rng.choice(joint.size, n, p=joint.ravel()), joint.shape)


def sample(rng, strata, n):
    """The same number from each stratum, as with `oversample`."""
    sizes = {str(name): int(size) for name, size in enumerate(np.bincount(strata)) if size}
    places = np.concatenate(
        [
            rng.choice(np.flatnonzero(strata == int(name)), count, replace=False)
            for name, count in allocate(sizes, n, evenly=True).items()
        ]
    )
    return places, Design.stratified([str(each) for each in strata[places]], sizes)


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


def in_fives(n):
    return Design.stratified([""] * n, {"": n}, list(np.arange(n) // 5))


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
LEVELS, LEVEL_SHARES = np.array([1, 0.8, 0.6]), np.array([0.6, 0.25, 0.15])
ERRORS_BY_LEVEL = {
    "Just over the limit at every level": [0.101, 0.101, 0.101],
    "Safe at 5/5, just over at 4/5": [0.04, 0.25, 0.4],
    "Safe down to 4/5": [0.01, 0.08, 0.7],
}


def cover(name, n, replications):
    """An undefined figure claims nothing, so it counts neither way; the share is reported."""
    rng = np.random.default_rng([n, *name.encode()])
    results = [SCENARIOS[name](rng, n) for _ in range(replications)]
    bounds = np.array([(f.low, truth, f.high) for f, truth in results if f.low is not None])
    low, truth, high = bounds.T
    covered = np.mean((low <= truth) & (truth <= high))
    return covered, np.mean(high - low), 1 - len(bounds) / replications


def keep_promises(name, grouped, n, replications):
    """How often the promise is broken, and how often any threshold is certified."""
    rng = np.random.default_rng([n, *name.encode()])
    errors = np.array(ERRORS_BY_LEVEL[name])
    accepted_error = (LEVEL_SHARES * errors).cumsum() / LEVEL_SHARES.cumsum()
    true_error = dict(zip(LEVELS, accepted_error, strict=True))
    design, thresholds = in_fives(n) if grouped else Design.simple(n), []
    for _ in range(replications):
        level, luck = rng.choice(3, n, p=LEVEL_SHARES), rng.random(n)
        if grouped:  # half of a group's items share one fate
            luck = np.where(rng.random(n) < 0.5, np.repeat(rng.random(n // 5), 5), luck)
        thresholds.append(certify(LEVELS[level], luck > errors[level], design, MAX_ERROR, RISK))
    certified = [each for each in thresholds if each is not None]
    broken = sum(true_error[each] > MAX_ERROR for each in certified)
    return broken / replications, len(certified) / replications


def main(replications=4000):
    promises = [(name, grouped) for name in ERRORS_BY_LEVEL for grouped in (False, True)]
    with ProcessPoolExecutor() as pool:
        covers = {s: [pool.submit(cover, s, n, replications) for n in SIZES] for s in SCENARIOS}
        kept = {
            case: [pool.submit(keep_promises, *case, n, replications) for n in SIZES]
            for case in promises
        }
    misses, counted = [], []
    print("| Quantity | n = 50 | 100 | 200 | Mean width at 100 |\n|---|---|---|---|---|")
    for name, futures in covers.items():
        covered, widths, undefined = np.transpose([each.result() for each in futures])
        cells = [
            f"{share:.1%}" + (f" ({missing:.0%} undefined)" if missing >= 0.005 else "")
            for share, missing in zip(covered, undefined, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} | {widths[1]:.3f} |")
        targeted = covered[-1:] if name.startswith("Alpha") else covered
        counted += list(targeted)
        if targeted.min() < 0.92 or widths[1] > WIDTH_CAPS.get(name, np.inf):
            misses.append(name)
    print(f"\nMean coverage: {np.mean(counted):.1%}\n")
    print("| Errors | Items | n = 50 | 100 | 200 |\n|---|---|---|---|---|")
    by_chance = binom.ppf(0.999, replications, RISK) / replications
    for (name, grouped), futures in kept.items():
        results = [each.result() for each in futures]
        cells = " | ".join(f"{broken:.1%} ({certified:.0%})" for broken, certified in results)
        print(f"| {name} | {'groups of five' if grouped else 'independent'} | {cells} |")
        if max(broken for broken, _ in results) > by_chance:
            misses.append(name)
    if misses or np.mean(counted) < 0.94:
        sys.exit(f"Missed: {', '.join(misses) or 'the mean'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
