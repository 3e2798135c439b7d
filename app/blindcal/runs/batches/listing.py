"""A study's batches and spot checks, as one list."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.report.models import latest_report
from blindcal.runs.models import Batch, Run
from blindcal.sampling.models import Sample

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchResult

SPOT_CHECK = message("batch_spot_check_name", "Spot check, run {number}")
NO_SUCH_BATCH = message("no_such_batch", "This study has no batch named “{name}”.")


@dataclass(frozen=True)
class ListedBatch:
    name: str
    added_at: datetime
    run: Run
    result: "BatchResult | None"
    """None until the judges have finished, or a spot check has a report. It is judge output."""
    batch: Batch | None
    """None for a spot check, whose run has a page and a report of its own."""
    repeats: str | None = None
    """The name of the first batch with the same items and judges, if that is another."""


def list_batches(session: Session, study_id: int) -> list[ListedBatch]:
    """The oldest first. Results are read as they were stored, so no item is loaded."""
    batches = session.scalars(select(Batch).filter_by(study_id=study_id).order_by(Batch.id))
    listed, first = [], dict[str, str]()
    for each in batches:
        repeats = first.get(each.content_hash)
        first.setdefault(each.content_hash, each.name)
        listed.append(ListedBatch(each.name, each.created_at, each.run, each.result, each, repeats))
    checks = select(Run).join(Sample, Sample.id == Run.sample_id)
    checks = checks.where(Run.study_id == study_id, Sample.strategy == "spot_check")
    listed += [_spot_check(session, run) for run in session.scalars(checks).all()]
    return sorted(listed, key=lambda each: each.added_at)


def repeated_batch(session: Session, study_id: int, content_hash: str, name: str) -> str | None:
    """The name of the first batch with this content, unless that is the one named."""
    same = select(Batch.name).filter_by(study_id=study_id, content_hash=content_hash)
    first = session.scalar(same.order_by(Batch.id).limit(1))
    return None if first == name else first


def batch_of_run(session: Session, run_id: int) -> Batch | None:
    return session.scalar(select(Batch).filter_by(run_id=run_id))


def find_batch(session: Session, study_id: int, name: str) -> Batch:
    batch = session.scalar(select(Batch).filter_by(study_id=study_id, name=name.strip()))
    if batch is None:
        raise InputError(NO_SUCH_BATCH(name=name))
    return batch


def _spot_check(session: Session, run: Run) -> ListedBatch:
    from blindcal.decisions.spot_checks import as_batch  # NumPy is slow to load

    name, report = SPOT_CHECK(number=run.number), latest_report(session, run.id)
    if report is None:
        return ListedBatch(name, run.created_at, run, None, None)
    result = as_batch(report.document, name, run.created_at, run.dataset.size, run.settings)
    return ListedBatch(name, run.created_at, run, result, None)
