from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, Id, now
from blindcal.digest import digest


class Draft(Base):
    """Settings in the making: shaped like `Settings`, but holding what was typed, valid or not."""

    __tablename__ = "drafts"
    # A tab left open on a discarded draft must never write into a newer one.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    settings: Mapped[dict[str, Any]]
    set_aside: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What was typed and is no setting: for a question's earlier type, or to plan the sample."""
    autosaved_by: Mapped[str | None]
    """The page that made the last change, if it is still open and so may make the next."""
    step: Mapped[str | None]
    """The slug of the step at which it was left."""
    output_dir: Mapped[str | None]
    """Inherited from the run that the draft began with; never from the browser."""
    study_id: Mapped[int | None]
    """The study of the run that the draft began with."""
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)

    @property
    def version(self) -> str:
        return digest(self.settings, self.study_id)
