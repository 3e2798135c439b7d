"""A share or a mean over all judged items, with the judge's errors corrected by the labels."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.dirichlet import DRAWS, NO_ITEMS, SEED, draw_shares
from blindcal.stats.figure import Codes, Figure, Flags, Floats
from blindcal.stats.means import mean
from blindcal.stats.special import student_quantile

JEFFREYS = 0.5
FEWEST_GROUPS = 5


class Corrected(NamedTuple):
    figure: Figure
    extra_labels: float | None = None
    """How many more random labels people would need for this precision without the judge."""


@dataclass(frozen=True)
class Census:
    """Every judged item, and which of them people labelled."""

    design: Design
    labelled: Codes
    """Places in `design`."""
    sample: Design
    """In the same order as `labelled`."""


def corrected_share(
    census: Census, strata: Codes, verdicts: Codes, says_so: Flags, truths: Floats
) -> Corrected:
    """Estimates the share within each stratum and verdict, and mixes those cells by their sizes.

    `says_so` marks the items to which the judge gave the label. `truths` has 1 or 0 for each
    labelled item, or NaN where people tied; items like those are left out of the population too.
    """
    decided = ~np.isnan(truths)
    if not decided.any():
        return Corrected(Figure(note=NO_ITEMS))
    cells = strata * (verdicts.max() + 1) + verdicts
    sizes = np.bincount(cells, census.design.weights)
    labels = np.bincount(cells[census.labelled], minlength=len(sizes))
    own, holds = census.labelled[decided], truths[decided] == 1
    sample = replace(
        census.sample[decided], strata=cells[own], weights=sizes[cells[own]] / labels[cells[own]]
    )
    unseen = np.where(labels[cells] == 0, census.design.weights, 0)
    borrowed = _stratum_shares(strata, own, holds)[strata]
    value = (sample.weights @ holds + unseen @ borrowed) / (sample.weights.sum() + unseen.sum())

    size = census.design.effective_size(says_so) * census.design.weight_efficiency
    sides = says_so, ~says_so
    noise = _noise_of_sides(*(size * census.design.mean(side) + JEFFREYS for side in sides))
    total, whole = np.zeros((2, DRAWS))
    for number, (side, (scale, any_share)) in enumerate(zip(sides, noise, strict=True)):
        part, inside = sample[side[own]], holds[side[own]]
        if len(part):
            shares = draw_shares(
                inside.astype(np.intp), np.ones(2), part, inside, pseudo_items=1, seed=number + 1
            )
            total += scale * part.weights.sum() * shares.draws[:, 1]
        # A cell without labels borrows its estimate, but its true share could be anything.
        total += scale * unseen[side].sum() * any_share
        whole += scale * (part.weights.sum() + unseen[side].sum())
    draws = total / whole
    figure = sample.figure_from(value, draws)
    if holds.all() or not holds.any():
        return Corrected(figure)
    as_good_as = draws.mean() * (1 - draws.mean()) / draws.var() - 2
    return Corrected(figure, _extra_labels(as_good_as, census, holds, decided))


def corrected_mean(
    census: Census, scores: Floats, truths: Floats, bounds: tuple[float, float]
) -> Corrected:
    """PPI++ (Angelopoulos et al., 2023) in its regression form, which takes weights and groups."""
    everyone, sample, own = census.design, census.sample, scores[census.labelled]
    if sample.group_count < FEWEST_GROUPS or np.ptp(truths) == 0:
        return Corrected(mean(truths, sample, bounds))
    spread = everyone.mean((scores - everyone.mean(scores)) ** 2)
    spread *= len(everyone) / (len(everyone) - 1)
    together = sample.mean((truths - sample.mean(truths)) * (own - sample.mean(own)))
    steepest = len(everyone) / max(len(everyone) - len(sample), 1)
    slope = float(np.clip(together / spread, 0, steepest)) if spread > 1e-12 else 0.0
    value = sample.mean(truths) + slope * (everyone.mean(scores) - sample.mean(own))

    groups = sample.group_count
    residuals = truths - slope * own
    # One imagined miss by a step of the scale, so that a judge with none yet is not taken as exact.
    unseen_miss = (np.diff(np.unique(truths)).min() / len(sample)) ** 2
    variance = max(sample.standard_error(residuals) ** 2 * (groups - 1) / (groups - 2), unseen_miss)
    variance += (slope * everyone.standard_error(scores)) ** 2
    margin = float(student_quantile(groups - 2, 1 - sample.tail) * np.sqrt(variance))
    value, low, high = map(float, np.clip([value, value - margin, value + margin], *bounds))
    as_good_as = sample.mean((truths - sample.mean(truths)) ** 2) / variance
    everything = np.ones(len(sample), bool)
    return Corrected(
        sample.figure(value, low, high), _extra_labels(as_good_as, census, truths, everything)
    )


@lru_cache(128)  # slices of one size often have the same counts
def _noise_of_sides(*expected: float) -> list[tuple[Floats, Floats]]:
    """For each side, draws of a factor for its size and of a share that nothing is known of.

    How many items get a verdict is itself known only from the items that were judged.
    """
    rng = np.random.default_rng(SEED)
    return [
        (rng.standard_gamma(count, DRAWS) / count, rng.beta(JEFFREYS, JEFFREYS, DRAWS))
        for count in expected
    ]


def _stratum_shares(strata: Codes, own: Codes, holds: Flags) -> Floats:
    labels = np.bincount(strata[own], minlength=strata.max() + 1)
    hits = np.bincount(strata[own], holds, len(labels))
    return np.where(labels > 0, hits / np.maximum(labels, 1), holds.mean())


def _extra_labels(as_good_as: float, census: Census, truths: Floats | Flags, used: Flags) -> float:
    """A judge cannot be worth more labels than it has items that people did not label."""
    sample = census.sample[used]
    in_labels = as_good_as * len(sample) / sample.effective_size(truths)
    return float(np.clip(in_labels - len(sample), 0, len(census.design) - len(census.sample)))
