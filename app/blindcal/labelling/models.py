from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    ForeignKey,
    Index,
    UniqueConstraint,
    false,
    true,
)
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.items.formats import Formats


class Scope(NamedTuple):
    """Which labels count: those made here or in one import, under these wordings."""

    scheme_ids: list[int]
    import_id: int | None = None
    carried: Sequence[list[int]] = ()
    """Pairs of an earlier wording and the present one that its labels count for."""

    @property
    def counts_for(self) -> dict[int, int]:
        return {each: each for each in self.scheme_ids} | {
            pair[0]: pair[1] for pair in self.carried
        }

    def is_like(self, other: "Scope") -> bool:
        """Equal, whichever kind of sequence holds `carried`."""
        return self[:2] == other[:2] and [*self.carried] == [*other.carried]


class LabelImport(Base):
    """One set of labels made elsewhere. A corrected file is another set, so none go stale."""

    __tablename__ = "label_imports"
    __table_args__ = (UniqueConstraint("study_id", "rows_hash"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    rows_hash: Mapped[str]
    unblinded: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON, deferred=True)
    """Those made beside a verdict. They are kept apart, so that no query can count them."""


class Label(Base):
    """One answer, never changed. Without a value it is an undo or a skip.

    `answered_at` is in milliseconds on the server's clock, stamped by the page. The highest
    counts, so an older save that arrives late loses, and a retry meets the unique key.
    Imported labels have none.
    """

    __tablename__ = "labels"
    __table_args__ = (UniqueConstraint("item_id", "rater", "scheme_id", "answered_at"),)

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"))
    scheme_id: Mapped[int] = mapped_column(ForeignKey("schemes.id", ondelete="CASCADE"), index=True)
    rater: Mapped[str]
    value: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    skipped: Mapped[bool] = mapped_column(default=False)
    note: Mapped[str] = mapped_column(default="")
    seconds: Mapped[float | None]
    answered_at: Mapped[int | None] = mapped_column(BigInteger)
    import_id: Mapped[int | None] = mapped_column(
        ForeignKey("label_imports.id", ondelete="CASCADE")
    )
    created_at: Mapped[CreatedAt]


class Adjudication(Base):
    """The adjudicated label of a disputed item. The newest counts, and no label is changed."""

    __tablename__ = "adjudications"

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"), index=True)
    scheme_id: Mapped[int] = mapped_column(ForeignKey("schemes.id", ondelete="CASCADE"), index=True)
    adjudicator: Mapped[str]
    value: Mapped[Any] = mapped_column(JSON)
    import_id: Mapped[int | None] = mapped_column(
        ForeignKey("label_imports.id", ondelete="CASCADE")
    )
    is_of_doubt: Mapped[bool] = mapped_column(server_default=false())
    """The item had been sent to adjudication by someone who doubted its label."""
    is_blind: Mapped[bool] = mapped_column(server_default=true())
    """False if the adjudicator had seen a verdict on the item. Only final labels then use it."""
    created_at: Mapped[CreatedAt]


class Doubt(Base):
    """A human label that an admin has sent to adjudication. It names no judge and no verdict."""

    __tablename__ = "doubts"

    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True
    )
    scheme_id: Mapped[int] = mapped_column(
        ForeignKey("schemes.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class Queue(Base):
    """What people are asked about a sample. Every run that asks the same shares it."""

    __tablename__ = "queues"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column("ticket")
    """The newest run that needs it: where an admin's links lead, and exposures are filed."""
    is_open: Mapped[bool]
    scheme_ids: Mapped[list[int]] = mapped_column(JSON)
    import_id: Mapped[int | None] = mapped_column(
        ForeignKey("label_imports.id", ondelete="CASCADE")
    )
    carried: Mapped[list[list[int]]] = mapped_column(JSON)
    formats: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """Those of the newest run that needs it."""
    # Running totals, so that no request counts the assignments.
    size: Mapped[int]
    unfilled: Mapped[int]

    @property
    def scope(self) -> Scope:
        return Scope(self.scheme_ids, self.import_id, self.carried)

    @property
    def part_formats(self) -> Formats:
        return Formats.model_construct(**self.formats or {})  # checked before it was stored


class AssignmentState(StrEnum):
    FREE = "free"
    HELD = "held"
    DONE = "done"
    SKIPPED = "skipped"


class Assignment(Base):
    """One wanted label on an item. `turn` orders the assignments of one person."""

    __tablename__ = "seats"
    __table_args__ = (
        UniqueConstraint("item_id", "queue_id", "rater"),
        Index(None, "queue_id", "state", "position"),
        Index(None, "queue_id", "rater", "state", "turn"),
    )

    id: Mapped[Id]
    queue_id: Mapped[int] = mapped_column(ForeignKey("queues.id", ondelete="CASCADE"))
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"))
    position: Mapped[int] = mapped_column(BigInteger)
    wanted: Mapped[int]
    """How many labels its item wants."""
    state: Mapped[str]
    rater: Mapped[str | None]
    turn: Mapped[int | None]
    lease_ends: Mapped[datetime | None]
    counts: Mapped[bool] = mapped_column(server_default=true())
    """False if its rater is not blind on the item. It then takes nobody else's place."""

    @classmethod
    def wants_a_label(cls) -> ColumnElement[bool]:
        return cls.state.in_([AssignmentState.FREE, AssignmentState.HELD]) & cls.counts
