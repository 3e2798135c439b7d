"""Statistics that are functions of per-item numbers, such as counts of spans or mean ratings."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from blindcal.messages import Message, message
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS, Shares, draw_shares
from blindcal.stats.figure import Figure, Flags, Floats, ratio
from blindcal.stats.proportion import proportion

CONSTANT = message(
    "no_variation",
    "One of the two variables is constant, so there is no correlation.",
)
NONE_GIVEN = message("judge_marked_nothing", "The judge marked nothing.")
NONE_WANTED = message("humans_marked_nothing", "The people marked nothing.")
NOTHING_MARKED = message("nothing_marked", "Neither the judge nor the people marked anything.")


def draw_means(
    rows: ArrayLike,
    imagined: ArrayLike,
    design: Design,
    scores: Floats | Flags,
    prior: Floats | None = None,
) -> Shares:
    """Plausible population means of each column, given a row for each item.

    `imagined` are the rows that the pseudo-items take: outcomes that the sample may have missed.
    """
    pseudo = np.asarray(imagined, float)
    real = np.asarray(rows, float).reshape(len(design), pseudo.shape[1])
    patterns, cells = np.unique(np.vstack([real, pseudo]), axis=0, return_inverse=True)
    weights = np.bincount(cells[len(real) :], prior, len(patterns)).astype(float)
    shares = draw_shares(cells[: len(real)], weights, design, scores)
    return Shares(shares.observed @ patterns, shares.draws @ patterns, design)


def mean(values: Floats, design: Design, bounds: tuple[float, float] = (0, 1)) -> Figure:
    return draw_means(values, np.c_[list(bounds)], design, values).figure(lambda means: means[:, 0])


def mean_score(scores: Floats, design: Design) -> Figure:
    """Of scores from 0 to 1, which are often just 0 or 1."""
    is_binary = np.isin(scores, (0, 1)).all()
    return proportion(scores == 1, design) if is_binary else mean(scores, design)


def pooled_share(parts: ArrayLike, wholes: ArrayLike, design: Design, if_none: Message) -> Figure:
    """Σ parts / Σ wholes, where an item holds several calls or pairs but is still one item."""
    rows = np.column_stack([parts, wholes]).astype(float)
    counted = rows[:, 1] > 0
    if not counted.any():
        return Figure(note=if_none)
    rows, typical = rows[counted], rows[counted, 1].mean()
    imagined = [[0, typical], [typical, typical]]
    means = draw_means(rows, imagined, design[counted], rows[:, 0] / rows[:, 1])
    return means.figure(lambda each: ratio(each[:, 0], each[:, 1]).clip(0, 1))


def overlap(counts: ArrayLike, design: Design) -> dict[str, Figure]:
    """Precision, recall and F1 from each item's (matched, given, wanted) counts."""
    rows = np.asarray(counts, float).reshape(-1, 3)
    sizes = rows[:, 1:].max(axis=1)
    typical = sizes[sizes > 0].mean() if sizes.any() else 1
    imagined = typical * np.array([[1, 1, 1], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    means = draw_means(rows, imagined, design, _item_f1(rows))

    def score(whole: list[float], if_none: Message) -> Figure:
        figure = means.figure(lambda each: ratio(each[:, 0], each @ whole).clip(0, 1), if_none)
        return replace(figure, n=int(np.count_nonzero(rows @ whole)))

    return {
        "precision": score([0, 1, 0], NONE_GIVEN),
        "recall": score([0, 0, 1], NONE_WANTED),
        "f1": means.figure(
            lambda each: ratio(2 * each[:, 0], each[:, 1] + each[:, 2]).clip(0, 1),
            NOTHING_MARKED,
        ),
    }


def _item_f1(counts: Floats) -> Floats:
    """Each item's own F1. Two sides that mark nothing agree."""
    return np.nan_to_num(ratio(2 * counts[:, 0], counts[:, 1] + counts[:, 2]), nan=1)


def pearson(first: Floats, second: Floats, design: Design) -> Figure:
    if not len(design):
        return Figure(note=NO_ITEMS)
    if min(np.ptp(first), np.ptp(second)) < 1e-9:
        return Figure(n=len(design), note=CONSTANT)
    x, y = ((each - each.mean()) / each.std() for each in (first, second))
    # The pseudo-items are unrelated on the two sides, and so pull toward no correlation.
    imagined = _moments(np.array([-1.0, -1, 1, 1]), np.array([-1.0, 1, -1, 1]))

    def correlation(means: Floats) -> Floats:
        mx, my, xx, yy, xy = means.T
        return ratio(xy - mx * my, np.sqrt(np.abs((xx - mx**2) * (yy - my**2)))).clip(-1, 1)

    return draw_means(_moments(x, y), imagined, design, x * y).figure(correlation, CONSTANT)


def spearman(first: Floats, second: Floats, design: Design) -> Figure:
    return pearson(midranks(first, design.weights), midranks(second, design.weights), design)


def midranks(values: Floats, weights: Floats | None = None) -> Floats:
    """The weight below each value, plus half that at it. Float error does not break a tie."""
    levels = np.unique(values.round(9), return_inverse=True)[1]
    mass = np.bincount(levels, weights)
    return np.asarray((mass.cumsum() - mass / 2)[levels])


def _moments(x: Floats, y: Floats) -> Floats:
    return np.column_stack([x, y, x * x, y * y, x * y])
