"""One label from a list."""

from typing import Any

import numpy as np

from blindcal.analysis.agreement.raters import CodedAnswers
from blindcal.analysis.confidence import measure_confidence
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.single_choice import SingleChoice
from blindcal.stats.confusion import Confusion
from blindcal.stats.paired import difference

HEADLINES = {"cohen_kappa": "Kappa", "accuracy": "Accuracy", "macro_f1": "Macro F1"}
REQUIREMENTS = {"min_kappa": "cohen_kappa", "min_accuracy": "accuracy"}
KAPPA_BANDS = {
    "poor": -0.01,
    "slight": 0.2,
    "fair": 0.4,
    "moderate": 0.6,
    "substantial": 0.8,
    "almost perfect": 1,
}
"""Landis and Koch's (1977) names, each with the highest kappa that it covers."""


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    scheme, table = question.scheme, confusion_of(question, comparison)
    figures = measure_table(question, comparison, table)
    if isinstance(scheme, SingleChoice) and scheme.failing_label:
        label = scheme.label_named(scheme.failing_label)
        code = scheme.label_names.index(label)
        figures["failing"] = _as_a_gate(label, table.one_against_the_rest(code))
    return figures


def measure_raters(question: Question) -> dict[str, Any]:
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


def measure_table(question: Question, comparison: Comparison, table: Confusion) -> dict[str, Any]:
    labels, kappa = question.scheme.label_names, table.cohen_kappa()
    return {
        "accuracy": table.accuracy(),
        "chance_agreement": table.chance_agreement(),
        "cohen_kappa": kappa,
        "kappa_band": _band(kappa.value),
        "gwet_ac1": table.gwet_ac1(),
        "macro_f1": table.macro_f1(),
        "per_label": {label: table.label_scores(code) for code, label in enumerate(labels)},
        "confusion": {"labels": labels, "counts": table.counts},
        "calibration": measure_confidence(question, comparison),
    }


def _band(kappa: float | None) -> str | None:
    if kappa is None:
        return None
    return next(name for name, highest in KAPPA_BANDS.items() if round(kappa, 2) <= highest)


def _as_a_gate(label: str, table: Confusion) -> dict[str, Any]:
    """`table` has 1 for the failing label and 0 for any other."""
    (_, blocked), (let_through, _) = table.counts
    lean = difference(table.columns == 1, table.rows == 1, table.design)
    return {
        "label": label,
        "let_through": table.label_scores(1)["recall"].complement(),
        "wrongly_blocked": table.label_scores(0)["recall"].complement(),
        "counts": {"let_through": let_through, "wrongly_blocked": blocked},
        "fail_rate_gap": lean,
        "lean": {1: "strict", 0: "neither", -1: "lenient", None: None}[lean.sign],
    }
