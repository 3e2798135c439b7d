from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from blindcal.db.base import Base, CreatedAt
from blindcal.db.ids import lasting_id
from blindcal.messages import in_words

if TYPE_CHECKING:
    from blindcal.report.document import AllDisagreements, ReportDocument


class StoredReport(Base):
    """A report as it was built. Building again adds another."""

    __tablename__ = "reports"

    id: Mapped[int] = lasting_id("reports")
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column(index=True)
    interim: Mapped[bool]
    stored_document: Mapped[dict[str, Any]] = mapped_column("document", deferred=True)
    html: Mapped[str] = mapped_column(deferred=True)
    stored_disagreements: Mapped[dict[str, Any]] = mapped_column("disagreements", deferred=True)
    created_at: Mapped[CreatedAt]

    def to_json(self) -> dict[str, Any]:
        """`report.json` as it was built, whichever release built it."""
        return {key: in_words(value) for key, value in self.stored_document.items()}

    # The findings' modules load SciPy, which is slow, and most requests read no report.
    @cached_property
    def document(self) -> "ReportDocument":
        from blindcal.report.document import ReportDocument

        return ReportDocument.model_validate(self.stored_document)

    @cached_property
    def disagreements(self) -> "AllDisagreements":
        """All of them, by question. The document holds only the most telling."""
        from blindcal.report.document import ALL_DISAGREEMENTS

        return ALL_DISAGREEMENTS.validate_python(self.stored_disagreements)


def latest_report(session: Session, run_id: int) -> StoredReport | None:
    return session.scalar(
        select(StoredReport).filter_by(run_id=run_id).order_by(StoredReport.id.desc()).limit(1)
    )
