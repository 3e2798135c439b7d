"""A judge that gives numbers: how well they order the items, and what each threshold would do."""

from dataclasses import replace
from math import floor, log10
from typing import Any, Literal, Self

import numpy as np

from blindcal.analysis.base import NOT_APPLICABLE, Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.mean_ratings import beside_people
from blindcal.analysis.phrases import estimate
from blindcal.analysis.question import Question
from blindcal.config.scores import Scoring
from blindcal.formats.label_matching import SYNONYMS, plain
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.ranks import auroc, kendall

MOST_BINS, MOST_THRESHOLDS = 24, 12

REVERSED = message(
    "score_reversed",
    "Its score runs the wrong way: AUROC is {auroc}, so items labelled “{positive}” tend to score "
    "lower. If a high score means “{negative}”, make that the positive label.",
)
PERHAPS_REVERSED = message(
    "score_perhaps_reversed",
    "Its score is no better than chance, and may run the wrong way: AUROC is {auroc}. Check that "
    "a high score means “{positive}”.",
)
REVERSED_ON_A_SCALE = message(
    "score_reversed_on_a_scale",
    "Its score runs the wrong way: items that people rate higher tend to score lower.",
)


class Distribution(Finding):
    """The scores of the items that have one human label."""

    label: str
    counts: list[int]
    """One for each bin."""
    shares: list[float]
    """Of this label's items, weighted."""
    median: float | None


class Errors(Finding):
    count: int
    rate: Figure


class ThresholdErrors(Finding):
    threshold: float
    false_positives: Errors
    """Among the items that people gave the negative label."""
    false_negatives: Errors


class ScoreFindings(Finding):
    auroc: Figure
    threshold: float | None
    """A score at or above it is positive. Final labels use it."""
    source: Literal["fixed", "fitted", "frozen"] | None
    """`fitted` on these labels, so every figure is cross-fitted, or `frozen` from other labels."""
    note: Message | None
    """Why there is no threshold."""
    warning: Message | None
    """Set where the score runs the wrong way."""
    edges: list[float]
    """A bin holds the scores from one edge up to the next."""
    distributions: list[Distribution]
    positive: str | None = None
    negative: str | None = None
    failing: str | None = None
    """Which of the two labels is a fail, where that is known."""
    errors: list[ThresholdErrors] = []
    """At rising thresholds. The row of a fitted threshold is cross-fitted."""
    kappa_if_fitted: Figure | None = None
    """Beside a fixed threshold: the cross-fitted kappa that `auto` would give."""
    kendall: Figure = NOT_APPLICABLE
    """On a rating scale: tau-b with the raters' mean rating."""

    def for_holdout(self) -> Self:
        """A thin bin would give an item's label away, and other thresholds would invite tuning."""
        hidden: dict[str, Any] = {
            "edges": [],
            "distributions": [],
            "errors": [],
            "kappa_if_fitted": None,
        }
        return self.model_copy(update=hidden)


def measure_score(question: Question, judge: JudgeFacts) -> ScoreFindings | None:
    threshold = question.threshold_of(judge)
    if threshold is None or judge.scoring is None:
        return None
    found = question.scores_of(judge)
    keys = [key for key in question.gold if key in found]
    design = question.gold_design[np.array([key in found for key in question.gold], bool)]
    scores = np.array([found[key] for key in keys], float)
    labels = np.array([question.gold[key] for key in keys], object)
    edges, sides = _edges(scores, threshold.value), judge.scoring.sides(question.scheme)
    shared: dict[str, Any] = {
        "threshold": threshold.value,
        "note": threshold.why_none,
        "edges": edges,
        "distributions": [
            _distribution(label, scores[labels == label], design[labels == label], edges)
            for label in reversed(sides or question.scheme.label_names)
        ],
    }
    if sides is None:
        ratings, given, rated = beside_people(question, found)
        tau = kendall(given, ratings, rated)
        warning = REVERSED_ON_A_SCALE if tau.sign == -1 else None
        return ScoreFindings(
            **shared, auroc=NOT_APPLICABLE, source=None, warning=warning, kendall=tau
        )
    positive = np.asarray(labels == sides[1], bool)
    area = auroc(scores, positive, design)
    is_fixed = judge.scoring.threshold_on(question.scheme) != "auto"
    rows = {each: _errors(each, scores >= each, positive, design) for each in _others(scores)}
    if (value := threshold.value) is not None:
        rows[value] = _errors_in_use(question, judge, value, sides)
    return ScoreFindings(
        **shared,
        auroc=area,
        source="fixed" if is_fixed else "frozen" if threshold.is_frozen else "fitted",
        warning=_wrong_way(area, sides),
        negative=sides[0],
        positive=sides[1],
        failing=failing_label(question.scheme),
        errors=[rows[each] for each in sorted(rows) if keys],
        kappa_if_fitted=_kappa_if_fitted(question, judge, sides[1]) if is_fixed else None,
    )


