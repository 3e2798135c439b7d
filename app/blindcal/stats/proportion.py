"""The share of items for which something holds."""

from math import sqrt

import numpy as np

from blindcal.stats.design import Design, Z
from blindcal.stats.dirichlet import NO_ITEMS, draw_shares
from blindcal.stats.figure import Figure, Flags


def wilson(share: float, n: float, z: float = Z) -> tuple[float, float]:
    centre = share + z**2 / (2 * n)
    margin = z * sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    scale = 1 + z**2 / n
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def proportion(holds: Flags, design: Design) -> Figure:
    """Wilson's interval at the effective sample size; with strata, smoothed Dirichlet draws."""
    if not len(design):
        return Figure(note=NO_ITEMS)
    if design.is_stratified:
        shares = draw_shares(holds.astype(np.intp), np.ones(2), design, holds)
        return shares.figure(lambda cells: cells[:, 1] / cells.sum(axis=1))
    share = float(holds.mean())
    return design.figure(share, *wilson(share, design.effective_size(holds), design.critical_value))
