"""Carries on with the work that an error had stopped, once a setting that may fix it is saved."""

from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.generation.controls import take_over_settings
from blindcal.generation.jobs import BUDGET_SPENT, job_named, jobs_of
from blindcal.generation.models import HELD_UP, Status
from blindcal.runs import lifecycle
from blindcal.runs.models import DriftCheck, Phase, Run
from blindcal.runs.services import Services


def save_fix(services: Services, run: Run, actor: str, save: Callable[[Session], None]) -> bool:
    """Whether anything carries on: one of this run's judges, or a drift check in its study.

    What a person or the budget paused stays paused. So do other runs, which may be abandoned.
    """
    with services.database.write() as session:
        panel = jobs_of(session, run.id) if run.phase == Phase.GENERATING else []
        open_checks = select(DriftCheck).join(Run).where(DriftCheck.result.is_(None))
        checks = session.scalars(open_checks.where(Run.study_id == run.study_id)).all()
        stopped = [
            job
            for job in (*panel, *(check.job for check in checks))
            if job.status in HELD_UP and job.problem not in (None, BUDGET_SPENT)
        ]
        save(session)
        for check in checks:
            judge = job_named(session, check.run_id, check.job.name).judge
            take_over_settings(session, check.job, judge)
        fixed = [job for job in stopped if job.problem is None]
        for job in fixed:
            if job.run_id is None:
                job.status = Status.WAITING
        has_money = all(job.problem != BUDGET_SPENT for job in panel)
    resumed = [job for job in fixed if job.run_id and has_money]
    for job in resumed:
        lifecycle.resume(services, run.id, actor, job.id)
    return any(job.run_id is None for job in fixed) or bool(resumed)
