"""How far a run's judges have got. It holds counts and faults, never a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.db.base import now
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import HELD_UP, Failure, Job, Status
from blindcal.judges.estimate import Estimate, estimate, money
from blindcal.messages import Message

MAX_CAUSES_SHOWN = 3
FAULTS = {
    "truncated": "truncated, and gave no label. Raise max_tokens (longest reply) in a new run.",
    "refused": "refused or blocked, and gave no label.",
    "empty": "empty. An empty first reply is asked for once more.",
}


@dataclass(frozen=True)
class JudgeProgress:
    job: Job
    failed: int
    causes: list[Message]
    """Why calls failed, commonest first."""

    @property
    def is_held_up(self) -> bool:
        return self.job.status in HELD_UP

    @property
    def seconds_left(self) -> float | None:
        made = self.job.answered - self.job.answered_before_round
        if self.job.status != Status.RUNNING or not made or not self.job.round_began_at:
            return None
        elapsed = (now() - self.job.round_began_at).total_seconds()
        return max(self.job.owed - self.failed, 0) * elapsed / made

    @property
    def used(self) -> str | None:
        tally, spent = self.job.tally, self.job.spent
        if not tally.replies:
            return None
        cost = "" if spent is None else f", costing {money(spent)}"
        return f"Used {tally.input_tokens:,} tokens in and {tally.output_tokens:,} out{cost}."

    @property
    def to_come(self) -> Estimate | None:
        job = self.job
        if not (job.settings and job.owed):
            return None
        return estimate(job.judge_settings, job.owed, job.prompt_tokens, job.tally)

    @property
    def warnings(self) -> Iterator[str]:
        tally = self.job.tally

        def share(count: int) -> str:
            return f"{count:,} of {tally.replies:,} replies"

        if len(tally.served_models) > 1:
            served = ", then ".join(tally.served_models)
            yield f"The served model changed within this run: {served}."
        for fault, count in tally.faults.items():
            yield f"{share(count)} came back {FAULTS[fault]}"
        if tally.without_schema:
            yield f"The server rejects structured output: {share(tally.without_schema)} had none."
        if tally.unmetered:
            yield f"The server counted no tokens for {share(tally.unmetered)}; those are estimated."


def judge_progress(session: Session, run_id: int) -> list[JudgeProgress]:
    progress = []
    for job in jobs_of(session, run_id):
        counts = select(Failure.message, func.count()).filter_by(job_id=job.id)
        rows = session.execute(counts.group_by(Failure.message).order_by(func.count().desc()))
        faults = dict(rows.all())
        causes = [message for message in faults if message != job.problem]
        progress.append(JudgeProgress(job, sum(faults.values()), causes[:MAX_CAUSES_SHOWN]))
    return progress
