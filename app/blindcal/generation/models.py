import secrets
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum

from pydantic import JsonValue, TypeAdapter
from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.judges.base import GivenVote, Judge
from blindcal.judges.kinds import restore_judge
from blindcal.judges.token_counts import TokenCounts
from blindcal.messages import Message


class Status(StrEnum):
    PLANNED = "planned"
    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    FAILED = "failed"
    """Every call was tried, and some got no reply."""
    DONE = "done"
    DROPPED = "dropped"


AT_WORK = (Status.WAITING, Status.RUNNING)
HELD_UP = (Status.PAUSED, Status.FAILED)
IDLE = (Status.PLANNED, *HELD_UP)
_TOKEN_COUNTS = TypeAdapter(TokenCounts)


class Job(Base):
    """One judge's work in one run. A round is one pass over every call still pending."""

    __tablename__ = "jobs"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int | None] = mapped_column(index=True)
    """None for a drift check."""
    name: Mapped[str]
    reply_key: Mapped[str] = mapped_column("fingerprint", key="reply_key")
    settings: Mapped[dict[str, JsonValue] | None] = mapped_column(JSON(none_as_null=True))
    """The judge's own. Read them through `judge`."""
    study_settings: Mapped[dict[str, JsonValue] | None] = mapped_column(JSON(none_as_null=True))
    """What the judge takes from the rest of the config."""
    k: Mapped[int]
    orders: Mapped[list[str]] = mapped_column(JSON)
    """How it is shown pairs: both ways, unless a recorded file has only one."""
    status: Mapped[str] = mapped_column(default=Status.PLANNED)
    problem: Mapped[Message | None]
    calls: Mapped[int] = mapped_column(default=0)
    answered: Mapped[int] = mapped_column(default=0)
    prompt_tokens: Mapped[float] = mapped_column(default=0)
    """A rough count for the average prompt."""
    stored_tally: Mapped[dict[str, JsonValue]] = mapped_column(JSON, default=dict)
    budget: Mapped[float | None]
    """The run's, which all of its jobs draw on."""

    busy_with: Mapped[str | None] = mapped_column(unique=True)
    """The reply key, during a round. Being unique, it stops two runs paying for one call."""
    round_id: Mapped[str] = mapped_column(default=secrets.token_hex)
    round_began_at: Mapped[datetime | None]
    answered_before_round: Mapped[int] = mapped_column(default=0)
    silent_since: Mapped[datetime | None]
    """When its last reply came, or its round began."""
    last_fault: Mapped[Message | None]
    """Why a try has failed since then."""
    retry_at: Mapped[datetime | None]
    """The end of a wait that the server asked for."""
    replies_until: Mapped[datetime | None]
    """When another run asked again for replies behind its verdicts. Later ones are not its own."""

    @property
    def judge(self) -> Judge:
        return restore_judge(self.name, self.reply_key, self.settings, self.study_settings)

    @property
    def fingerprint(self) -> str:
        return self.judge.fingerprint

    @property
    def must_be_readable(self) -> bool:
        """In a drift check, unreadable replies are themselves the finding."""
        return self.run_id is not None

    @property
    def pending(self) -> int:
        return max(self.calls - self.answered, 0)

    @property
    def tally(self) -> TokenCounts:
        return _TOKEN_COUNTS.validate_python(self.stored_tally)

    @tally.setter
    def tally(self, counts: TokenCounts) -> None:
        self.stored_tally = asdict(counts)

    @property
    def spent(self) -> float | None:
        """None where the judge has no price."""
        price, tally = self.judge.price, self.tally
        return price.of(tally.input_tokens, tally.output_tokens) if price else None


