"""Means from few labels, and the difference between two systems on the same inputs."""

from dataclasses import replace
from math import hypot

import numpy as np

from blindcal.stats.design import Design, Z
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import mean
from blindcal.stats.rates import FEWEST_GROUPS, Census, corrected_mean
from blindcal.stats.special import normal_quantile

Bounds = tuple[float, float]
GUARD = 2
"""An imagined item moves the mean by one step. As for a standard error, the margin is two."""


def guard(figure: Figure, sample: Design, bounds: Bounds) -> Figure:
    """Widens an interval by one imagined item at each bound, which a small sample easily misses."""
    value, low, high = figure.value, figure.low, figure.high
    if value is None or low is None or high is None:
        return figure
    lowest, highest = bounds
    share = GUARD * sample.z / Z / (len(sample) * sample.weight_efficiency)
    return replace(
        figure,
        low=max(lowest, value - hypot(value - low, (value - lowest) * share)),
        high=min(highest, value + hypot(high - value, (highest - value) * share)),
    )


def guarded_mean(census: Census, scores: Floats, truths: Floats, bounds: Bounds) -> Figure:
    """`corrected_mean` with the guard. Equal labels get imagined items without it."""
    figure = corrected_mean(census, scores, truths, bounds).figure
    return figure if np.ptp(truths) == 0 else guard(figure, census.sample, bounds)


def paired_difference(census: Census, scores: Floats, truths: Floats, span: float) -> Figure:
    """From the judge's difference on every input, and the people's on the labelled inputs.

    `span` is the range of the scale: 1 for a rate.
    """
    return guarded_mean(census, scores, truths, (-span, span))


def mean_difference(differences: Floats, design: Design, span: float) -> Figure:
    """With no correction: Student's interval, guarded."""
    bounds = (-span, span)
    if design.group_count < FEWEST_GROUPS or np.ptp(differences) == 0:
        return mean(differences, design, bounds)
    value = design.mean(differences)
    margin = design.critical_value * design.standard_error(differences)
    return guard(design.figure(value, value - margin, value + margin), design, bounds)


def without_ties(truths: Floats, design: Design) -> Floats:
    """Stand-ins whose mean is that of the decided items, with its variance (linearisation).

    A tie is NaN. Dropping its whole input would also drop the other system's answer to it.
    """
    decided = ~np.isnan(truths)
    if decided.all():
        return truths
    centre = design[decided].mean(truths[decided])
    return np.where(decided, centre + (truths - centre) / design.mean(decided), centre)


def widened(difference: Figure, tail: float, comparisons: int, bounds: Bounds) -> Figure:
    """As a normal interval is for several comparisons (Bonferroni), within the scale."""
    value, low, high = difference.value, difference.low, difference.high
    if value is None or low is None or high is None:
        return difference
    factor = normal_quantile(tail / comparisons) / normal_quantile(tail)
    span = bounds[1] - bounds[0]
    low, high = value - factor * (value - low), value + factor * (high - value)
    return replace(difference, low=max(low, -span), high=min(high, span))
