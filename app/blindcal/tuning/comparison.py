"""A new version of a judge beside the version that it was edited from."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from blindcal.analysis.change import VersionChange, measure_change
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.items import list_items
from blindcal.analysis.question import Question
from blindcal.errors import InputError
from blindcal.generation.jobs import job_named
from blindcal.generation.models import Job
from blindcal.items.content import Content
from blindcal.messages import Message, message
from blindcal.runs.evidence import gather
from blindcal.runs.models import Phase, Run
from blindcal.tuning.prompt_diff import Piece, diff
from blindcal.tuning.prompt_text import examples_of, texts_of

NO_PARENT = message(
    "comparison_needs_parent",
    "There is nothing to compare yet. Edit a judge’s prompt on the Improve tab, and wait until "
    "the new version has judged the sample.",
)
OTHER_MODEL = message(
    "comparison_other_model",
    "The earlier version was answered by {then:commas}, and this one by {now:commas}.",
)
CHANGED_MODEL = message(
    "comparison_changed_model", "The model has changed since the earlier version was judged."
)


@dataclass(frozen=True)
class Answer:
    label: str | None
    """None where the judge gave no verdict."""
    is_correct: bool


@dataclass(frozen=True)
class ComparedItem:
    key: str
    content: Content
    human_label: str
    before: Answer
    after: Answer
    reason: str
    """The new version's."""


@dataclass(frozen=True)
class QuestionComparison:
    text: str
    change: VersionChange
    item_count: int
    """Of those that may be listed: the items that have all their labels."""
    groups: dict[str, list[ComparedItem]]
    """The items that are `broken`, `still_wrong` and `fixed`."""


@dataclass(frozen=True)
class VersionComparison:
    parent: Run
    judge: str
    diff: list[Piece]
    questions: dict[str, QuestionComparison]
    model_change: Message | None
    """Set where more than the prompt differs."""

    def to_list(self, question: str, group: str) -> tuple[str, str]:
        """The question and the group that were asked for, or else those that matter most."""
        questions = [question] if question in self.questions else [*self.questions]
        if group in self.questions[questions[0]].groups:
            return questions[0], group
        lists = [(q, group) for group in ("broken", "fixed", "still_wrong") for q in questions]
        return next((each for each in lists if self.questions[each[0]].groups[each[1]]), lists[0])


def compare_with_parent(session: Session, run: Run) -> VersionComparison:
    if run.parent_id is None or run.phase in (Phase.SETUP, Phase.GENERATING):
        raise InputError(NO_PARENT)
    parent, evidence = session.get_one(Run, run.parent_id), gather(session, run, interim=True)
    after = evidence.judges[0]
    before = next(
        each for each in gather(session, parent, interim=True).judges if each.name == after.name
    )
    old, new = (job_named(session, each.id, after.name) for each in (parent, run))
    return VersionComparison(
        parent,
        after.name,
        diff(_whole_prompt(old), _whole_prompt(new)),
        {s.name: _compare(Question(evidence, s), before, after) for s in run.settings.schemes},
        _model_change(before, after),
    )


def _compare(question: Question, before: JudgeFacts, after: JudgeFacts) -> QuestionComparison:
    scheme, change = question.scheme, measure_change(question, before, after)
    labels = question.labels_of(before), question.labels_of(after)
    reasons = {
        item.item: given[0].reason
        for item in list_items(question)
        if (given := item.judges[after.name].reasons)
    }

    def compared(key: str) -> ComparedItem:
        content, gold = question.items[key].content, question.gold[key]
        old, new = (
            Answer(scheme.describe(own[key], content), scheme.credit(own[key], gold) == 1)
            if key in own
            else Answer(None, is_correct=False)
            for own in labels
        )
        human_label = scheme.describe(gold, content)
        return ComparedItem(key, content, human_label, old, new, reasons.get(key, ""))

    items = {key: compared(key) for key in question.gold if question.is_done(key)}
    item_count = len(items)
    broken, fixed = ([items.pop(e.item) for e in some] for some in (change.broken, change.fixed))
    still_wrong = [each for each in items.values() if not each.after.is_correct]
    groups = {"broken": broken, "still_wrong": still_wrong, "fixed": fixed}
    return QuestionComparison(scheme.question, change, item_count, groups)


def _model_change(before: JudgeFacts, after: JudgeFacts) -> Message | None:
    then, now = (sorted(each.provenance.served_models) for each in (before, after))
    if then and now and then != now:
        return OTHER_MODEL(then=then, now=now)
    return CHANGED_MODEL if before.stale and not after.stale else None


def _whole_prompt(job: Job) -> str:
    return "\n\n".join([*examples_of(job.judge), *texts_of(job.judge).values()])
