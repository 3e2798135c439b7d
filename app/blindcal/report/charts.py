"""What the charts show, and on what scale. `templates/report/charts.html` draws them as SVG."""

from dataclasses import dataclass, replace
from math import floor

from blindcal.decisions.results import QuestionResult
from blindcal.messages import message
from blindcal.stats.figure import Figure

TICK = 0.2

ON_HOLDOUT = message("chart_on_holdout", "{judge}, sealed items")
HUMANS = message("chart_humans", "Person with person")
CONSTANT = message("chart_constant", "Always “{label}”")


@dataclass(frozen=True)
class ChartRow:
    name: str
    figure: Figure
    is_judge: bool = True


def headline_chart(question: QuestionResult) -> list[ChartRow]:
    """The judges by their headline figure, then the two levels to hold it against."""
    key = question.section.headline
    judges = sorted(question.ranked, key=lambda each: -(each[1].figure(key).value or 0))
    rows = [ChartRow(name, judge.figure(key)) for name, judge in judges]
    rows += [
        ChartRow(ON_HOLDOUT(judge=name), judge.sealed.figure(key))
        for name, judge in judges
        if judge.sealed
    ]
    rows.append(ChartRow(HUMANS, question.humans.level, is_judge=False))
    if baseline := question.baseline:
        figure = baseline.figure(key)
        if "kappa" in key:  # 0 by definition, so an interval would only show the pseudo-items
            figure = replace(figure, low=None, high=None)
        rows.append(ChartRow(CONSTANT(label=baseline.label), figure, is_judge=False))
    return [row for row in rows if row.figure.value is not None]


def ticks_for(rows: list[ChartRow], required: float | None) -> list[float]:
    """From 0, or from below the lowest mark, up to 1."""
    lowest = min(0, required or 0, *(row.figure.low or row.figure.value or 0 for row in rows))
    return [step * TICK for step in range(floor(round(lowest / TICK, 9)), round(1 / TICK) + 1)]
