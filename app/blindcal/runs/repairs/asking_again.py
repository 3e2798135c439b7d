"""Asks a judge again where its replies cannot be read. Only a person's request leads here."""

import logging
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import update
from sqlalchemy.orm import Session

from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.generation.asking_again import reopen_unreadable
from blindcal.generation.controls import wait_for_rest
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import Job, Status
from blindcal.generation.reading import unreadable_counts
from blindcal.messages import message
from blindcal.runs import lifecycle
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.reuse import would_mix
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Phase, Run
from blindcal.runs.services import Services

NOTHING_TO_ASK = message("nothing_to_ask_again", "There is no unreadable reply to ask for again.")
ALREADY_ASKED = message(
    "already_asked_again", "Run {number} has taken the place of this run. Ask again from there."
)
BATCH_IS_JUDGED = message(
    "batch_cannot_ask_again",
    "The judges have finished this batch, so its unreadable replies count as missing verdicts.",
)
ASKING_AGAIN = message(
    "asking_again", "Asking again for the unreadable replies. Calls to make: {count:,}."
)

log = logging.getLogger(__name__)


class Calls(NamedTuple):
    unreadable: dict[str, int]
    """By judge, for those that have any. Each takes exactly one call."""
    pending: int
    """Calls that have no reply yet, and are made too."""

    @property
    def total(self) -> int:
        return sum(self.unreadable.values()) + self.pending


def calls_to_ask_again(session: Session, run: Run, judge: str | None = None) -> Calls:
    panel = jobs_of(session, run.id)
    chosen = [job_named(session, run.id, judge)] if judge else panel
    found = {job.name: n for job in chosen if (n := sum(unreadable_counts(session, job).values()))}
    # A run that starts releases every judge. One that is judging releases only those asked.
    released = [job for job in panel if run.phase != Phase.GENERATING or job.name in found]
    return Calls(found, sum(job.pending for job in released))


def ask_again(services: Services, run_id: int, actor: str, judge: str | None = None) -> int:
    """The run that makes the calls. A run's verdicts never change, so that may be a new one."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        names = calls_to_ask_again(session, run, judge).unreadable
        for name in names:
            if problem := would_mix(session, job_named(session, run_id, name)):
                raise InputError(problem)
    if not names:
        raise InputError(NOTHING_TO_ASK)
    if run.is_judged:
        if run.is_batch:
            raise InputError(BATCH_IS_JUDGED)
        run_id = _successor(services, run, actor)
    with services.database.read() as session:
        job_ids = [job_named(session, run_id, name).id for name in names]
    wait_for_rest(services.database, Job.id.in_(job_ids))
    for job_id in job_ids:
        count = reopen_unreadable(services.database, job_id)
        log.info("%s asked again for %d unreadable replies of run %d", actor, count, run_id)
    if run.phase == Phase.GENERATING:
        for job_id in job_ids:
            lifecycle.resume(services, run_id, actor, job_id)
    else:
        lifecycle.start(services, run_id, actor)
    return run_id


def _successor(services: Services, run: Run, actor: str) -> int:
    """A run with the same settings, to which those settings lead from now on."""
    inputs = read_kept_inputs(services, run.settings, run.study_id)
    with services.database.write() as session:
        kept = {job.name for job in jobs_of(session, run.id)}
        session.execute(update(Run).filter_by(id=run.id).values(identity=digest("old", run.id)))
    output_dir = Path(run.output_dir) if run.output_dir else None
    run_id = create_run(services, inputs, actor, output_dir, into=run.study_id)
    with services.database.write() as session:
        new = session.get_one(Run, run_id)
        if new.is_judged:
            raise InputError(ALREADY_ASKED(number=new.number))
        new.parent_id = run.parent_id
        for job in jobs_of(session, run_id):
            if job.name not in kept:
                job.status = Status.DROPPED
    return run_id
