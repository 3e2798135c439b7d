"""What choosing the best of 20 equally good prompts does to its figure.

python -m benchmarks.tuning
"""

import sys

import numpy as np

from blindcal.sampling import holdout
from blindcal.stats.design import Design
from blindcal.stats.proportion import proportion

STUDIES, PROMPTS, ITEMS, SHARE, TRUTH = 2000, 20, 200, 0.4, 0.8


def winners(seed):
    """The figures of the prompt that does best on the open part: there, and under the seal."""
    rng = np.random.default_rng(seed)
    right = rng.random((PROMPTS, ITEMS)) < rng.beta(10 * TRUTH, 10 * (1 - TRUTH), ITEMS)
    sealed = np.isin(
        range(ITEMS), [*holdout.choose(dict.fromkeys(range(ITEMS), ()), set(), set(), SHARE, seed)]
    )
    best = right[right[:, ~sealed].mean(axis=1).argmax()]
    return [proportion(best[part], Design.simple(part.sum())) for part in (~sealed, sealed)]


def main():
    print("| Part | Mean share right | Intervals that hold the truth |\n|---|---|---|")
    errors = []
    for part, figures in zip(
        ("open", "sealed"), zip(*map(winners, range(STUDIES)), strict=True), strict=True
    ):
        value = np.mean([each.value for each in figures])
        covered = np.mean([each.low <= TRUTH <= each.high for each in figures])
        print(f"| {part} | {value:.3f} | {covered:.1%} |")
        errors.append(value - TRUTH)
    if errors[0] < 0.02 or abs(errors[1]) > 0.005:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
