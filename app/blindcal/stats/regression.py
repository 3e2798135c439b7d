"""One coefficient of a weighted linear regression, with an error that allows for groups."""

from dataclasses import dataclass

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.special import student_cdf, student_quantile

UNSEEN_MISSES = 2
"""Imagined outcomes that are off by 1, so that a sample with no error yet is not taken as exact."""


@dataclass(frozen=True)
class Slope:
    value: float
    error: float
    freedom: float
    design: Design

    @property
    def p_value(self) -> float:
        return 2 * student_cdf(self.freedom, -abs(self.value) / self.error)

    def figure(self) -> Figure:
        margin = student_quantile(self.freedom, 1 - self.design.tail) * self.error
        return self.design.figure(self.value, self.value - margin, self.value + margin)


def slope(outcome: Floats, columns: list[Floats], design: Design) -> Slope | None:
    """Of the first column, given the others. None if they leave nothing of it to measure."""
    root = np.sqrt(design.weights / design.weights.mean())
    table = np.column_stack(columns) * root[:, None]
    if design.group_count <= len(columns) + 1 or unexplained(columns[0], columns[1:]) < 1e-9:
        return None
    inverse = np.linalg.pinv(table)
    residuals = root * outcome - table @ (inverse @ (root * outcome))
    leverage = np.einsum("ij,ji->i", table, inverse).clip(max=0.99)
    pulls = np.bincount(design.groups, inverse[0] * residuals / (1 - leverage))  # as in HC3
    influence = (inverse[0] * root) ** 2
    variance = (pulls**2).sum() + UNSEEN_MISSES * (influence**2).sum() / influence.sum()
    by_group = np.bincount(design.groups, influence)
    freedom = max(by_group.sum() ** 2 / (by_group**2).sum() - 1, 1)  # few items may carry it all
    return Slope(float(inverse[0] @ (root * outcome)), float(np.sqrt(variance)), freedom, design)


def unexplained(column: Floats, others: list[Floats]) -> float:
    """The share of a column's sum of squares that the others cannot account for."""
    if not column.any():
        return 0
    if not others:
        return 1
    table = np.column_stack(others)
    rest = column - table @ np.linalg.lstsq(table, column)[0]
    return float(rest @ rest / (column @ column))
