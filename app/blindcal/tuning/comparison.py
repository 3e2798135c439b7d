"""A version of a judge on the labelled items, beside another version. It may still be judging."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.analysis.changes.change import VersionChange, measure_change
from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.items import answer_of
from blindcal.analysis.question import Question
from blindcal.digest import digest
from blindcal.generation.verdicts import verdicts_so_far
from blindcal.items.content import Content
from blindcal.labelling.labels import answers_while_blind
from blindcal.messages import Message, message
from blindcal.runs.models import Run
from blindcal.runs.results.evidence import gather_sample
from blindcal.sampling.samples import in_sample
from blindcal.schemes.votes import Verdict
from blindcal.studies.models import DatasetItem
from blindcal.tuning.error_kinds import kind_of_error
from blindcal.tuning.lineage import PromptVersion

State = Literal["wrong", "waiting", "broken", "still_wrong", "fixed"]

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
    credit: float
    reason: str
    confidence: float
    error: Message | None
    """Its kind, unless the answer is correct."""


@dataclass(frozen=True)
class ComparedItem:
    """One that either version gets wrong."""

    key: str
    content: Content
    human_label: str
    notes: list[str]
    before: Answer | None
    """None where there is no other version."""
    after: Answer | None
    """None until its replies have arrived."""

    @property
    def state(self) -> State:
        if self.before is None:
            return "wrong"
        if self.after is None:
            return "waiting"
        if self.after.credit == self.before.credit:
            return "still_wrong"
        return "fixed" if self.after.credit > self.before.credit else "broken"

    @property
    def first_error(self) -> Answer:
        """An item is listed under it, and so keeps its place when it is fixed."""
        return next(each for each in (self.before, self.after) if each and each.error)


@dataclass(frozen=True)
class QuestionComparison:
    text: str
    change: VersionChange | None
    """Once both versions have judged every item."""
    keys: list[str]
    """Of the items that may be listed: those that have all their labels."""
    judged: int
    """How many of those this version has judged."""
    items: list[ComparedItem]
    why_no_verdicts: Message | None

    @property
    def counts(self) -> Counter[State]:
        return Counter(each.state for each in self.items)

    @property
    def by_kind(self) -> dict[Message, list[ComparedItem]]:
        """The commonest first. Broken items lead, but move no group."""
        groups = defaultdict(list)
        for each in self.items:
            if kind := each.first_error.error:
                groups[kind].append(each)
        sizes = {kind: sum(e.state != "broken" for e in some) for kind, some in groups.items()}
        return {kind: groups[kind] for kind in sorted(groups, key=lambda k: (-sizes[k], k))}


@dataclass(frozen=True)
class VersionComparison:
    questions: dict[str, QuestionComparison]
    model_change: Message | None
    """Set where more than the prompt differs."""
    is_tuned: bool

    @property
    def keys(self) -> set[str]:
        """An item that is not listed as an error is correct, so all of these are given away."""
        return {key for each in self.questions.values() for key in each.keys}


def compare(
    session: Session, version: PromptVersion, against: PromptVersion | None = None
) -> VersionComparison:
    run, keys = version.run, _sampled_keys(session, version.run)
    evidence = gather_sample(session, run)
    after, before = _judge_in(evidence, version), None
    if not version.is_judged:
        after = replace(after, verdicts=_so_far(session, version, keys, evidence))
    if against:
        before = _judge_in(gather_sample(session, against.run), against)
        evidence = _without_examples_of(against.run, evidence)
    notes = _notes(session, run, keys)
    return VersionComparison(
        {
            each.name: _compare(Question(evidence, each), before, after, version, notes[each.name])
            for each in run.settings.schemes
        },
        _model_change(before, after) if before else None,
        after.name in evidence.tuned_judges,
    )


def _compare(
    question: Question,
    before: JudgeFacts | None,
    after: JudgeFacts,
    version: PromptVersion,
    notes: dict[str, list[str]],
) -> QuestionComparison:
    scheme, keys = question.scheme, [key for key in question.gold if question.is_done(key)]
    # A threshold may be fitted as soon as more scores have arrived.
    finished = [*([before] if before else []), *([after] if version.is_judged else [])]
    why_none = next(filter(None, map(question.why_no_verdicts, finished)), None)
    judged = set(keys)
    if not version.is_judged:
        judged &= set(() if question.why_no_verdicts(after) else question.all_verdicts(after))

    def errors() -> Iterator[ComparedItem]:
        for key in keys:
            old = _answer(question, before, key) if before else None
            new = _answer(question, after, key) if key in judged else None
            if (old and old.error) or (new and new.error):
                content = question.items[key].content
                human_label = scheme.describe(question.gold[key], content)
                yield ComparedItem(key, content, human_label, notes.get(key, []), old, new)

    has_change = version.is_judged and not why_none
    change = measure_change(question, before, after) if before and has_change else None
    items = [] if why_none else sorted(errors(), key=_how_telling)
    return QuestionComparison(scheme.question, change, keys, len(judged), items, why_none)


def _how_telling(item: ComparedItem) -> tuple[bool, float, str]:
    """Broken items, then confident errors, then at random, so that the first few are typical."""
    return item.state != "broken", -item.first_error.confidence, digest(item.key)


def _answer(question: Question, judge: JudgeFacts, key: str) -> Answer:
    scheme, gold = question.scheme, question.gold[key]
    verdict = question.all_verdicts(judge).get(key)
    credit = 0 if verdict is None or verdict.label is None else scheme.credit(verdict.label, gold)
    given = answer_of(question, judge, question.items[key])
    return Answer(
        given.quoted,
        credit,
        next((each.reason for each in given.explanations), ""),
        given.confidence or 0,
        None if credit == 1 else kind_of_error(scheme, verdict, gold),
    )


def _judge_in(evidence: Evidence, version: PromptVersion) -> JudgeFacts:
    return next(each for each in evidence.judges if each.name == version.job.name)


def _so_far(
    session: Session, version: PromptVersion, keys: dict[int, str], evidence: Evidence
) -> dict[str, dict[str, Verdict]]:
    run, in_evidence = version.run, {each.key for each in evidence.items}
    schemes, rules = run.schemes, run.settings.judge_calibration.pairwise
    found = verdicts_so_far(session, version.job, schemes, rules, in_sample(run.sample_id))
    return {
        scheme.name: {keys[at]: e for at, e in found[scheme_id].items() if keys[at] in in_evidence}
        for scheme_id, scheme in schemes.items()
    }


def _without_examples_of(run: Run, evidence: Evidence) -> Evidence:
    """A version that was told an item's answer cannot be measured on that item."""
    told = set(run.settings.judge_calibration.anchors)
    items = [
        replace(each, stratum=None, is_example=True)
        if each.key in told and each.stratum is not None
        else each
        for each in evidence.items
    ]
    return replace(evidence, items=items)


def _sampled_keys(session: Session, run: Run) -> dict[int, str]:
    sampled = in_sample(run.sample_id)
    rows = select(DatasetItem.item_id, DatasetItem.key).filter_by(dataset_id=run.dataset_id)
    return dict(session.execute(rows.where(DatasetItem.item_id.in_(sampled))).all())


def _notes(session: Session, run: Run, keys: dict[int, str]) -> dict[str, dict[str, list[str]]]:
    """By question and item key."""
    schemes = run.schemes
    notes: dict[str, dict[str, list[str]]] = {each.name: {} for each in schemes.values()}
    for label, _ in answers_while_blind(session, run.scope, run.study_id, keys):
        if label.item_id in keys and (note := label.note.strip()):
            notes[schemes[label.scheme_id].name].setdefault(keys[label.item_id], []).append(note)
    return notes


def _model_change(before: JudgeFacts, after: JudgeFacts) -> Message | None:
    then, now = (sorted(each.provenance.served_models) for each in (before, after))
    if then and now and then != now:
        return OTHER_MODEL(then=then, now=now)
    return CHANGED_MODEL if before.stale and not after.stale else None
