"""Keeps each batch's result up to date with its verdicts and labels."""

import json
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, exists, select, update
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import Evidence, with_members
from blindcal.db.base import ROW_LOCK, now
from blindcal.errors import BlindcalError
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.files.writing import write_whole
from blindcal.labelling.models import Adjudication, Label, Queue
from blindcal.languages import in_language
from blindcal.report.files import report_json
from blindcal.report.models import latest_report
from blindcal.runs.batches.listing import repeated_batch
from blindcal.runs.batches.standing import why_stale, with_standing
from blindcal.runs.lifecycle import AUTOMATIC, close_labelling, labelling_progress
from blindcal.runs.models import Batch, Phase, Run
from blindcal.runs.results.current_report import as_it_stands
from blindcal.runs.results.evidence import gather
from blindcal.runs.results.outputs import refresh_reports
from blindcal.runs.services import Services, in_worker_process
from blindcal.sampling.models import SampledItem

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchResult
    from blindcal.report.document import ReportDocument

FILE_NAME = "batch.json"
NOT_JUDGED = (Phase.SETUP, Phase.GENERATING)
WATCHED = 5
"""The batches whose labels came last are watched for corrections. Each costs every worker."""

log = logging.getLogger(__name__)


@in_worker_process
def update_batch(
    services: Services, batch_id: int, actor: str = AUTOMATIC, *, close: bool = False
) -> "BatchResult | None":
    """Measure it again. None until the judges have finished.

    Its labelling ends when the sample is fully labelled or, with `close`, now.
    """
    if (result := _store(services, batch_id, actor, close)) is None:
        return None
    return _publish(services, batch_id, result)


def _store(services: Services, batch_id: int, actor: str, close: bool) -> "BatchResult | None":
    read_at = now()
    with services.database.read() as session:
        batch = session.get_one(Batch, batch_id)
        if not batch.run.is_judged:
            return None
        calibration = calibration_of(session, batch, before=True)
        result = _measure(session, batch, calibration, close)
    changes = _changes(result, calibration)
    with services.database.write() as session:
        run = session.get_one(Run, batch.run_id, with_for_update=ROW_LOCK)
        stored = session.get_one(Batch, batch_id)
        if stored.run_id != run.id:
            return stored.result
        has_closed = result.is_final and close_labelling(session, run.id, actor)
        is_overtaken = run.labels_read_at is not None and run.labels_read_at > read_at
        if not has_closed and (
            is_overtaken or (not result.is_final and run.phase != batch.run.phase)
        ):
            return stored.result
        changes = changes if result.is_final else stored.changes  # reopening takes nothing back
        if is_news := stored.changes != changes:
            session.execute(update(Batch).where(_after(batch)).values(stored_result=None))
        stored.stored_result, stored.changes, run.labels_read_at = (
            result.to_stored(),
            changes,
            read_at,
        )
    if is_news:
        _spread(services, batch)
    return result


def _changes(result: "BatchResult", calibration: "ReportDocument") -> list[list[object]] | None:
    found: list[list[object]] = []
    for scheme, name in result.changed:
        how = result.schemes[scheme].judges[name].direction
        own = calibration.schemes[scheme].wording, calibration.run.judges[name].fingerprint
        found.append([*own, how.to_json() if how else None])
    return found or None


def _publish(services: Services, batch_id: int, result: "BatchResult") -> "BatchResult":
    with services.database.read() as session:
        batch = session.get_one(Batch, batch_id)
        result = with_standing(result, calibration_of(session, batch))
    _refresh_file(services, batch, result)
    return result


def update_due_batches(services: Services) -> None:
    """Those that were just judged or fully labelled, and those whose labels were corrected."""
    is_full = exists().where(Queue.id == Run.queue_id, Queue.unfilled == 0)
    is_due = Run.phase.not_in(NOT_JUDGED) & Batch.stored_result.is_(None)
    is_due |= (Run.phase == Phase.HUMAN_CALIBRATION) & is_full
    closed = select(Run.id).where(
        Run.is_batch, Run.phase == Phase.REPORT, Run.queue_id.is_not(None)
    )
    is_watched = Run.id.in_(
        closed.order_by(Run.labels_read_at.desc()).limit(WATCHED).correlate(None)
    )
    for table in (Label, Adjudication):
        sampled = select(SampledItem.item_id).filter_by(sample_id=Run.sample_id).correlate(Run)
        late = exists().where(table.item_id.in_(sampled), table.created_at > Run.labels_read_at)
        is_due |= is_watched & late
    with services.database.read() as session:
        due = session.scalars(select(Batch.id).join(Batch.run).where(is_due)).all()
    for batch_id in due:
        with suppress(NoResultFound):  # its study was deleted meanwhile
            update_batch(services, batch_id)


