"""The scales and rows of the report's pictures, which its templates draw in HTML and SVG."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil, floor
from operator import attrgetter

from blindcal.analysis.agreement.raters import RaterPair
from blindcal.decisions.results import QuestionResult
from blindcal.stats.figure import Figure

MOST_RATERS = 20
FEWEST_SHARED = 30


@dataclass(frozen=True)
class PairGrid:
    raters: list[str]
    figures: dict[tuple[str, str], Figure]
    """Only for pairs that share enough items for a bare number to mean something."""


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
