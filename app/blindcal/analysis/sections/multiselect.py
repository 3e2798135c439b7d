"""Any number of labels: each label on its own, and the set as a whole."""

from typing import ClassVar

import numpy as np

from blindcal.analysis.agreement.judges import (
    Agreement,
    LabelScores,
    Overlap,
    accuracy_of_all,
    recall_of_all,
)
from blindcal.analysis.agreement.overlaps import f1_among_people, f1_by_pair
from blindcal.analysis.agreement.raters import (
    AmongRaters,
    CodedAnswers,
    HumanAgreement,
    RaterAgreement,
)
from blindcal.analysis.calibration.confidence import calibrate
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import Section
from blindcal.messages import message
from blindcal.stats.confusion import Confusion
from blindcal.stats.figure import ratio
from blindcal.stats.means import mean, overlap
from blindcal.stats.proportion import proportion

MICRO_F1 = message("title_micro_f1", "Micro F1")
EXACT_MATCH = message("title_exact_match", "Exact match")
JACCARD = message("title_jaccard", "Jaccard")


class MultiselectSection(Section):
    headlines: ClassVar = {
        "micro_f1": MICRO_F1,
        "exact_match": EXACT_MATCH,
        "mean_jaccard": JACCARD,
    }
    requirements: ClassVar = {"min_f1": "micro_f1", "min_accuracy": "exact_match"}
    accuracy_title = EXACT_MATCH

    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement:
        given = [verdict.label for verdict in comparison.verdicts]
        counts = np.array(list(map(_count, given, comparison.gold)), float).reshape(-1, 3)
        both, either = counts[:, 0], counts[:, 1] + counts[:, 2] - counts[:, 0]
        design = comparison.design
        exact = proportion(comparison.right, design)
        return Agreement(
            accuracy_all=accuracy_of_all(comparison, exact),
            accuracy=exact,
            exact_match=exact,
            mean_jaccard=mean(np.nan_to_num(ratio(both, either), nan=1), design),
            micro_f1=overlap(counts, design)["f1"],
            per_label={
                label: _measure_label(question, comparison, label)
                for label in question.scheme.label_names
            },
        )

    def measure_raters(self, question: Question) -> AmongRaters:
        sets: dict[tuple[str, ...], int] = {}
        for judge in question.evidence.judges:
            for key, label in question.labels_of(judge).items():
                if key in question.answers:
                    sets.setdefault(tuple(label), len(sets))
        for given in question.by_person.values():
            for label in given.values():
                sets.setdefault(tuple(label), len(sets))
        coded = CodedAnswers(question, lambda answer: sets[tuple(answer)], max(len(sets), 2))
        whole = coded.agreement(coded.people)
        # AC1 is left out: it depends on how many sets there could be.
        humans = HumanAgreement(
            pair_agreement=whole.pair_agreement,
            fleiss_kappa=whole.fleiss_kappa,
            krippendorff_alpha=whole.krippendorff_alpha,
            f1=f1_among_people(question, _count),
            per_label={name: _people_on(question, name) for name in question.scheme.label_names},
        )
        return AmongRaters(humans=humans, pairs=f1_by_pair(question, _count))


def _count(given: list[str], wanted: list[str]) -> tuple[int, int, int]:
    return len(set(given) & set(wanted)), len(given), len(wanted)


def _measure_label(question: Question, comparison: Comparison, label: str) -> LabelScores:
    wanted = np.array([label in gold for gold in comparison.gold], np.intp)
    given = np.array([label in verdict.label for verdict in comparison.verdicts], np.intp)
    shares = np.array([verdict.per_label_confidence[label] for verdict in comparison.verdicts])
    table = Confusion(wanted, given, 2, comparison.design)
    return LabelScores(
        **Overlap(**table.label_scores(1)).set_fields,
        recall_all=recall_of_all(question, comparison, label),
        agreement=table.accuracy(),
        cohen_kappa=table.cohen_kappa(),
        calibration=calibrate(question, shares, wanted == 1, comparison.design),
    )


def _people_on(question: Question, label: str) -> RaterAgreement:
    ticks = CodedAnswers(question, lambda answer: int(label in answer), 2)
    return ticks.agreement(ticks.people)


SECTION = MultiselectSection()