def calibration_of(session: Session, batch: Batch, *, before: bool = False) -> "ReportDocument":
    """Its calibration's report as it stands today or, with `before`, without this batch."""
    report = latest_report(session, batch.calibration_id)
    if report is None:
        raise NoResultFound
    return as_it_stands(session, report, batch if before else None).document


def as_calibrated(evidence: Evidence, calibration: "ReportDocument") -> Evidence:
    """A batch's evidence with the calibration's fits. Every item should have a verdict."""
    judges = [
        replace(
            judge,
            recorded=False,
            frozen_thresholds={
                name: question.judges[judge.name].threshold
                for name, question in calibration.schemes.items()
            },
            frozen_fits={
                name: question.judges[judge.name].jury_fit
                for name, question in calibration.schemes.items()
            },
        )
        for judge in evidence.judges
    ]
    return replace(evidence, judges=with_members(judges))


def write_batch_file(services: Services, batch: Batch, result: "BatchResult", folder: Path) -> Path:
    with services.database.write() as session:
        what = sights.OUTPUT_FILES
        record_exposure(
            session, study_id=batch.study_id, run_id=batch.run_id, person=None, what=what
        )
    write_whole(folder / FILE_NAME, [report_json(_as_written(batch, result))])
    return folder / FILE_NAME


def _as_written(batch: Batch, result: "BatchResult") -> dict[str, Any]:
    with in_language(batch.run.settings.language):
        return result.to_json()


def _measure(
    session: Session, batch: Batch, calibration: "ReportDocument", close: bool
) -> "BatchResult":
    from blindcal.analysis.batches.rates import (
        BatchEvidence,
        measure_batch,
    )  # NumPy is slow to load
    from blindcal.analysis.batches.result import BatchResult

    run, calibrated = batch.run, session.get_one(Run, batch.calibration_id)
    labelling = labelling_progress(session, run)
    is_open = run.phase == Phase.HUMAN_CALIBRATION and run.settings.judge_calibration.sampling
    is_final = close or labelling.complete or not is_open
    repeats = repeated_batch(session, batch.study_id, batch.content_hash, batch.name)
    evidence = BatchEvidence(
        gather(session, calibrated, interim=False),
        as_calibrated(gather(session, run, interim=not is_final), calibration),
        why_stale(calibration),
        repeats,
    )
    return BatchResult(
        name=batch.name,
        items=run.dataset.size,
        added_at=batch.created_at,
        run=run.number,
        calibration_run=calibrated.number,
        sample_size=labelling.items,
        labelled=len(labelling.finished_items),
        is_final=is_final,
        repeats=repeats,
        schemes=measure_batch(evidence),
    )


def _after(batch: Batch) -> ColumnElement[bool]:
    return (Batch.study_id == batch.study_id) & (Batch.id > batch.id)


def _spread(services: Services, batch: Batch) -> None:
    """The calibration's standing has changed, so other batches' results and files change too."""
    with services.database.read() as session:
        batch_ids = session.scalars(select(Batch.id).where(_after(batch)).order_by(Batch.id)).all()
        before = select(Batch).where(Batch.study_id == batch.study_id, Batch.id < batch.id)
        earlier = [each for each in session.scalars(before) if each.run.output_dir]
    for each in earlier:
        if result := each.result:
            _publish(services, each.id, result)
    for batch_id in batch_ids:
        update_batch(services, batch_id)
    refresh_reports(services, Run.study_id == batch.study_id)


def _refresh_file(services: Services, batch: Batch, result: "BatchResult") -> None:
    """Batches can share a folder, so only a file that is still this batch's is replaced."""
    if not batch.run.output_dir:
        return
    folder, own = Path(batch.run.output_dir), _as_written(batch, result)
    try:
        found = json.loads((folder / FILE_NAME).read_bytes())
        if found != own and all(found[key] == own[key] for key in ("name", "added_at")):
            write_batch_file(services, batch, result, folder)
    except (OSError, ValueError, KeyError, TypeError):
        return
    except BlindcalError as error:
        log.warning("The file of batch %d keeps its old figures. %s", batch.id, error)
