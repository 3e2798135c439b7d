"""The holdout's tables. Only `sampling.holdout` may import them."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id


class HeldOutItem(Base):
    """An item of the study's test set. Once retired it is open, and is never held out again."""

    __tablename__ = "sealed_items"

    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True
    )
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    is_retired: Mapped[bool] = mapped_column(default=False)


class Opening(Base):
    """One look at the held-out test set, for one version of one judge."""

    __tablename__ = "openings"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    fingerprint: Mapped[str]
    actor: Mapped[str]
    results: Mapped[dict[str, Any]]
    """By the wording of each question."""
    is_retired: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]
