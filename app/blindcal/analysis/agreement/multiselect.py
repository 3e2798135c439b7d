"""Any number of labels: each label on its own, and the set as a whole."""

from typing import Any

import numpy as np

from blindcal.analysis.agreement.overlaps import f1_among_people, f1_by_pair
from blindcal.analysis.agreement.raters import CodedAnswers
from blindcal.analysis.confidence import calibrate, measure_confidence
from blindcal.analysis.question import Comparison, Question
from blindcal.stats.confusion import Confusion
from blindcal.stats.figure import Figure, ratio
from blindcal.stats.means import mean, overlap
from blindcal.stats.proportion import proportion

HEADLINES = {"micro_f1": "Micro F1", "exact_match": "Exact match", "mean_jaccard": "Jaccard"}
REQUIREMENTS = {"min_f1": "micro_f1", "min_accuracy": "exact_match"}


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    given = [verdict.label for verdict in comparison.verdicts]
    counts = np.array(list(map(_count, given, comparison.gold)), float).reshape(-1, 3)
    both, either = counts[:, 0], counts[:, 1] + counts[:, 2] - counts[:, 0]
    design = comparison.design
    exact = proportion(comparison.right, design)
    return {
        "accuracy": exact,
        "exact_match": exact,
        "mean_jaccard": mean(np.nan_to_num(ratio(both, either), nan=1), design),
        "micro_f1": overlap(counts, design)["f1"],
        "per_label": {
            label: _measure_label(question, comparison, label)
            for label in question.scheme.label_names
        },
        "calibration": measure_confidence(question, comparison),
    }


def measure_raters(question: Question) -> dict[str, Any]:
    sets: dict[tuple[str, ...], int] = {}
    for judge in question.evidence.judges:
        for key, label in question.labels_of(judge).items():
            if key in question.answers:
                sets.setdefault(tuple(label), len(sets))
    for given in question.by_person.values():
        for label in given.values():
            sets.setdefault(tuple(label), len(sets))
    whole = CodedAnswers(question, lambda answer: sets[tuple(answer)], max(len(sets), 2))
    humans: dict[str, Any] = dict(whole.agreement(whole.people))
    del humans["gwet_ac1"]  # it depends on how many sets there could be
    humans["f1"] = f1_among_people(question, _count)
    humans["per_label"] = {name: _people_on(question, name) for name in question.scheme.label_names}
    return {"humans": humans, "pairs": f1_by_pair(question, _count)}


def _count(given: list[str], wanted: list[str]) -> tuple[int, int, int]:
    return len(set(given) & set(wanted)), len(given), len(wanted)


def _measure_label(question: Question, comparison: Comparison, label: str) -> dict[str, Any]:
    wanted = np.array([label in gold for gold in comparison.gold], np.intp)
    given = np.array([label in verdict.label for verdict in comparison.verdicts], np.intp)
    shares = np.array([verdict.per_label_confidence[label] for verdict in comparison.verdicts])
    table = Confusion(wanted, given, 2, comparison.design)
    return {
        **table.label_scores(1),
        "agreement": table.accuracy(),
        "cohen_kappa": table.cohen_kappa(),
        "calibration": calibrate(question, shares, wanted == 1, comparison.design),
    }


def _people_on(question: Question, label: str) -> dict[str, Figure]:
    ticks = CodedAnswers(question, lambda answer: int(label in answer), 2)
    return ticks.agreement(ticks.people)
