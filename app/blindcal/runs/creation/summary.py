"""What is told of a run's inputs before it starts. Unlike them, it is small enough to keep."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.digest import digest
from blindcal.items.record import ItemRecord
from blindcal.judges.estimate import Estimate
from blindcal.messages import Message
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.trial import trial_items
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.sampling.practice import practice_digest


class NamedJudge(NamedTuple):
    name: str
    origin: Message
    is_recorded: bool


@dataclass(frozen=True)
class InputSummary:
    settings: Settings
    judges: list[NamedJudge]
    item_count: int
    label_count: int
    judged_count: int
    sample_size: int
    calls: int
    calls_if_sample_only: int
    estimates: dict[str, Estimate]
    notes: list[Message]
    warnings: list[Message]
    trial_items: list[ItemRecord]

    @classmethod
    def of(cls, session: Session, inputs: Inputs) -> Self:
        return cls(
            inputs.settings,
            [NamedJudge(each.name, each.origin, each.is_recorded) for each in inputs.judges],
            len(inputs.items),
            len(inputs.labels),
            inputs.judged_count,
            inputs.sample_size,
            sum(inputs.calls.values()),
            sum(inputs.calls_if_sample_only.values()),
            inputs.estimates,
            inputs.notes,
            inputs.warnings,
            trial_items(session, inputs),
        )


def stored_state(session: Session, study_id: int | None) -> str:
    """A digest of all in the database, labels aside, that checking inputs depends on.

    Items, images and samples come and go with runs, and those of any study can play a part.
    """
    runs = session.execute(select(Run.id, Run.identity, Run.sample_id).order_by(Run.id))
    practice = practice_digest(session, study_id) if study_id else None
    return digest(study_id, [[*run] for run in runs], holdout.held_out_digest(session), practice)
