"""How far a run's judges have got. It holds counts and faults, never a verdict."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.base import now
from app.judging.jobs import jobs_of
from app.judging.models import Failure, Job, Status

MAX_CAUSES_SHOWN = 3


@dataclass(frozen=True)
class JudgeProgress:
    job: Job
    failed: int
    causes: list[str]
    """Why calls failed, commonest first."""

    @property
    def seconds_left(self) -> float | None:
        made = self.job.answered - self.job.answered_before_round
        if self.job.status != Status.RUNNING or not made or not self.job.round_began_at:
            return None
        elapsed = (now() - self.job.round_began_at).total_seconds()
        return max(self.job.owed - self.failed, 0) * elapsed / made


def judge_progress(session: Session, run_id: int) -> list[JudgeProgress]:
    progress = []
    for job in jobs_of(session, run_id):
        counts = select(Failure.message, func.count()).filter_by(job_id=job.id)
        rows = session.execute(counts.group_by(Failure.message).order_by(func.count().desc()))
        faults = dict(rows.all())
        causes = [message for message in faults if message != job.problem]
        progress.append(JudgeProgress(job, sum(faults.values()), causes[:MAX_CAUSES_SHOWN]))
    return progress
