"""How far a run's judges have got. It holds counts and faults, never a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.db.base import now
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import HELD_UP, Failure, Job, Status
from blindcal.generation.readability import Readability, readability_of
from blindcal.generation.reading import is_about_reading
from blindcal.generation.stalls import stall_of
from blindcal.generation.usage import tokens_to_go_by
from blindcal.judges.estimate import Estimate, money
from blindcal.messages import Message, message, plural

MAX_CAUSES_SHOWN = 3
FAULTS = {
    "truncated": message(
        "replies_truncated",
        "{count:,} of {total:,} replies were truncated, and gave no label. "
        "Raise {setting.max_tokens} in a new run.",
    ),
    "refused": message(
        "replies_refused",
        "{count:,} of {total:,} replies were refused or blocked, and gave no label.",
    ),
    "empty": message(
        "replies_empty",
        "{count:,} of {total:,} replies were empty. "
        "When the first reply is empty, the call is repeated once.",
    ),
}
OFTEN_UNREADABLE = message(
    "replies_often_unreadable",
    "{count:,} of {total:,} replies cannot be read, and give no vote. If the server was at fault, "
    "repair it and ask again for those replies. If they give the answer in other words or another "
    "form, set {setting.label_map} or {setting.fallback_pattern}.",
)
OFTEN_UNREADABLE_IN_PART = message(
    "checked_replies_often_unreadable",
    "{count:,} of the {total:,} replies checked cannot be read, and give no vote. If the server "
    "was at fault, repair it and ask again for those replies. If they give the answer in other "
    "words or another form, set {setting.label_map} or {setting.fallback_pattern}.",
)
MODEL_CHANGED = message(
    "served_model_changed_in_run", "The served model changed within this run: {models}."
)
THEN = message("one_then_another", "{first}, then {second}")
WITHOUT_SCHEMA = message(
    "replies_without_schema",
    "The server rejects structured output, so {count:,} of {total:,} replies were requested "
    "without it.",
)
UNMETERED = message(
    "replies_unmetered",
    "The server gave no token counts for {count:,} of {total:,} replies, so those counts are "
    "estimated.",
)
MADE = plural("calls_made", "Made {count:,} call.", "Made {count:,} calls.")
USED = message("tokens_used", "Used {read:,} input and {wrote:,} output tokens.")
USED_AT_COST = message(
    "tokens_used_at_cost",
    "Used {read:,} input and {wrote:,} output tokens, costing at most {cost}.",
)


@dataclass(frozen=True)
class JudgeProgress:
    job: Job
    failed: int
    causes: list[Message]
    """Why calls failed, commonest first."""
    to_come: Estimate | None
    low_readability: Readability | None = None
    """Set once the judge is done, if many of its replies cannot be read."""

    @property
    def is_held_up(self) -> bool:
        return self.job.status in HELD_UP

    @property
    def is_unreadable(self) -> bool:
        return is_about_reading(self.job.problem)

    @cached_property
    def stall(self) -> Message | None:
        """Why no replies come from a judge that is at work."""
        return stall_of(self.job)

    @property
    def seconds_left(self) -> float | None:
        made = self.job.answered - self.job.answered_before_round
        if self.job.status != Status.RUNNING or not made or not self.job.round_began_at:
            return None
        if self.stall:
            return None
        elapsed = (now() - self.job.round_began_at).total_seconds()
        return max(self.job.pending - self.failed, 0) * elapsed / made

    @property
    def used(self) -> Message | None:
        tally, spent = self.job.tally, self.job.spent
        if not tally.replies:
            return None
        if not self.job.judge.counts_tokens:
            return MADE(count=tally.replies)
        tokens = {"read": tally.input_tokens, "wrote": tally.output_tokens}
        return USED(**tokens) if spent is None else USED_AT_COST(**tokens, cost=money(spent))

    @property
    def warnings(self) -> Iterator[Message]:
        tally = self.job.tally
        if len(tally.served_models) > 1:
            models = reduce(lambda a, b: THEN(first=a, second=b), tally.served_models)
            yield MODEL_CHANGED(models=models)
        for fault, count in tally.faults.items():
            yield FAULTS[fault](count=count, total=tally.replies)
        if low := self.low_readability:
            said = OFTEN_UNREADABLE_IN_PART if low.checked < self.job.answered else OFTEN_UNREADABLE
            yield said(count=low.checked - low.readable, total=low.checked)
        if tally.without_schema:
            yield WITHOUT_SCHEMA(count=tally.without_schema, total=tally.replies)
        if tally.unmetered and self.job.judge.counts_tokens:
            yield UNMETERED(count=tally.unmetered, total=tally.replies)


def judge_progress(session: Session, run_id: int) -> list[JudgeProgress]:
    progress = []
    for job in jobs_of(session, run_id):
        counts = select(Failure.message, func.count()).filter_by(job_id=job.id)
        rows = session.execute(counts.group_by(Failure.message).order_by(func.count().desc()))
        faults = dict(rows.all())
        causes = [cause for cause in faults if cause != job.problem]
        failed, to_come = sum(faults.values()), _to_come(session, job)
        low = _low_readability(session, job)
        progress.append(JudgeProgress(job, failed, causes[:MAX_CAUSES_SHOWN], to_come, low))
    return progress


def _low_readability(session: Session, job: Job) -> Readability | None:
    """The tally alone would leave out the replies that were reused, as from a trial."""
    if job.status != Status.DONE or not job.tally.unreadable_votes:
        return None
    found = readability_of(session, job)
    return found if found and found.is_low else None


def _to_come(session: Session, job: Job) -> Estimate | None:
    if not job.pending:
        return None
    return job.judge.estimate(job.pending, job.prompt_tokens, tokens_to_go_by(session, job))
