"""What happens at each move of a run. Every step is safe to repeat."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK
from blindcal.generation import controls, jobs
from blindcal.generation.models import Job, Status, TrialCall
from blindcal.generation.verdicts import settle
from blindcal.labelling.progress import Progress, progress
from blindcal.labelling.queue import open_queue, queue_for, queues_of
from blindcal.report.models import StoredReport
from blindcal.runs.creation.reuse import objections_to
from blindcal.runs.models import Phase, Run
from blindcal.runs.phases import Move, move
from blindcal.runs.services import Services, in_worker_process
from blindcal.runs.wanted import stops_early, wanted_by, waves_by_item
from blindcal.sampling import holdout
from blindcal.sampling.by_verdict import draw_after_judging
from blindcal.sampling.models import Sample
from blindcal.sampling.samples import in_sample
from blindcal.studies.storage import stored_items

AUTOMATIC = "Blindcal"

log = logging.getLogger(__name__)


def start(services: Services, run_id: int, actor: str) -> None:
    """Start the run or, if it is paused, resume it."""
    objections = objections_to(services, run_id)
    with services.database.write() as session:
        move(session, run_id, Move.START, actor)
        if session.get_one(Run, run_id).phase == Phase.GENERATING:
            controls.release(session, run_id, objections)
    _wake_worker(services)
    advance(services, run_id)


def start_if_free(services: Services, run_id: int, actor: str) -> None:
    """Start a run that has no call to pay for."""
    with services.database.read() as session:
        is_free = not any(job.pending for job in jobs.jobs_of(session, run_id))
    if is_free:
        start(services, run_id, actor)


def start_without_calls(services: Services, run_id: int, actor: str) -> None:
    """On the stored replies alone. The calls that an earlier run went without stay missing."""
    with services.database.write() as session:
        if move(session, run_id, Move.START, actor):
            controls.finish_unasked(session, run_id)
    advance(services, run_id)


def resume(services: Services, run_id: int, actor: str, job_id: int | None = None) -> None:
    """Try again every call that is still pending, by one judge or by all."""
    act = partial(controls.resume, objections=objections_to(services, run_id), job_id=job_id)
    _control(services, run_id, actor, "resumed", act)


def carry_on(services: Services, run_id: int, actor: str) -> None:
    """Make the pending calls of a run that was cancelled or is held up."""
    with services.database.read() as session:
        is_cancelled = session.get_one(Run, run_id).phase == Phase.SETUP
    (start if is_cancelled else resume)(services, run_id, actor)


def pause(services: Services, run_id: int, actor: str, job_id: int | None = None) -> None:
    _control(services, run_id, actor, "paused", partial(controls.pause, job_id=job_id))


def drop(services: Services, run_id: int, actor: str, job_id: int) -> None:
    _control(services, run_id, actor, "dropped a judge of", partial(controls.drop, job_id=job_id))


def go_on_without_missing(services: Services, run_id: int, actor: str) -> None:
    _control(services, run_id, actor, "waived the missing calls of", controls.waive)


def cancel(services: Services, run_id: int, actor: str) -> None:
    """Stop calling, and go back to set-up. Every reply is kept.

    It waits for the calls to end, so that the study can be deleted next.
    """
    with services.database.write() as session:
        if not move(session, run_id, Move.CANCEL, actor):
            return
        controls.withdraw(session, run_id)
    controls.wait_for_rest(services.database, Job.run_id == run_id)


def advance(services: Services, run_id: int) -> None:
    """Open labelling, if every judge has finished."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        panel = jobs.jobs_of(session, run_id)
    is_through = all(job.status == Status.DONE and not job.busy_with for job in panel)
    if run.phase != Phase.GENERATING or not is_through:
        return
    for job in panel:
        settle(services.database, job, run.schemes, run.settings.judge_calibration.pairwise)
    with services.database.write() as session:
        if move(session, run_id, Move.OPEN_LABELLING, AUTOMATIC):
            run = session.get_one(Run, run_id)
            run.sample_id = run.sample_id or draw_after_judging(
                session, run.dataset, run.settings, run.schemes, panel
            )
            _hold_out(session, run)
            _join_queue(session, run)


