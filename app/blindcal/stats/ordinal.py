"""Two raters on an ordered scale."""

from dataclasses import dataclass

import numpy as np

from blindcal.stats.confusion import ONE_LABEL, Confusion
from blindcal.stats.dirichlet import near_the_diagonal
from blindcal.stats.figure import Figure, Floats, ratio


@dataclass(frozen=True, kw_only=True)
class OrdinalConfusion(Confusion):
    points: Floats
    """The number that each code stands for."""

    def mae(self) -> Figure:
        return self._shares.figure(lambda shares: shares @ np.abs(self._gaps))

    def mean_gap(self) -> Figure:
        """Positive where the columns run higher than the rows."""
        return self._shares.figure(lambda shares: shares @ self._gaps)

    def quadratic_kappa(self) -> Figure:
        """1 − the mean squared gap over the one that chance would give."""
        squared = self._gaps**2

        def kappa(shares: Floats) -> Floats:
            _, rows, columns = self._margins(shares)
            chance = (rows @ squared.reshape(self.size, -1) * columns).sum(axis=1)
            return 1 - ratio(shares @ squared, chance)

        return self._shares.figure(kappa, ONE_LABEL)

    @property
    def _gaps(self) -> Floats:
        return (self.points - self.points[:, None]).ravel()

    @property
    def _prior(self) -> Floats:
        return near_the_diagonal(self.size)
