"""Two raters who each give one label an item. Rows are the reference; columns are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blindcal.messages import Message, message
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS, SharedGammas, Shares, draw_shares
from blindcal.stats.figure import Codes, Figure, Flags, Floats, ratio
from blindcal.stats.proportion import proportion

ONE_LABEL = message(
    "only_one_label",
    "Only one label was ever given, so agreement beyond chance cannot be measured.",
)
NEVER_GIVEN = message("label_never_given", "The judge never gave this label.")
NEVER_WANTED = message("label_never_human", "No item has this as its human label.")
UNUSED = message("label_unused", "Nobody gave this label.")


@dataclass(frozen=True)
class Confusion:
    rows: Codes
    columns: Codes
    size: int
    """The number of labels. Each item has a code below it on both sides."""
    design: Design
    stratified_on_columns: bool = False
    shared: SharedGammas | None = None

    @property
    def counts(self) -> list[list[int]]:
        """Plain counts, without weights."""
        counts = np.bincount(self._cells, minlength=self.size**2)
        return [row.tolist() for row in counts.reshape(self.size, self.size)]

    def accuracy(self) -> Figure:
        if not self.stratified_on_columns:
            return proportion(self.rows == self.columns, self.design)
        # The table knows which errors each stratum can hold, and puts its pseudo-items there.
        return self._shares.figure(lambda shares: self._margins(shares)[0].sum(axis=1).clip(0, 1))

    def cohen_kappa(self) -> Figure:
        """(observed − chance agreement) / (1 − chance agreement), from −1 to 1."""

        def kappa(shares: Floats) -> Floats:
            agreed, rows, columns = self._margins(shares)
            chance = (rows * columns).sum(axis=1)
            return ratio(agreed.sum(axis=1) - chance, 1 - chance).clip(-1, 1)

        return self._shares.figure(kappa, ONE_LABEL)

    def chance_agreement(self) -> Figure:
        """How often the two would agree if each gave its labels at random."""

        def chance(shares: Floats) -> Floats:
            _, rows, columns = self._margins(shares)
            return np.asarray((rows * columns).sum(axis=1))

        return self._shares.figure(chance)

    def gwet_ac1(self) -> Figure:
        """Kappa with a chance term that shrinks, instead of growing, as one label takes over."""

        def ac1(shares: Floats) -> Floats:
            agreed, rows, columns = self._margins(shares)
            used = (rows + columns) / 2
            chance = (used * (1 - used)).sum(axis=1) / (self.size - 1)
            return np.where(chance > 1e-12, (agreed.sum(axis=1) - chance) / (1 - chance), np.nan)

        return self._shares.figure(ac1, ONE_LABEL)

    def one_against_the_rest(self, label: int) -> "Confusion":
        sides = (self.rows == label).astype(np.intp), (self.columns == label).astype(np.intp)
        return Confusion(*sides, 2, self.design, self.stratified_on_columns)

    def macro_f1(self, given: Flags | None = None) -> Figure:
        """The mean F1 of the labels that either side gave.

        `given` marks the items whose column is a label that was given, and no stand-in for one.
        """
        present = np.union1d(self.rows, self.columns if given is None else self.columns[given])

        def mean_f1(shares: Floats) -> Floats:
            agreed, rows, columns = self._margins(shares)
            return np.asarray(ratio(2 * agreed, rows + columns)[:, present].mean(axis=1))

        return self._shares.figure(mean_f1)

    def label_scores(self, label: int) -> dict[str, Figure]:
        """Precision, recall and F1 of one label against the rest, each with its own n.

        The draws are from that two-by-two table: in the full one, a rare label among many would
        get too small a part of the pseudo-items to widen its interval.
        """
        wanted, given = self.rows == label, self.columns == label
        shares = self.one_against_the_rest(label)._shares

        def score(misses: list[float], n: int, why_undefined: Message) -> Figure:
            if not n:
                return Figure(note=why_undefined if len(self.design) else NO_ITEMS)
            found = shares.figure(lambda cells: ratio(cells[:, 3], cells[:, 3] + cells @ misses))
            return replace(found, n=n)

        def share(of: Flags, misses: list[float], why_undefined: Message) -> Figure:
            own = self.design[of]
            if own.group_count < len(own) and not self.design.is_stratified:
                # A rare label may come from a few of the groups, however many there are in all.
                return proportion((wanted & given)[of], own)
            return score(misses, len(own), why_undefined)

        return {
            "precision": share(given, [0, 1, 0, 0], NEVER_GIVEN),
            "recall": share(wanted, [0, 0, 1, 0], NEVER_WANTED),
            "f1": score([0, 0.5, 0.5, 0], int((wanted | given).sum()), UNUSED),
        }

    @property
    def _cells(self) -> Codes:
        return self.rows * self.size + self.columns

    @property
    def _prior(self) -> Floats:
        return np.ones(self.size**2)

    @cached_property
    def _shares(self) -> Shares:
        columns = np.tile(np.arange(self.size), self.size)
        return draw_shares(
            self._cells,
            self._prior,
            self.design,
            scores=self.rows == self.columns,
            fixed=columns if self.stratified_on_columns else None,
            shared=self.shared,
        )

    def _margins(self, shares: Floats) -> tuple[Floats, Floats, Floats]:
        tables = shares.reshape(-1, self.size, self.size)
        return (
            np.einsum("dii->di", tables),
            np.einsum("dij->di", tables),
            np.einsum("dij->dj", tables),
        )
