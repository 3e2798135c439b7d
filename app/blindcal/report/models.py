from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id


class StoredReport(Base):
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
