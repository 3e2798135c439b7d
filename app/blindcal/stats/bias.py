"""Whether a judge favours a trait more than people do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from blindcal.messages import message
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.regression import Slope, slope, unexplained

Finding = Literal["bias", "small", "none", "too_little_data"]

LEVEL = 0.04
"""Under the promised 5%, as the p-values are approximate."""
MARGIN = 0.1
SUPPORT = 0.2
"""The two-sided p that each supporting regression must reach."""
TOO_FEW = message("too_few_with_trait", "Too few items have this feature.")


@dataclass(frozen=True)
class Contrast:
    effect: Slope | None
    is_supported: bool = True
    """False where a difference in accuracy, or another trait, could explain the effect."""

    @property
    def figure(self) -> Figure:
        return self.effect.figure() if self.effect else Figure(note=TOO_FEW)


def contrast(
    judge: Floats,
    people: Floats,
    columns: list[Floats],
    rivals: Sequence[Floats],
    design: Design,
) -> Contrast:
    """The slope of judge minus people on the first column.

    Where a trait goes with quality, the more accurate rater favours it more without any bias. So
    a bias must also show both ways round: given what people said, the trait raises the judge's
    score; and given what the judge said, it lowers the people's.
    """
    effect = slope(judge - people, columns, design)
    if effect is None:
        return Contrast(None)
    ones = np.ones(len(design))
    rest = [*columns, *rivals, *([ones] if unexplained(columns[0], [ones]) > 0.05 else [])]
    judge, people = judge - 0.5, people - 0.5
    support = [slope(judge, [*rest, people], design)]
    # A judge that follows the trait nearly always leaves the second way nothing to measure.
    if unexplained(columns[0], [judge, *rest[1:]]) > 0.25 * unexplained(columns[0], rest[1:]):
        support.append(slope(-people, [*rest, -judge], design))
    return Contrast(
        effect,
        all(each and each.value * effect.value > 0 and each.p_value < SUPPORT for each in support),
    )


def findings(contrasts: Sequence[Contrast]) -> list[Finding]:
    """All of one judge's tests share one chance of a false flag (Bonferroni)."""
    tests = sum(each.effect is not None for each in contrasts)
    return [_finding(each, tests) for each in contrasts]


def _finding(tested: Contrast, tests: int) -> Finding:
    if tested.effect and tested.is_supported and tested.effect.p_value < LEVEL / tests:
        return "bias"
    if tested.effect and tested.figure.sign and abs(tested.effect.value) < MARGIN:
        return "small"
    low, high = tested.figure.low, tested.figure.high
    is_within = low is not None and high is not None and low > -MARGIN and high < MARGIN
    return "none" if is_within else "too_little_data"
