from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE
from blindcal.items.images import REFERENCE
from blindcal.items.parts import parts_of


class PracticeItem(Base):
    """It has a copy of its content, so that no label or verdict can be filed under it."""

    __tablename__ = "practice_items"
    __table_args__ = (UniqueConstraint("study_id", "identity"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    identity: Mapped[str]
    stored_content: Mapped[dict[str, Any]]
    item_key: Mapped[str | None] = mapped_column(deferred=True)
    """Its id in the study's data, if it was taken from there. Labelling may not read it."""
    answers: Mapped[dict[str, Any]]
    """The admin's, by the id of the wording that each one answers."""
    explanation: Mapped[str]
    config_entry: Mapped[str | None]
    """The hash of the config's entry that last set it."""
    is_removed: Mapped[bool] = mapped_column(default=False)
    """The row stays, as people may remember its answer."""

    @property
    def content(self) -> Content:
        return Content.from_json(self.stored_content)

    @property
    def excerpt(self) -> str:
        """Of a chat it is the user's turns, as many chats begin with the same system text."""
        part = parts_of(self.content, BY_SHAPE).text
        asked = " ".join(turn.text for turn in part.turns if turn.role == "user")
        return " ".join(REFERENCE.sub("", asked or part.source).split())

    def answer_to(self, scheme_id: int) -> Any:
        return self.answers.get(str(scheme_id))


class PracticeAnswer(Base):
    """A person's first answer, given before they saw the admin's. It is never a label."""

    __tablename__ = "practice_answers"
    __table_args__ = (UniqueConstraint("practice_item_id", "rater", "scheme_id"),)

    id: Mapped[Id]
    practice_item_id: Mapped[int] = mapped_column(
        ForeignKey("practice_items.id", ondelete="CASCADE")
    )
    scheme_id: Mapped[int] = mapped_column(ForeignKey("schemes.id", ondelete="CASCADE"), index=True)
    rater: Mapped[str]
    value: Mapped[Any] = mapped_column(JSON)
    created_at: Mapped[CreatedAt]