def _wrong_way(area: Figure, sides: tuple[str, str]) -> Message | None:
    if area.value is None or area.value >= 0.5 - 1e-9:
        return None
    says = REVERSED if area.high is not None and area.high < 0.5 else PERHAPS_REVERSED
    return says(auroc=estimate(area), negative=sides[0], positive=sides[1])


def failing_label(scheme: Scheme) -> str | None:
    if scheme.failing or not scheme.is_plain_choice:
        return scheme.failing
    return next((each for each in scheme.label_names if SYNONYMS.get(plain(each)) == "fail"), None)


def _kappa_if_fitted(question: Question, judge: JudgeFacts, positive: str) -> Figure | None:
    if question.evidence.baselines:
        return None  # in a spot check, `auto` fits nothing
    fitted = replace(judge, scoring=Scoring(positive=positive), frozen_thresholds={})
    return measure_agreement(question, fitted).cohen_kappa


def _errors(threshold: float, said: Flags, positive: Flags, design: Design) -> ThresholdErrors:
    table = Confusion(positive.astype(np.intp), said.astype(np.intp), 2, design)
    of_negatives, of_positives = (
        Errors(count=table.counts[at][1 - at], rate=table.label_scores(at)["recall"].complement())
        for at in (0, 1)
    )
    return ThresholdErrors(
        threshold=threshold, false_positives=of_negatives, false_negatives=of_positives
    )


def _errors_in_use(
    question: Question, judge: JudgeFacts, threshold: float, sides: tuple[str, str]
) -> ThresholdErrors:
    """The same figures as in the rest of the report."""
    comparison, by_label = question.compare(judge), measure_agreement(question, judge).per_label
    missed = [gold for gold, ok in zip(comparison.gold, comparison.right, strict=True) if not ok]
    of_negatives, of_positives = (
        Errors(count=missed.count(label), rate=by_label[label].recall.complement())
        for label in sides
    )
    return ThresholdErrors(
        threshold=threshold, false_positives=of_negatives, false_negatives=of_positives
    )


def _others(scores: Floats) -> list[float]:
    """Thresholds to show. They are chosen without the labels, and each divides the items anew."""
    levels = np.unique(scores)
    if len(levels) <= MOST_THRESHOLDS:
        return [float(each) for each in levels[1:]]
    round_ones = _grid(scores, MOST_THRESHOLDS)
    if np.histogram(scores, round_ones)[0].max() > len(scores) / 2:  # a long tail
        round_ones += [float(f"{each:.3g}") for each in np.quantile(scores, [0.25, 0.5, 0.75])]
    by_split = {int((scores < each).sum()): each for each in sorted(round_ones, reverse=True)}
    return [each for below, each in by_split.items() if 0 < below < len(scores)]


def _edges(scores: Floats, threshold: float | None) -> list[float]:
    """The last bin includes its upper edge, unless a threshold there would fall to its right."""
    edges = _grid(scores, MOST_BINS)
    ends_on_an_edge = len(edges) > 2 and edges[-2] == scores.max()
    return edges[:-1] if ends_on_an_edge and threshold != edges[-2] else edges


def _grid(scores: Floats, most: int) -> list[float]:
    """Round numbers in equal steps, from the lowest score or below to above the highest."""
    if not len(scores):
        return []
    low, high = float(scores.min()), float(scores.max())
    # Scores that differ only by float error get one step, as equal scores do.
    least = max(high / most - low / most, 1e-9 * max(abs(low), abs(high)), 1e-300)
    least = least if high > low else max(least, 1)
    unit = 10.0 ** floor(log10(least))
    step = next(unit * each for each in (1, 2, 5, 10, 20) if unit * each >= least)
    first = floor(round(low / step, 9))
    last = floor(round(high / step, 9)) + 1
    edges = [float(f"{place * step:.12g}") for place in range(first, last + 1)]
    return np.nan_to_num(edges).tolist()  # type: ignore[no-any-return]


def _distribution(label: str, scores: Floats, design: Design, edges: list[float]) -> Distribution:
    if not len(scores):
        size = max(len(edges) - 1, 0)
        return Distribution(label=label, counts=[0] * size, shares=[0.0] * size, median=None)
    bins = np.searchsorted(edges[1:-1], scores, side="right")
    shares, order = design.weights / design.weights.sum(), np.argsort(scores)
    reached = shares[order].cumsum()
    lower, upper = scores[order][np.searchsorted(reached, [0.5 - 1e-9, 0.5 + 1e-9])]
    return Distribution(
        label=label,
        counts=np.bincount(bins, minlength=len(edges) - 1).tolist(),
        shares=np.bincount(bins, shares, len(edges) - 1).tolist(),
        median=float(f"{lower / 2 + upper / 2:.12g}"),
    )
