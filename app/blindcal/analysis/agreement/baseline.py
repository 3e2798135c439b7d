"""How well always giving the commonest label would do."""

from blindcal.analysis.agreement.alt_test import AltTestResult, run_alt_test
from blindcal.analysis.agreement.constant_judge import commonest_label, constant_judge
from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.by_section import measure_headlines
from blindcal.analysis.question import Question


class ConstantBaseline(Agreement):
    label: str
    alt_test: AltTestResult


def measure_baseline(question: Question) -> ConstantBaseline | None:
    if not (question.evidence.judges and question.gold):
        return None
    judge = constant_judge(question, commonest_label(question))
    return ConstantBaseline(
        **measure_headlines(question, judge).set_fields,
        label=judge.name,
        alt_test=run_alt_test(question, judge),
    )
