"""Whether stated confidence matches how often a verdict is correct."""

from dataclasses import dataclass

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS, SEED, draw_shares
from blindcal.stats.figure import Codes, Figure, Flags, Floats
from blindcal.stats.proportion import proportion

SIMULATIONS = 1000


@dataclass(frozen=True, slots=True)
class Bin:
    low: float
    high: float
    count: int
    confidence: float | None
    accuracy: Figure


def reliability(confidence: Floats, right: Flags, design: Design, n_bins: int) -> list[Bin]:
    """Bins of equal width. An inner edge belongs to the bin on its right, and 1 to the last."""
    places = _bin_of(confidence, n_bins)
    bins = []
    for place in range(n_bins):
        inside = places == place
        part = design[inside]
        mean = part.mean(confidence[inside]) if len(part) else None
        accuracy = proportion(right[inside], part)
        bins.append(Bin(place / n_bins, (place + 1) / n_bins, len(part), mean, accuracy))
    return bins


def calibration_errors(
    confidence: Floats, right: Flags, design: Design, n_bins: int
) -> dict[str, Figure]:
    """ECE, the mean gap between a bin's confidence and its accuracy, and the Brier score."""
    if not len(design):
        return dict.fromkeys(("ece", "ece_floor", "brier"), Figure(note=NO_ITEMS))
    levels, level = np.unique(confidence, return_inverse=True)
    stated = np.repeat(levels, 2)
    errors = stated - np.tile([0, 1], len(levels))
    shares = draw_shares(2 * level + right, np.ones(len(stated)), design, scores=right)

    by_bin = np.eye(n_bins)[_bin_of(stated, n_bins)] * errors[:, None]
    gaps = shares.observed @ by_bin
    ece = min(1.0, float(np.abs(gaps).sum()))
    # Noise only ever adds to ECE, so its own quantiles would never reach a true 0. It can be off
    # by no more than the bins' gaps are together, which gives an interval that can.
    reach = float(
        np.quantile(np.abs(shares.draws @ by_bin - gaps).sum(axis=1), 1 - 2 * design.tail)
    )
    return {
        "ece": design.figure(ece, max(0.0, ece - reach), min(1.0, ece + reach)),
        "ece_floor": noise_floor(confidence, right, design, n_bins),
        "brier": shares.figure(lambda cells: cells @ errors**2),
    }


def noise_floor(confidence: Floats, right: Flags, design: Design, n_bins: int) -> Figure:
    """The ECE that a perfectly calibrated judge shows on these items, by chance alone."""
    if not len(design):
        return Figure(note=NO_ITEMS)
    kinds, counts = np.unique(np.c_[confidence, design.weights], axis=0, return_counts=True)
    stated, weights = kinds.T
    hits = np.random.default_rng(SEED).binomial(counts, stated, (SIMULATIONS, len(counts)))
    gaps = (hits - counts * stated) * weights @ np.eye(n_bins)[_bin_of(stated, n_bins)]
    errors = np.abs(gaps).sum(axis=1) / design.weights.sum()
    errors = np.minimum(errors * np.sqrt(len(design) / design.effective_size(right)), 1)
    return design.figure_from(errors.mean(), errors)


def _bin_of(confidence: Floats, n_bins: int) -> Codes:
    # Rounded first, since 0.58 * 50 falls just short of 29.
    return np.minimum(np.round(confidence * n_bins, 9).astype(np.intp), n_bins - 1)
