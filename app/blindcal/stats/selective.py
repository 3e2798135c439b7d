"""Accepting only a judge's confident verdicts, and handing the rest to people."""

from typing import NamedTuple

import numpy as np

from blindcal.messages import message
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.proportion import proportion
from blindcal.stats.special import beta_cdf

ROUNDING = 1e-9
FEW_LEVELS = 10
FEWEST_AT_A_FINE_LEVEL = 30
MOST_UNEQUAL_WEIGHTS = 1.25
NONE_ACCEPTED = message("none_this_confident", "No verdict has this much confidence.")


class Selection(NamedTuple):
    coverage: Figure
    error: Figure


def select(confidence: Floats, right: Flags, design: Design, threshold: float) -> Selection:
    """The share of items accepted, and the share of those that are wrong.

    An item without a verdict has a negative confidence, so that no threshold accepts it.
    """
    accepted = confidence >= threshold - ROUNDING
    error = Figure(note=NONE_ACCEPTED)
    if accepted.any():
        error = proportion(~right[accepted], design[accepted])
    return Selection(proportion(accepted, design), error)


def has_even_weights(design: Design) -> bool:
    """Whether plain counts stand for the population, as `certify` needs them to."""
    return bool(design.weights.max() <= MOST_UNEQUAL_WEIGHTS * design.weights.mean())


def certify(
    confidence: Floats, right: Flags, design: Design, max_error: float, risk: float
) -> float | None:
    """The lowest threshold whose accepted verdicts are wrong at most `max_error` of the time.

    That promise fails with a probability of at most `risk`. Thresholds are tested strictest first,
    and the first failure ends the search, so testing several costs nothing (Jung et al., 2024).
    """
    levels = np.unique(confidence[confidence >= 0])[::-1]
    certified = None
    for level in levels:
        accepted = confidence >= level
        if len(levels) > FEW_LEVELS and accepted.sum() < FEWEST_AT_A_FINE_LEVEL:
            continue
        if _chance_of_so_few_errors(~right[accepted], design[accepted], max_error) > risk:
            break
        certified = float(level)
    return certified


def items_to_certify(max_error: float, risk: float) -> int:
    """How many accepted verdicts it takes, if none of them is wrong."""
    return int(np.ceil(np.log(risk) / np.log(1 - max_error)))


def _chance_of_so_few_errors(wrong: Flags, design: Design, max_error: float) -> float:
    """The binomial CDF, at the effective size where items come in groups."""
    size = design.effective_size(wrong)
    errors = size * wrong.mean()
    if errors >= size:
        return 1.0
    # At worst, every error sits on the heaviest items.
    allowed = max_error * design.weights.mean() / design.weights.max()
    return float(beta_cdf(size - errors, errors + 1, 1 - allowed))
