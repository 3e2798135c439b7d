"""What a search works on: a judge, and the working items in two parts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy.orm import Session

from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.digest import digest
from blindcal.generation.models import Job
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge
from blindcal.labelling.labels import current_labels
from blindcal.runs.models import Run
from blindcal.runs.results.evidence import gather_sample
from blindcal.sampling import holdout
from blindcal.sampling.samples import in_sample
from blindcal.studies.storage import stored_items

MOST_TO_CHOOSE_ON = 150
"""Every promising prompt is judged on all of them, so more would buy few prompts."""


@dataclass(frozen=True)
class Material:
    run: Run
    job: Job
    evidence: Evidence
    sample: dict[str, ItemRecord]
    """By key, with the held-out items: the new version has to judge them too."""
    for_writing: list[str]
    """The keys of the only items that the writer may see."""
    for_choosing: list[str]
    notes: dict[tuple[str, str], list[str]]
    """The annotators' notes on the items for writing, by question and key."""

    @cached_property
    def judge(self) -> LiveJudge:
        return self.job.judge.live()

    @cached_property
    def facts(self) -> JudgeFacts:
        return next(each for each in self.evidence.judges if each.name == self.job.name)

    @cached_property
    def questions(self) -> list[Question]:
        """On all the working items."""
        return [Question(self.evidence, scheme) for scheme in self.run.settings.schemes]

    @cached_property
    def choosing_questions(self) -> list[Question]:
        """On the items for choosing, weighted as if they were the whole sample."""
        chosen = set(self.for_choosing)
        items = [each for each in self.evidence.items if each.key in chosen]
        part = replace(self.evidence, items=items)
        questions = (Question(part, scheme) for scheme in self.run.settings.schemes)
        return [each for each in questions if each.gold]

    @property
    def calls_per_item(self) -> int:
        return self.run.settings.requests_per_item * self.job.k

    def identity(self, writer: LiveJudge) -> str:
        return digest(
            self.judge.fingerprint,
            writer.reply_key,
            self.run.settings.judge_calibration.budget,
            self.for_writing,
            self.for_choosing,
            [each.gold for each in self.questions],
            sorted(self.notes.items()),
        )


def gather_material(session: Session, run: Run, job: Job) -> Material:
    evidence = gather_sample(session, run)
    sample = dict(stored_items(session, run.dataset_id, in_sample(run.sample_id)))
    questions = [Question(evidence, scheme) for scheme in run.settings.schemes]
    verdicts = next(each for each in evidence.judges if each.name == job.name).verdicts
    # A suggested prompt may quote an item, so none is used that someone has still to label.
    usable = {
        key
        for question in questions
        for key in question.gold
        if question.is_done(key) and all(key in each for each in verdicts.values())
    }
    families = (
        sorted(sample[at].key for at in family if sample[at].key in usable)
        for family in holdout.open_families(session, run.study_id, run.settings, sample)
    )
    for_writing, for_choosing = _split(list(filter(None, families)), questions)
    notes, shown = defaultdict(list), set(for_writing)
    schemes = run.schemes
    for label in current_labels(session, run.scope):
        if label.note and (item := sample.get(label.item_id)) and item.key in shown:
            notes[schemes[label.scheme_id].name, item.key].append(label.note)
    by_key = {item.key: item for item in sample.values()}
    return Material(run, job, evidence, by_key, for_writing, for_choosing, dict(notes))


def _split(families: list[list[str]], questions: list[Question]) -> tuple[list[str], list[str]]:
    """Whole families, with each stratum and human label shared out alike.

    The judge plays no part in it, so a search from a later version gets the same parts.
    """

    def kind(key: str) -> tuple[str, ...]:
        labels = (q.scheme.category(q.gold[key]) if key in q.gold else "" for q in questions)
        return str(questions[0].items[key].stratum), *labels

    def place(family: list[str]) -> tuple[tuple[str, ...], str]:
        kinds = Counter(map(kind, family))
        return min(kinds, key=lambda each: (counts[each], each)), digest("search", family[0])

    counts = Counter(kind(key) for family in families for key in family)
    share = min(0.5, MOST_TO_CHOOSE_ON / max(counts.total(), 1))
    writing: list[str] = []
    choosing: list[str] = []
    for family in sorted(families, key=place):
        due = share * (len(writing) + len(choosing) + len(family))
        (choosing if len(choosing) + len(family) / 2 <= due else writing).extend(family)
    return sorted(writing), sorted(choosing)
