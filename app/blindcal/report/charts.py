"""The scales and rows of the report's pictures, which its templates draw in HTML and SVG."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil, floor
from operator import attrgetter
from typing import NamedTuple

from blindcal.analysis.agreement.raters import RaterPair
from blindcal.analysis.scores import Distribution, ScoreFindings
from blindcal.decisions.results import QuestionResult
from blindcal.stats.figure import Figure

MOST_RATERS = 20
FEWEST_SHARED = 30
MOST_TICKS = 7


@dataclass(frozen=True)
class PairGrid:
    raters: list[str]
    figures: dict[tuple[str, str], Figure]
    """Only for pairs that share enough items for a bare number to mean something."""


class HistogramBar(NamedTuple):
    """Its place and size are percentages."""

    left: float
    width: float
    height: float
    items: int


@dataclass(frozen=True)
class ScoreChart:
    score: ScoreFindings

    @property
    def threshold(self) -> float | None:
        """Its place, unless it is off the axis."""
        value, edges = self.score.threshold, self.score.edges
        return self._place(value) if value is not None and edges[0] <= value <= edges[-1] else None

    @property
    def ticks(self) -> list[tuple[float, float]]:
        """Round edges, each with its place."""
        edges = self.score.edges
        step = edges[1] - edges[0]
        every = next(each for each in (1, 2, 4, 5) if len(edges) <= MOST_TICKS * each or each == 5)
        return [(e, self._place(e)) for e in edges if round(e / step) % every == 0]

    def bars(self, distribution: Distribution) -> list[HistogramBar]:
        """Every label has the same vertical scale, and no item is too few to be seen."""
        tallest = max(max(each.shares) for each in self.score.distributions)
        width, bars = 100 / len(distribution.shares), []
        for place, count in enumerate(distribution.counts):
            if count:
                height = round(max(100 * distribution.shares[place] / tallest, 3), 1)
                bars.append(HistogramBar(round(place * width, 2), round(width, 2), height, count))
        return bars

    def _place(self, value: float) -> float:
        low, high = self.score.edges[0] / 2, self.score.edges[-1] / 2
        return round(100 * ((value / 2 - low) / (high - low)), 2)


def scale(figures: Iterable[Figure], step: float, *marks: float | None) -> tuple[float, float]:
    """The narrowest range, in whole steps, that holds every interval and mark."""
    points = [each for figure in figures for each in (figure.low, figure.value, figure.high)]
    steps = [round(each / step, 9) for each in (*points, *marks) if each is not None] or [0]
    low = floor(min(steps))
    return low * step, max(ceil(max(steps)), low + 1) * step


def rater_pairs(question: QuestionResult, key: str) -> list[tuple[RaterPair, Figure]]:
    """Those that share items: people first, and then by how many items they share."""
    pairs, figure = question.pairs, attrgetter(key)
    return [
        (pair, figure(pair))
        for kind in (pairs.human_human, pairs.human_judge, pairs.judge_judge)
        for pair in sorted(kind, key=lambda pair: -figure(pair).n)
        if figure(pair).n
    ]


def pair_grid(question: QuestionResult, key: str) -> PairGrid | None:
    figures = {
        (first, second): figure
        for pair, figure in rater_pairs(question, key)
        for first, second in ((pair.first, pair.second), (pair.second, pair.first))
        if figure.value is not None and figure.n >= FEWEST_SHARED
    }
    named = [*question.humans.raters, *(name for name, _ in question.by_merit)]
    present = {first for first, _ in figures}
    raters = [name for name in named if name in present]
    is_clear = len(set(named)) == len(named)  # a person may have a judge's name
    return PairGrid(raters, figures) if is_clear and 2 < len(raters) <= MOST_RATERS else None


def best_first(ranking: Mapping[str, Figure], otherwise: Mapping[str, Figure]) -> list[str]:
    return sorted(ranking, key=lambda name: -(ranking[name].value or otherwise[name].value or 0))
