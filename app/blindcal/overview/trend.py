"""One rate or mean rating over a study's batches, and where its chart draws each point."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count, pairwise
from math import ceil, floor
from typing import Literal, NamedTuple

from blindcal.overview.listing import ListedRun
from blindcal.stats.figure import Figure

MOST_STEPS = 5
MOST_WITH_NAMES = 10
"""With more points than this, only some are named under the chart."""
FEWEST_BETWEEN_NAMES = 5
NO_FIGURE = Figure()
USUAL_LEVEL = 0.95

Basis = Literal["labels", "carried_over", "none"]


@dataclass(frozen=True)
class Point:
    row: ListedRun
    """The run of a calibration, a batch or a spot check."""
    added_at: datetime
    raw: Figure = NO_FIGURE
    corrected: Figure = NO_FIGURE
    basis: Basis = "none"
    """What the corrected figure rests on."""
    carry_over: str | None = None
    """None for a calibration, and where there is no result to show."""
    is_hidden: bool = False
    level: float = USUAL_LEVEL
    """Of its intervals. It is higher where labelling could stop early."""
    repeats: str | None = None
    """The batch that it is a copy of. It then has no figures of its own."""
    is_stale: bool = False
    """Its rate was carried over from a calibration that has since become stale."""
    listed_label: str | None = None
    """The label of the flagged items that it leads to."""

    @property
    def has_other_level(self) -> bool:
        return self.raw.value is not None and round(self.level, 6) != USUAL_LEVEL


class Segment(NamedTuple):
    """Its ends are percentages of the chart's width and height."""

    x1: float
    y1: float
    x2: float
    y2: float
    is_assumed: bool


@dataclass(frozen=True)
class Trend:
    points: list[Point]
    """The oldest first."""
    is_share: bool

    @cached_property
    def ticks(self) -> list[float]:
        """Round values that span every interval. An axis of shares begins at 0."""
        figures = [each for point in self.points for each in (point.raw, point.corrected)]
        values = [x for each in figures for x in (each.low, each.value, each.high) if x is not None]
        values = values or [0, 1]
        low, high = 0 if self.is_share else min(values), max(values)
        steps = (each * 10.0**power for power in count(-2) for each in (1, 2, 5))
        while True:
            step = next(steps)
            first, last = floor(round(low / step, 9)), ceil(round(high / step, 9))
            if last - first <= MOST_STEPS:
                return [round(at * step, 9) for at in range(first, max(last, first + 1) + 1)]

    def y(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (high - value) / (high - low), 2)

    def x(self, place: int) -> float:
        return round(100 * (place + 0.5) / len(self.points), 3)

    @cached_property
    def calibrations(self) -> int:
        return sum(not (each.row.batch or each.row.is_spot_check) for each in self.points)

    @property
    def is_dense(self) -> bool:
        return len(self.points) > MOST_WITH_NAMES

    def is_named(self, place: int) -> bool:
        """Counted back from the newest, and never so near the first that the names collide."""
        every = max(FEWEST_BETWEEN_NAMES, ceil(len(self.points) / MOST_WITH_NAMES))
        from_the_end = len(self.points) - 1 - place
        is_spaced = from_the_end % (every + 1) == 0 and place > every + 1
        return not self.is_dense or place == 0 or is_spaced

    def segments(self, figure: Literal["raw", "corrected"]) -> list[Segment]:
        """A batch without this figure leaves a gap, unless it is a repeat."""
        found = []
        own = [place for place, point in enumerate(self.points) if not point.repeats]
        for left, right in pairwise(own):
            pair = self.points[left], self.points[right]
            start, end = (getattr(each, figure).value for each in pair)
            if start is not None and end is not None:
                is_assumed = figure == "corrected" and any(p.basis != "labels" for p in pair)
                ends = self.x(left), self.y(start), self.x(right), self.y(end)
                found.append(Segment(*ends, is_assumed))
        return found
