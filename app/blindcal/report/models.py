import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from blindcal.db.base import Base, CreatedAt
from blindcal.db.ids import lasting_id
from blindcal.languages import ENGLISH
from blindcal.messages import in_words

if TYPE_CHECKING:
    from blindcal.analysis.agreement.disagreements import Disagreement
    from blindcal.report.document import ItemsByQuestion, ReportDocument


class StoredReport(Base):
    """A report as it was built. Building again adds another."""

    __tablename__ = "reports"

    id: Mapped[int] = lasting_id("reports")
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column(index=True)
    interim: Mapped[bool]
    stored_document: Mapped[dict[str, Any]] = mapped_column("document", deferred=True)
    html: Mapped[str] = mapped_column(deferred=True)
    stored_disagreements: Mapped[dict[str, Any]] = mapped_column(
        "disagreements", deferred=True, deferred_group="items", default=dict
    )
    """What the first release stored in place of the items."""
    stored_items: Mapped[dict[str, Any] | None] = mapped_column(
        "items", deferred=True, deferred_group="items"
    )
    created_at: Mapped[CreatedAt]

    def to_json(self) -> dict[str, Any]:
        """`report.json` as it was built, whichever release built it."""
        return {key: in_words(value) for key, value in self.stored_document.items()}

    # The findings' modules load NumPy, which is slow, and most requests read no report.
    @cached_property
    def document(self) -> "ReportDocument":
        from blindcal.report.document import ReportDocument

        return ReportDocument.model_validate(self.stored_document)

    @property
    def language_tag(self) -> str:
        """Of `html`. The document holds codes, and so has no language."""
        found = re.search(r'<html lang="([\w-]+)"', self.html)
        return found[1] if found else ENGLISH

    @property
    def has_every_item(self) -> bool:
        return self.stored_items is not None

    @cached_property
    def items(self) -> "ItemsByQuestion":
        from blindcal.analysis.agreement.disagreements import Disagreement, items_behind
        from blindcal.analysis.items import LabelledItem

        if self.stored_items is None:
            stored = self.stored_disagreements.items()
            return {name: items_behind(map(Disagreement.model_validate, s)) for name, s in stored}
        stored = self.stored_items.items()
        return {name: list(map(LabelledItem.model_validate, some)) for name, some in stored}

    @cached_property
    def disagreements(self) -> dict[str, list["Disagreement"]]:
        """All of them, by question. The document holds only the most telling."""
        from blindcal.analysis.agreement.disagreements import disagreements_in

        return {name: disagreements_in(items) for name, items in self.items.items()}


def latest_report(session: Session, run_id: int) -> StoredReport | None:
    return session.scalar(
        select(StoredReport).filter_by(run_id=run_id).order_by(StoredReport.id.desc()).limit(1)
    )
