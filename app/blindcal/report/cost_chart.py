"""Where the plot of agreement against cost puts each judge. Places are percentages."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log10
from typing import NamedTuple

from blindcal.decisions.results import QuestionResult
from blindcal.report.charts import scale
from blindcal.stats.figure import Figure

FREE_PLACE, FIRST_PLACE_AFTER_FREE = 4, 20
NUDGE = 2.5
MOST_TICKS = 5


class CostPoint(NamedTuple):
    number: int
    """Its row in the table."""
    name: str
    x: float
    figure: Figure


@dataclass(frozen=True)
class CostChart:
    """Costs differ by orders of magnitude, so their axis is logarithmic, with 0 set apart."""

    question: QuestionResult
    required: float | None

    @cached_property
    def rows(self) -> list[str]:
        """Every judge: the cheapest first, and those of unknown cost last."""
        names = [name for name, _ in self.question.by_merit]
        return sorted(names, key=lambda name: self._costs.get(name, float("inf")))

    @cached_property
    def points(self) -> list[CostPoint]:
        points: list[CostPoint] = []
        for number, name in enumerate(self.rows, 1):
            judge = self.question.judges[name]
            figure = judge.deciding.figure(self.question.section.headline)
            if name in self._costs and figure.value is not None:
                # Judges of one cost stand side by side, or one would hide the other's interval.
                equals = sum(self._costs[each.name] == self._costs[name] for each in points)
                x = self._x(self._costs[name]) + NUDGE * equals
                points.append(CostPoint(number, name, round(x, 1), figure))
        return points

    @property
    def has_equal_costs(self) -> bool:
        return len({self._costs[each.name] for each in self.points}) < len(self.points)

    @property
    def cost_ticks(self) -> list[tuple[float, str]]:
        low, high = self._decades
        powers = range(low, high + 1, ceil((high - low + 1) / MOST_TICKS))
        ticks = [(self._x(10.0**p), f"{10.0**p:,.{max(-p, 0)}f}") for p in powers]
        costs = self._costs.values()
        return ([(FREE_PLACE, "0")] if 0 in costs else []) + (ticks if any(costs) else [])

    @property
    def agreement_ticks(self) -> list[float]:
        low, high = (round(10 * each) for each in self._range)
        every = ceil((high - low) / MOST_TICKS)
        return [tenths / 10 for tenths in range(high, low - 1, -every)]

    def y(self, value: float) -> float:
        low, high = self._range
        return round(100 * (high - value) / (high - low), 1)

    def _x(self, cost: float) -> float:
        if not cost:
            return FREE_PLACE
        low, high = self._decades
        left = FIRST_PLACE_AFTER_FREE if 0 in self._costs.values() else FREE_PLACE
        return round(left + (100 - FREE_PLACE - left) * (log10(cost) - low) / (high - low), 1)

    @cached_property
    def _costs(self) -> dict[str, float]:
        costs = ((name, each.cost) for name, each in self.question.judges.items())
        return {
            name: cost.per_thousand_items
            for name, cost in costs
            if cost and cost.per_thousand_items is not None
        }

    @cached_property
    def _decades(self) -> tuple[int, int]:
        powers = [log10(each) for each in self._costs.values() if each] or [0]
        low = floor(min(powers))
        return low, max(ceil(max(powers)), low + 1)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return scale((each.figure for each in self.points), 0.1, self.required)
