"""The items behind a batch's rate. They are verdicts, so a caller records the exposure."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.memo import Memo
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.labelling.models import Assignment, Queue
from blindcal.messages import message
from blindcal.runs.batches.results import as_calibrated, calibration_of
from blindcal.runs.models import Batch, Run
from blindcal.runs.results.evidence import gather
from blindcal.sampling import holdout
from blindcal.sampling.practice import practice_digest
from blindcal.studies.models import Item
from blindcal.studies.storage import item_ids_by_key

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument

NOT_JUDGED = message("batch_not_judged", "The judges have not finished this batch.")
NOTHING_LIKE_IT = message(
    "batch_no_such_verdicts", "This batch has no such question, judge or label."
)


@dataclass(frozen=True, slots=True)
class FlaggedItem:
    item_id: int
    key: str
    verdict: object
    """None where the judge gave none."""
    confidence: float | None
    """None for a single vote, which would always be 1."""
    score: float | None


@dataclass(frozen=True)
class Ranking:
    """It takes every verdict of the batch, and stays the same while people label."""

    items: list[FlaggedItem]
    places: dict[int, int]
    """In `items`, by item id."""
    answered: int
    """How many of `items` have a verdict."""
    among: frozenset[int]
    """The ids of all the items that could have been listed."""
    withheld_from: dict[str, set[int]] = field(default_factory=dict)
    """By person: the only ids that were left out when their exposure was last recorded."""


_RANKINGS = Memo[Ranking](8)


@dataclass(frozen=True)
class FlaggedItems:
    ranking: Ranking
    waiting: set[int]
    """The batch's items that people are still to label. They are left out whatever the verdict."""

    @cached_property
    def items(self) -> list[FlaggedItem]:
        """Those given the label, the most confident first, and then those without a verdict."""
        found = self.ranking.items.copy()
        for place in reversed(self._left_out):
            del found[place]
        return found

    @property
    def answered(self) -> int:
        return self.ranking.answered - bisect_left(self._left_out, self.ranking.answered)

    @property
    def withheld(self) -> int:
        return len(self.waiting)

    @property
    def total(self) -> int:
        return len(self.ranking.among) - self.withheld

    @property
    def exposed(self) -> set[int]:
        """The ids to record the exposure on: an item's absence gives its verdict away too."""
        return set(self.ranking.among - self.waiting)

    def newly_exposed(self, person: str) -> set[int]:
        """For someone who is on record as having seen the list. See `note_recorded`."""
        withheld = self.ranking.withheld_from.get(person)
        return self.exposed if withheld is None else withheld - self.waiting

    def note_recorded(self, person: str) -> None:
        """Call it once the exposure is committed, so that the next page need not repeat it."""
        self.ranking.withheld_from[person] = self.waiting

    @cached_property
    def _left_out(self) -> list[int]:
        return sorted(self.ranking.places[at] for at in self.waiting if at in self.ranking.places)


def flagged_items(
    session: Session, run: Run, scheme: str, judge: str, label: str | None
) -> FlaggedItems:
    """For the run of a batch. Held-out items are never among them."""
    if not run.is_judged:
        raise InputError(NOT_JUDGED)
    batch = session.scalars(select(Batch).filter_by(run_id=run.id)).one()
    calibration = calibration_of(session, batch)
    # Stored verdicts never change. Which items count does, and so can the calibration's fits.
    fits = [
        (e.threshold, e.jury_fit) for q in calibration.schemes.values() for e in q.judges.values()
    ]
    left_out = holdout.held_out_digest(session), practice_digest(session, run.study_id)
    ranking = _RANKINGS.get(
        (run.study.canary, run.id, run.created_at, scheme, judge, label, repr(fits), left_out),
        lambda: _rank(session, run, calibration, scheme, judge, label),
    )
    waiting = {at for at in waiting_ids(session, run.study_id) if at in ranking.among}
    return FlaggedItems(ranking, waiting)


def contents_of(session: Session, item_ids: list[int]) -> dict[int, Content]:
    rows = select(Item.id, Item.content).where(Item.id.in_(item_ids))
    return {item_id: Content.from_json(content) for item_id, content in session.execute(rows)}


def _rank(
    session: Session,
    run: Run,
    calibration: "ReportDocument",
    scheme: str,
    judge: str,
    label: str | None,
) -> Ranking:
    from blindcal.analysis.calibration.confidence import source_of  # NumPy is slow to load
    from blindcal.analysis.question import Question
    from blindcal.schemes.votes import Verdict

    evidence = as_calibrated(gather(session, run, interim=True), calibration)
    asked = next((each for each in run.settings.schemes if each.name == scheme), None)
    facts = next((each for each in evidence.judges if each.name == judge), None)
    if not (asked and facts and label in (None, *asked.label_names)):
        raise InputError(NOTHING_LIKE_IT)
    question = Question(evidence, asked)
    verdicts = question.all_verdicts(question.as_shipped(facts))
    ids = item_ids_by_key(session, run.dataset_id)
    found, is_stated = [], source_of(question, facts) == "logprobs"
    for item in evidence.items:
        said = verdicts.get(item.key) or Verdict([])
        has_none = said.label is None and said.score is None
        if has_none or (said.label is not None and label in asked.labels_in(said.label)):
            votes = sum(vote.label is not None for vote in said.votes)
            confidence = said.confidence if is_stated or votes > 1 else None
            found.append(FlaggedItem(ids[item.key], item.key, said.label, confidence, said.score))
    found.sort(key=lambda each: (each.verdict is None, -(each.confidence or 0), each.key))
    return Ranking(
        found,
        {each.item_id: place for place, each in enumerate(found)},
        sum(each.verdict is not None for each in found),
        frozenset(ids[item.key] for item in evidence.items),
    )


def waiting_ids(session: Session, study_id: int) -> set[int]:
    queued = select(Assignment.item_id).join(Queue).where(Queue.study_id == study_id, Queue.is_open)
    return set(session.scalars(queued.where(Assignment.wants_a_label())))
