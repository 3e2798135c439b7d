"""The record of a prompt search. `tuning/search/` does the searching."""

from datetime import datetime
from enum import StrEnum
from typing import Any, TypedDict

from sqlalchemy import JSON, ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.judges.base import Judge
from blindcal.judges.templates import strings_in
from blindcal.messages import Message


class SearchStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    CANCELLED = "cancelled"
    FAILED = "failed"
    """Something stopped it. Like a cancelled search, it can be started again."""
    DONE = "done"


ACTIVE = (SearchStatus.WAITING, SearchStatus.RUNNING)


class WrittenPrompt(TypedDict):
    fingerprint: str
    added: list[str]
    """The sentences that the prompt did not have before the search."""


class Search(Base):
    __tablename__ = "searches"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    judge: Mapped[str]
    identity: Mapped[str]
    """A hash of all that decides its course, but for the cap."""
    actor: Mapped[str]
    output_dir: Mapped[str | None]
    """For the new version's report. Only the command line sets it."""
    status: Mapped[str] = mapped_column(default=SearchStatus.WAITING)
    is_finishing: Mapped[bool] = mapped_column(default=False)
    """It tries no more prompts. Its best one is judging the rest of the sample."""
    note: Mapped[Message | None]
    """Why it failed, or why it tried no more prompts."""

    max_calls: Mapped[int]
    calls_used: Mapped[int] = mapped_column(default=0)
    """Of the judge. Each is counted before it is sent."""
    writer_calls: Mapped[int] = mapped_column(default=0)
    spent: Mapped[float] = mapped_column(default=0)
    candidates: Mapped[int] = mapped_column(default=0)

    best_texts: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))
    figures: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    written: Mapped[list[WrittenPrompt]] = mapped_column(JSON, default=list)
    """Every prompt that was once its best, and so could have been copied."""
    result_run_id: Mapped[int | None]

    owner: Mapped[str | None]
    """A token of the thread that runs it, on `host` in process `pid`."""
    host: Mapped[str | None]
    pid: Mapped[int | None]
    alive_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]

    def has_written(self, judge: Judge) -> bool:
        """Also after an edit or a change of model, while half of what it added is still there."""
        settings = judge.stored_settings() or {}
        texts = strings_in([settings.get("prompt"), settings.get("messages")])
        whole = " ".join(" ".join(texts).split())
        for each in self.written:
            kept = sum(len(sentence) for sentence in each["added"] if sentence in whole)
            is_kept = kept and 2 * kept >= sum(map(len, each["added"]))
            if is_kept or each["fingerprint"] == judge.written_fingerprint:
                return True
        return False


def active_search(session: Session, study_id: int) -> Search | None:
    """A study has at most one."""
    return session.scalar(
        select(Search).filter_by(study_id=study_id).where(Search.status.in_(ACTIVE))
    )
