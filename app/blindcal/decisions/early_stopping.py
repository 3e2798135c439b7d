"""The requirements, tested at each planned look in turn. The first pass or fail decides."""

from collections.abc import Sequence
from dataclasses import dataclass

from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.findings import LookFindings, measure_looks
from blindcal.analysis.looks import EarlyStopping, describe_early_stopping
from blindcal.analysis.phrases import ITEMS
from blindcal.analysis.question import Question
from blindcal.analysis.sections import Section, section_for
from blindcal.config.settings import Requirements
from blindcal.decisions.requirements import RequirementsResult, hold_against
from blindcal.messages import Message, message, sentences

AT_CHECK = message(
    "reason_at_check", "{reason} This is the planned check on {items}, with {level:g}% intervals."
)
NEXT_CHECK = message(
    "reason_next_check",
    "With early stopping, a judge passes or fails only at a planned check. The next check needs "
    "labels on the first {items} in the sample's random order.",
)
CONTRADICTED = message(
    "reason_pass_contradicted",
    "It passed the planned check on {first}, but failed a later check on {later}, so the pass "
    "does not count.",
)
LATER_PASS = message(
    "warning_later_check_passes",
    "It failed the planned check on {first}, and that result stands. But it met the requirements "
    "at a later check on {later}, so test it again on a fresh sample.",
)
LATER_UNCLEAR = message(
    "warning_later_check_unclear",
    "The result of the planned check on {first} stands, but the later check on {later} was "
    "inconclusive.",
)


@dataclass(frozen=True)
class Outcome:
    result: RequirementsResult
    decided_at: int | None = None
    """The number of labelled items at the deciding look."""
    warning: Message | None = None


def hold_at_looks(
    required: Requirements,
    section: Section,
    plan: EarlyStopping,
    looks: Sequence[LookFindings],
    next_step: Message | None = None,
) -> Outcome:
    """A later look can take a pass away, and can never give one."""
    tested = [(look, _hold(required, section, look, next_step)) for look in looks]
    decisive = [(look, result) for look, result in tested if result.status != "inconclusive"]
    if not decisive:
        if (following := plan.next_check) is None:
            return Outcome(tested[-1][1])
        reasons = tested[-1][1].reasons if tested else []
        first = sentences(*reasons[:1], NEXT_CHECK(items=ITEMS(count=following.items)))
        return Outcome(_inconclusive(first, *reasons[1:]))
    (look, result), (latest, now) = decisive[0], tested[-1]
    first = ITEMS(count=look.labelled)
    for later, found in decisive:
        if (result.status, found.status) == ("pass", "fail"):
            why = CONTRADICTED(first=first, later=ITEMS(count=later.labelled))
            return Outcome(_inconclusive(why, *found.reasons))
    if now.status == result.status:
        return Outcome(result, look.labelled)
    warning = LATER_PASS if now.status == "pass" else LATER_UNCLEAR
    return Outcome(result, look.labelled, warning(first=first, later=ITEMS(count=latest.labelled)))


def outcome_of(question: Question, judge: JudgeFacts) -> Outcome:
    """What the looks alone say of a judge, without the rest of a report."""
    plan = describe_early_stopping(question)
    if plan is None:
        raise ValueError("The evidence is of a run without early stopping.")
    section, looks = section_for(question.scheme.kind), measure_looks(question, judge) or []
    return hold_at_looks(question.config.requirements, section, plan, looks)


def all_decided_at(evidence: Evidence) -> int | None:
    """The look by which every judge is decided on every question, if there is one yet."""
    questions = [Question(evidence, scheme) for scheme in evidence.settings.schemes]
    sizes = [outcome_of(each, judge).decided_at for each in questions for judge in evidence.judges]
    return None if None in sizes else max(filter(None, sizes), default=None)


def _hold(
    required: Requirements, section: Section, look: LookFindings, next_step: Message | None
) -> RequirementsResult:
    result = hold_against(required, section, look, next_step)
    facts = {"items": ITEMS(count=look.labelled), "level": 100 * look.level}
    reasons = [AT_CHECK(**facts, reason=each) for each in result.reasons]
    return result.model_copy(update={"reasons": reasons})


def _inconclusive(*reasons: Message) -> RequirementsResult:
    return RequirementsResult(status="inconclusive", reasons=list(reasons), labels_needed=None)
