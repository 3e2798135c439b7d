"""Says when a judge that is at work gives no replies, and why."""

from datetime import timedelta

from sqlalchemy import update

from blindcal.db.base import now
from blindcal.db.database import Database
from blindcal.generation.caller import Caller
from blindcal.generation.models import Job, Status
from blindcal.messages import Message, message

SILENT_SECONDS = 10
SHORT_WAIT = timedelta(seconds=2)
"""A busy provider asks for many such waits, while replies keep coming."""

RATE_LIMITED = message(
    "stall_rate_limited",
    "Rate-limited, next try in {wait}. "
    "If this keeps happening, lower {setting.requests_per_minute}.",
)
SILENT = message(
    "stall_silent",
    "No reply for {silence}. The judge may be slow or stuck. "
    "A call is tried again after the time-out of {timeout}.",
)
FAILING = message("stall_failing", "No reply for {silence}. Calls are being tried again. {fault}")


def stall_of(job: Job) -> Message | None:
    if job.status != Status.RUNNING or not job.silent_since:
        return None
    settings, silence = job.judge.live().settings, (now() - job.silent_since).total_seconds()
    pace = 60 / settings.requests_per_minute if settings.requests_per_minute else 0
    if job.retry_at and job.retry_at > now():
        return RATE_LIMITED(wait=duration((job.retry_at - now()).total_seconds()))
    if silence < SILENT_SECONDS + pace:
        return None
    if job.last_fault:
        return FAILING(silence=duration(silence), fault=job.last_fault)
    return SILENT(silence=duration(silence), timeout=duration(settings.timeout))


def record_stall(database: Database, job: Job, caller: Caller) -> None:
    """Tell the other processes what only this one's calls know. Most of the time, nothing."""
    news: dict[str, object] = {}
    retry_at = now() + timedelta(seconds=caller.throttle.seconds_to_wait)
    if retry_at > max(job.retry_at or now(), now()) + SHORT_WAIT:
        news["retry_at"] = retry_at
    if not job.last_fault and (fault := caller.last_fault):
        news["last_fault"] = fault
    if news:
        with database.write() as session:
            session.execute(update(Job).filter_by(round_id=job.round_id).values(news))


def duration(seconds: float) -> Message:
    if seconds < 90:
        return message("duration_seconds", "{seconds} s", seconds=max(round(seconds), 1))
    if seconds < 5400:
        return message("duration_minutes", "{minutes} min", minutes=round(seconds / 60))
    return message("duration_hours", "{hours:.1f} h", hours=seconds / 3600)
