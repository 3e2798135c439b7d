"""The analyses of a judge that depend on the type of question."""

from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.bias.audits import Biases
from blindcal.analysis.breakdowns import Breakdown, break_down, common_groupings
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for


def measure_agreement(question: Question, judge: JudgeFacts) -> Agreement:
    section = section_for(question.scheme.kind)
    return question.once(section.measure_judge, question.compare(judge))


def measure_headlines(question: Question, judge: JudgeFacts) -> Agreement:
    found = measure_agreement(question, judge)
    kept = ("accuracy_all", *section_for(question.scheme.kind).headlines)
    return Agreement(**{name: found.set_fields[name] for name in kept})


def measure_breakdowns(question: Question, judge: JudgeFacts) -> list[Breakdown]:
    comparison = question.compare(judge)
    own = section_for(question.scheme.kind).groupings(question, comparison.keys)
    return break_down(comparison, [*common_groupings(question, comparison.keys), *own])


def measure_biases(question: Question, judge: JudgeFacts) -> Biases | None:
    """None for a question whose labels have no direction."""
    scores = question.scheme.direction
    if scores is None:
        return None
    return section_for(question.scheme.kind).audit(question, judge, scores).measure()


def measure_before_adjudication(question: Question, judge: JudgeFacts) -> Agreement | None:
    return measure_headlines(question.unadjudicated, judge) if question.adjudications else None