class StoredRequest(Base):
    """One request that a job puts to its judge k times."""

    __tablename__ = "asks"
    __table_args__ = (Index(None, "job_id", "position"),)

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    item_id: Mapped[int] = mapped_column(primary_key=True)
    scheme_id: Mapped[int] = mapped_column(primary_key=True)
    pair_order: Mapped[str] = mapped_column(primary_key=True)
    request_hash: Mapped[str]
    position: Mapped[int | None]
    """None where an earlier item makes the very same request, whose replies it shares."""
    references: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))


class Reply(Base):
    """What one call returned. Replies belong to no run, so every run can reuse them."""

    __tablename__ = "replies"
    __table_args__ = (Index("ix_replies_newest", "reply_key", "created_at"),)

    reply_key: Mapped[str] = mapped_column("fingerprint", key="reply_key", primary_key=True)
    request_hash: Mapped[str] = mapped_column(primary_key=True)
    sample: Mapped[int] = mapped_column(primary_key=True)
    attempt: Mapped[int] = mapped_column(primary_key=True, default=0)
    is_last: Mapped[bool] = mapped_column(default=True)
    """False for an unreadable attempt that is made again."""
    # JSON, because PostgreSQL's text cannot hold every character that a model can emit.
    text: Mapped[str] = mapped_column(JSON)
    finish: Mapped[str]
    recorded_vote: Mapped[GivenVote | None] = mapped_column(JSON(none_as_null=True))
    logprobs: Mapped[list[JsonValue] | None] = mapped_column(JSON(none_as_null=True))
    served_model: Mapped[str | None]
    input_tokens: Mapped[int | None]
    output_tokens: Mapped[int | None]
    had_schema: Mapped[bool] = mapped_column(default=True)
    after_move: Mapped[bool] = mapped_column(server_default=false())
    """It came from the judge's `moved_to` address."""
    seconds: Mapped[float | None]
    created_at: Mapped[CreatedAt]


class Failure(Base):
    """A call that got no reply in the job's latest round. It is not a vote: it stays pending."""

    __tablename__ = "failures"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    request_hash: Mapped[str] = mapped_column(primary_key=True)
    sample: Mapped[int] = mapped_column(primary_key=True)
    message: Mapped[Message]


class TrialCall(Base):
    """A call with which a draft tries its judge. The reply is stored with all the others."""

    __tablename__ = "trial_calls"

    draft_id: Mapped[int] = mapped_column(primary_key=True)
    reply_key: Mapped[str] = mapped_column("fingerprint", key="reply_key", primary_key=True)
    request_hash: Mapped[str] = mapped_column(primary_key=True)
    item_identity: Mapped[str]
    began_at: Mapped[datetime | None]
    alive_at: Mapped[datetime | None]
    """Renewed while the call is in flight, so that a killed server holds nobody up."""
    failure: Mapped[Message | None]


class SearchRequest(Base):
    """A request of a prompt search. It belongs to no job, so this leads to its replies."""

    __tablename__ = "search_requests"

    study_id: Mapped[int] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )
    reply_key: Mapped[str] = mapped_column(primary_key=True)
    request_hash: Mapped[str] = mapped_column(primary_key=True)


class StoredVerdict(Base):
    """A verdict with its votes, stored when generation ends."""

    __tablename__ = "verdicts"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    item_id: Mapped[int] = mapped_column(primary_key=True)
    scheme_id: Mapped[int] = mapped_column(primary_key=True)
    verdict: Mapped[dict[str, JsonValue]] = mapped_column(JSON)


class WorkerLease(Base):
    """A worker's heartbeat. When it stops, another worker takes over its batches."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    pid: Mapped[int]
    beats: Mapped[int] = mapped_column(default=0)
    left: Mapped[bool] = mapped_column(default=False)


class Share(Base):
    """A worker's part of a judge's `max_concurrency`. The parts never add up to more."""

    __tablename__ = "shares"

    round_id: Mapped[str] = mapped_column(primary_key=True)
    worker_id: Mapped[str] = mapped_column(
        ForeignKey("workers.id", ondelete="CASCADE"), primary_key=True
    )
    slots: Mapped[int]
