"""One label from a list."""

from typing import ClassVar, Literal

import numpy as np

from blindcal.analysis.agreement.judges import (
    Agreement,
    ConfusionMatrix,
    ErrorCounts,
    GateErrors,
    LabelScores,
    Overlap,
    accuracy_of_all,
    recall_of_all,
)
from blindcal.analysis.agreement.raters import AmongRaters, CodedAnswers
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import ACCURACY, Section
from blindcal.messages import message
from blindcal.stats.confusion import Confusion
from blindcal.stats.paired import difference

KAPPA = message("title_kappa", "Kappa")
MACRO_F1 = message("title_macro_f1", "Macro F1")
KAPPA_BANDS = {
    "poor": -0.01,
    "slight": 0.2,
    "fair": 0.4,
    "moderate": 0.6,
    "substantial": 0.8,
    "almost perfect": 1,
}
"""Landis and Koch's (1977) names, each with the highest kappa that it covers."""
LEANS: dict[int | None, Literal["strict", "neither", "lenient"]] = {
    1: "strict",
    0: "neither",
    -1: "lenient",
}


class SingleChoiceSection(Section):
    headlines: ClassVar = {"cohen_kappa": KAPPA, "accuracy": ACCURACY, "macro_f1": MACRO_F1}
    requirements: ClassVar = {"min_kappa": "cohen_kappa", "min_accuracy": "accuracy"}

    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement:
        scheme, table = question.scheme, confusion_of(question, comparison)
        found = measure_table(question, comparison, table)
        if not (label := scheme.failing):
            return found
        failing = table.one_against_the_rest(scheme.label_names.index(label))
        return Agreement(**found.set_fields, failing=_as_a_gate(label, failing))

    def measure_raters(self, question: Question) -> AmongRaters:
        return CodedAnswers.of_labels(question).measure()


def confusion_of(question: Question, comparison: Comparison) -> Confusion:
    codes = {label: code for code, label in enumerate(question.scheme.label_names)}
    return Confusion(
        np.array([codes[label] for label in comparison.gold], np.intp),
        np.array([codes[verdict.label] for verdict in comparison.verdicts], np.intp),
        len(codes),
        comparison.design,
        comparison.stratified_on_verdicts,
    )


def measure_table(question: Question, comparison: Comparison, table: Confusion) -> Agreement:
    labels, accuracy, kappa = question.scheme.label_names, table.accuracy(), table.cohen_kappa()
    verdicts = comparison.verdicts
    return Agreement(
        accuracy_all=accuracy_of_all(comparison, accuracy),
        accuracy=accuracy,
        chance_agreement=table.chance_agreement(),
        cohen_kappa=kappa,
        kappa_band=_band(kappa.value),
        gwet_ac1=table.gwet_ac1(),
        macro_f1=table.macro_f1(np.array([not each.is_inconsistent for each in verdicts], bool)),
        per_label={
            label: LabelScores(
                **Overlap(**table.label_scores(code)).set_fields,
                recall_all=recall_of_all(question, comparison, label),
            )
            for code, label in enumerate(labels)
        },
        confusion=ConfusionMatrix(labels=labels, counts=table.counts),
    )


def _band(kappa: float | None) -> str | None:
    if kappa is None:
        return None
    return next(name for name, highest in KAPPA_BANDS.items() if round(kappa, 2) <= highest)


def _as_a_gate(label: str, table: Confusion) -> GateErrors:
    """`table` has 1 for the failing label and 0 for any other."""
    (_, false_fails), (false_passes, _) = table.counts
    gap = difference(table.columns == 1, table.rows == 1, table.design)
    return GateErrors(
        label=label,
        let_through=table.label_scores(1)["recall"].complement(),
        wrongly_blocked=table.label_scores(0)["recall"].complement(),
        counts=ErrorCounts(let_through=false_passes, wrongly_blocked=false_fails),
        fail_rate_gap=gap,
        lean=LEANS.get(gap.sign),
    )


SECTION = SingleChoiceSection()
