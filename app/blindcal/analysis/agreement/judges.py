"""A judge's agreement with the human labels. Each type of question fills its own fields."""

from typing import Literal

import numpy as np

from blindcal.analysis.base import NOT_APPLICABLE, Finding
from blindcal.analysis.calibration.confidence import Calibration
from blindcal.analysis.question import Comparison, Question
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean_score
from blindcal.stats.proportion import proportion


class Overlap(Finding):
    precision: Figure
    recall: Figure
    f1: Figure


class LabelScores(Overlap):
    recall_all: Figure | None = None
    """Recall with a missing verdict as a miss."""
    agreement: Figure = NOT_APPLICABLE
    cohen_kappa: Figure = NOT_APPLICABLE
    calibration: Calibration | None = None


class ConfusionMatrix(Finding):
    labels: list[str]
    counts: list[list[int]]
    """A row for each human label, and a column for each verdict."""

    def agreed_on(self, label: str) -> int:
        place = self.labels.index(label)
        return self.counts[place][place]


class ErrorCounts(Finding):
    let_through: int
    wrongly_blocked: int


class GateErrors(Finding):
    """False passes and false fails, where one label blocks an item."""

    label: str
    let_through: Figure
    wrongly_blocked: Figure
    counts: ErrorCounts
    fail_rate_gap: Figure
    lean: Literal["strict", "neither", "lenient"] | None


class SwapOutcomes(Finding):
    """What happens when the two answers of a pair change places."""

    counts: dict[str, int]
    fractions: dict[str, tuple[int, int]]
    parse_coverage: Figure
    valid_pair_coverage: Figure
    consistency: Figure
    consistent_share: Figure
    first_slot_share: Figure


class MtBenchAgreement(Finding):
    with_ties: Figure
    without_ties: Figure
    retained: Figure


class SpanScores(Overlap):
    mean_iou: Figure
    char_f1: Figure
    char_f1_any_label: Figure


class SpanCounts(Finding):
    matched: int
    given: int
    gold: int


class Agreement(Finding):
    accuracy_all: Figure
    """Accuracy with a missing verdict as an error. The others cover items that have a verdict."""
    accuracy: Figure = NOT_APPLICABLE
    per_label: dict[str, LabelScores] = {}

    # One label an item.
    chance_agreement: Figure = NOT_APPLICABLE
    cohen_kappa: Figure = NOT_APPLICABLE
    kappa_band: str | None = None
    gwet_ac1: Figure = NOT_APPLICABLE
    macro_f1: Figure = NOT_APPLICABLE
    confusion: ConfusionMatrix | None = None
    failing: GateErrors | None = None

    # A scale.
    mae: Figure = NOT_APPLICABLE
    quadratic_kappa: Figure = NOT_APPLICABLE
    mean_gap: Figure = NOT_APPLICABLE
    runs: Literal["high", "neither", "low"] | None = None
    pearson: Figure = NOT_APPLICABLE
    spearman: Figure = NOT_APPLICABLE

    # Pairs.
    swap: SwapOutcomes | None = None
    mt_bench: MtBenchAgreement | None = None

    # Several labels an item.
    exact_match: Figure = NOT_APPLICABLE
    mean_jaccard: Figure = NOT_APPLICABLE
    micro_f1: Figure = NOT_APPLICABLE

    # Spans.
    spans: SpanScores | None = None
    span_counts: SpanCounts | None = None
    span_f1: Figure = NOT_APPLICABLE
    char_f1: Figure = NOT_APPLICABLE

    def figure(self, name: str) -> Figure:
        found: Figure = getattr(self, name)
        return found


def accuracy_of_all(comparison: Comparison, accuracy: Figure | None = None) -> Figure:
    if accuracy and comparison.answered.all():
        return accuracy  # the two are one figure, and must show one interval
    return mean_score(comparison.over_all_gold(comparison.credit), comparison.gold_design)


def recall_of_all(question: Question, comparison: Comparison, label: str) -> Figure:
    labels_in = question.scheme.labels_in
    wanted = np.array([label in labels_in(gold) for gold in question.gold.values()], bool)
    given = np.array([label in labels_in(each.label) for each in comparison.verdicts], bool)
    return proportion(comparison.over_all_gold(given)[wanted], comparison.gold_design[wanted])