def open_labelling(services: Services, run_id: int, actor: str) -> None:
    """Reopen labelling, or ask for labels again after `stop_labelling`."""
    with services.database.write() as session:
        move(session, run_id, Move.REOPEN_LABELLING, actor)
        run = session.get_one(Run, run_id)
        if run.phase == Phase.HUMAN_CALIBRATION:
            _join_queue(session, run)


def stop_labelling(services: Services, run_id: int, actor: str) -> None:
    """Ask for no more labels for this run, without a report."""
    with services.database.write() as session:
        run = session.get_one(Run, run_id)
        if run.phase == Phase.HUMAN_CALIBRATION:
            queue_id, run.queue_id = run.queue_id, None
            _update_queue(session, run.study_id, queue_id)
            log.info("%s stopped the labelling of run %d", actor, run_id)


def close_labelling(session: Session, run_id: int, actor: str) -> bool:
    """False if it was not open. The queue closes with the last run that needs it."""
    if not move(session, run_id, Move.CLOSE_LABELLING, actor):
        return False
    run = session.get_one(Run, run_id)
    run.looks_tested = run.decided_at = None  # the report decides, on the labels as they are now
    _update_queue(session, run.study_id, run.queue_id)
    return True


def abandon(session: Session, run: Run, actor: str) -> None:
    """Make no more calls for it, and ask for no more labels."""
    if move(session, run.id, Move.CANCEL, actor):
        controls.withdraw(session, run.id)
    close_labelling(session, run.id, actor)


def finish(services: Services, run_id: int, actor: str) -> None:
    with services.database.write() as session:
        move(session, run_id, Move.FINISH, actor)


def labelling_progress(session: Session, run: Run) -> Progress:
    return progress(session, wanted_by(session, run), run.scope)


@in_worker_process
def _wake_worker(services: Services) -> None:
    services.work_waits.set()


def _control(
    services: Services, run_id: int, actor: str, deed: str, act: Callable[[Session, int], None]
) -> None:
    with services.database.write() as session:
        if session.get_one(Run, run_id, with_for_update=ROW_LOCK).phase == Phase.GENERATING:
            act(session, run_id)
            log.info("%s %s run %d", actor, deed, run_id)


def _hold_out(session: Session, run: Run) -> None:
    if not run.settings.judge_calibration.design.test_share:
        return
    sampled = dict(stored_items(session, run.dataset_id, in_sample(run.sample_id)))
    reported = select(Run.sample_id).where(Run.is_batch | Run.id.in_(select(StoredReport.run_id)))
    samples = session.scalars(reported.where(Run.study_id == run.study_id))
    seen, tried = set(filter(None, samples)), set(session.scalars(select(TrialCall.item_identity)))
    holdout.hold_out(session, run.study_id, run.settings, sampled, seen, tried)


def _join_queue(session: Session, run: Run) -> None:
    # Locked, so that runs which open together make one queue.
    sample = session.get_one(Sample, run.sample_id, with_for_update=ROW_LOCK)
    if run.is_batch and sample.strategy == "imported":
        return  # its labels came in a file, or it wants none
    run.queue_id = queue_for(session, run.study_id, sample.id, run.scope, run.id).id
    if stops_early(session, run):
        run.looks_tested = run.looks_tested or 0
    _update_queue(session, run.study_id, run.queue_id)


def _update_queue(session: Session, study_id: int, queue_id: int | None) -> None:
    """A queue asks for as many labels on each item as any of its open runs wants."""
    if queue_id is None:
        return
    queue = next(each for each in queues_of(session, study_id, lock=True) if each.id == queue_id)
    needing = select(Run).filter_by(queue_id=queue_id, phase=Phase.HUMAN_CALIBRATION)
    runs = session.scalars(needing.order_by(Run.id)).all()
    if not runs:
        queue.is_open = False
        return
    wanted = Counter[int]()
    for run in runs:
        wanted |= Counter(wanted_by(session, run))
    queue.run_id = runs[-1].id
    queue.formats = runs[-1].settings.item_properties.part_formats.model_dump()
    in_waves = [run for run in runs if run.looks_tested is not None]
    waves = waves_by_item(session, in_waves[-1]) if in_waves else None
    open_queue(session, queue, wanted, runs[0].settings.judge_calibration.design.seed, waves)
