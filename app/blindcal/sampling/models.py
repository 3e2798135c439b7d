from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id


class Sample(Base):
    """The items that people label. Runs with the same items and design share it."""

    __tablename__ = "samples"
    __table_args__ = (UniqueConstraint("study_id", "family", "size"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    family: Mapped[str]
    """A hash of the items and of the design, but for its size."""
    size: Mapped[int]
    grown_from: Mapped[int | None]
    """The smaller sample that this one tops up, and so contains."""
    after_results: Mapped[bool] = mapped_column(default=False)
    """Whether judge output had been shown by the time of that top-up."""
    strategy: Mapped[str]
    strata: Mapped[dict[str, list[int]]] = mapped_column(JSON, deferred=True)
    """The frame: the ids of all the items in each stratum."""
    stratified_on: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))
    """The fingerprint and scheme name of the verdicts that form the strata, if verdicts do."""
    created_at: Mapped[CreatedAt]


class SampledItem(Base):
    __tablename__ = "sampled_items"

    sample_id: Mapped[int] = mapped_column(
        ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True
    )
    item_id: Mapped[int] = mapped_column(primary_key=True)
    stratum: Mapped[str]
    weight: Mapped[float]
    """How many items this one stands for: one over its chance of being drawn."""
