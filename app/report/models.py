from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db.base import Base, CreatedAt, Id


class Report(Base):
    """A report as it was built. Building again adds another."""

    __tablename__ = "reports"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column(index=True)
    interim: Mapped[bool]
    document: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    html: Mapped[str] = mapped_column(deferred=True)
    disagreements: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    """All of them, by question. The document holds only the most telling."""
    created_at: Mapped[CreatedAt]


class Exposure(Base):
    """Someone was shown judge output."""

    __tablename__ = "exposures"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    run_id: Mapped[int]
    person: Mapped[str | None]
    """None for the operator, who can read the terminal and the files on disk."""
    what: Mapped[str]
    created_at: Mapped[CreatedAt]


class Sighting(Base):
    """The first exposure that showed this person this item's verdict."""

    __tablename__ = "sightings"

    person: Mapped[str] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(primary_key=True)
    exposure_id: Mapped[int] = mapped_column(
        ForeignKey("exposures.id", ondelete="CASCADE"), index=True
    )
