from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.messages import Message


class Sight(StrEnum):
    VERDICT = "verdict"
    LABELS = "labels"


class Exposure(Base):
    """Someone was shown judge output, or others' labels."""

    __tablename__ = "exposures"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    run_id: Mapped[int]
    person: Mapped[str | None]
    """None for the operator, who can read the terminal and the files on disk."""
    what: Mapped[Message]
    sight: Mapped[str]
    created_at: Mapped[CreatedAt]


class Sighting(Base):
    """The first exposure that showed this person this item's verdict, or its labels."""

    __tablename__ = "sightings"

    person: Mapped[str] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(primary_key=True)
    sight: Mapped[str] = mapped_column(primary_key=True)
    exposure_id: Mapped[int] = mapped_column(
        ForeignKey("exposures.id", ondelete="CASCADE"), index=True
    )


class Trial(Base):
    """Someone tried a judge on a real item. Its study may not exist yet, so it counts in any."""

    __tablename__ = "trials"

    person: Mapped[str] = mapped_column(primary_key=True)
    item_identity: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[CreatedAt]
