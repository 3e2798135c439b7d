"""The analyses of a judge that depend on the type of question."""

from blindcal.analysis.agreement.breakdowns import Breakdown, break_down, common_groupings
from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.base import NOT_APPLICABLE
from blindcal.analysis.bias.audits import Biases
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.stats.figure import Figure
from blindcal.stats.jury import allowing_for_overfit

CORRELATIONS = ("pearson", "spearman")
LEAST = {"cohen_kappa": -1, "quadratic_kappa": -1, "accuracy": 0, "accuracy_all": 0}


def measure_agreement(question: Question, judge: JudgeFacts) -> Agreement:
    return question.once(_agreement, judge)


def _agreement(question: Question, judge: JudgeFacts) -> Agreement:
    section = section_for(question.scheme.kind)
    found = section.measure_judge(question, question.compare(judge))
    if why := question.why_no_verdicts(judge):
        unknown = {name: Figure(note=why) for name, each in found if _needs_verdicts(name, each)}
        kept = {name: each for name, each in found.set_fields.items() if name in CORRELATIONS}
        return Agreement.model_validate(kept | unknown)
    if (shipped := question.as_shipped(judge)) is judge:
        return found
    # Cross-fitting measures five fits, and none is quite the one that is shipped.
    found = found.spanning(in_sample := section.measure_judge(question, question.compare(shipped)))
    if judge.is_jury:
        widened = {
            name: allowing_for_overfit(found.figure(name), in_sample.figure(name), least)
            for name, least in LEAST.items()
            if name in found.model_fields_set
        }
        found = found.model_copy(update=widened)
    if (gate := found.failing) and gate.fail_rate_gap.sign == 0:
        return found.model_copy(update={"failing": gate.model_copy(update={"lean": "neither"})})
    return found


def _needs_verdicts(name: str, value: object) -> bool:
    return isinstance(value, Figure) and value != NOT_APPLICABLE and name not in CORRELATIONS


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
    if scores is None or question.why_no_verdicts(judge):
        return None
    return section_for(question.scheme.kind).audit(question, judge, scores).measure()


def measure_before_adjudication(question: Question, judge: JudgeFacts) -> Agreement | None:
    return measure_headlines(question.unadjudicated, judge) if question.adjudications else None
