"""One label from a list."""

from typing import Any

import numpy as np

from app.report.confidence import measure_confidence
from app.report.question import Comparison, Question
from app.report.raters import Ratings
from app.stats.confusion import Confusion
from app.stats.proportion import proportion

HEADLINES = {"cohen_kappa": "Kappa", "accuracy": "Accuracy", "macro_f1": "Macro F1"}
REQUIREMENTS = {"min_kappa": "cohen_kappa", "min_accuracy": "accuracy"}


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    return measure_table(question, comparison, confusion_of(question, comparison))


def measure_raters(question: Question) -> dict[str, Any]:
    return Ratings.of_labels(question).measure()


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
    labels, right = question.scheme.label_names, table.rows == table.columns
    return {
        "accuracy": table.accuracy(),
        "accuracy_all": proportion(comparison.over_all_gold(right), comparison.gold_design),
        "cohen_kappa": table.cohen_kappa(),
        "macro_f1": table.macro_f1(),
        "per_label": {label: table.label_scores(code) for code, label in enumerate(labels)},
        "confusion": {"labels": labels, "counts": table.counts},
        "calibration": measure_confidence(question, comparison, right),
    }
