"""The items behind a batch's rate. They are verdicts, so a caller records the exposure."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.labelling.models import Assignment, Queue
from blindcal.messages import message
from blindcal.runs.batches.listing import batch_of_run
from blindcal.runs.batches.results import as_calibrated, calibration_of
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.evidence import gather
from blindcal.studies.storage import stored_items

NOT_JUDGED = message("batch_not_judged", "The judges have not finished this batch.")
NOTHING_LIKE_IT = message(
    "batch_no_such_verdicts", "This batch has no such question, judge or label."
)


@dataclass(frozen=True)
class FlaggedItem:
    item_id: int
    key: str
    content: Content
    verdict: object
    """None where the judge gave none."""
    confidence: float | None
    """None for a single vote, which would always be 1."""
    score: float | None


@dataclass(frozen=True)
class FlaggedItems:
    items: list[FlaggedItem]
    """Those given the label, the most confident first, and then those without a verdict."""
    withheld: int
    """The batch's items that people are still to label. They are left out whatever the verdict."""
    exposed: set[int]
    """The ids to record the exposure on: an item's absence gives its verdict away too."""


def flagged_items(
    session: Session, run: Run, scheme: str, judge: str, label: str | None
) -> FlaggedItems:
    """For the run of a batch or a spot check. Held-out items are never among them."""
    from blindcal.analysis.calibration.confidence import source_of  # SciPy is slow to load
    from blindcal.analysis.question import Question
    from blindcal.schemes.votes import Verdict

    if run.phase in (Phase.SETUP, Phase.GENERATING):
        raise InputError(NOT_JUDGED)
    evidence = gather(session, run, interim=True)
    if batch := batch_of_run(session, run.id):
        evidence = as_calibrated(evidence, calibration_of(session, batch))
    asked = next((each for each in run.settings.schemes if each.name == scheme), None)
    facts = next((each for each in evidence.judges if each.name == judge), None)
    if not (asked and facts and label in (None, *asked.label_names)):
        raise InputError(NOTHING_LIKE_IT)
    question = Question(evidence, asked)
    verdicts = question.all_verdicts(question.as_shipped(facts))
    keys, waiting = {item.key for item in evidence.items}, _waiting(session, run.study_id)
    items = {at: item for at, item in stored_items(session, run.dataset_id) if item.key in keys}
    found, is_stated = [], source_of(question, facts) == "logprobs"
    for item_id, item in items.items():
        said = verdicts.get(item.key) or Verdict([])
        has_none = said.label is None and said.score is None
        has_label = said.label is not None and label in asked.labels_in(said.label)
        if item_id not in waiting and (has_none or has_label):
            votes = sum(vote.label is not None for vote in said.votes)
            confidence = said.confidence if is_stated or votes > 1 else None
            found.append(
                FlaggedItem(item_id, item.key, item.content, said.label, confidence, said.score)
            )
    found.sort(key=lambda each: (each.verdict is None, -(each.confidence or 0), each.key))
    return FlaggedItems(found, len(items.keys() & waiting), items.keys() - waiting)


def _waiting(session: Session, study_id: int) -> set[int]:
    queued = select(Assignment.item_id).join(Queue).where(Queue.study_id == study_id, Queue.is_open)
    return set(session.scalars(queued.where(Assignment.wants_a_label())))
