import secrets
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from blindcal.db.base import Base, CreatedAt, Id, now


class Role(StrEnum):
    ADMIN = "admin"
    ANNOTATOR = "annotator"
    RESEARCHER = "researcher"


class LinkStatus(StrEnum):
    OPEN = "open"
    REVOKED = "revoked"
    USED_UP = "used_up"
    EXPIRED = "expired"


class User(Base):
    """A person. The name never changes, because labels and exposures are filed under it."""

    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    password_hash: Mapped[str | None]
    session_token: Mapped[str] = mapped_column(unique=True, default=secrets.token_hex)
    sign_ins: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """When each open session began, by its id. One query reads it with the user."""
    is_active: Mapped[bool] = mapped_column(default=True)
    language: Mapped[str | None]
    """None until they choose one. Their browser's is used meanwhile."""
    created_at: Mapped[CreatedAt]

    # What Flask-Login asks of a user.
    is_authenticated = True
    is_anonymous = False

    def get_id(self) -> str:
        return self.session_token


class Invitation(Base):
    """A single-use link. The one without a user creates the first admin."""

    __tablename__ = "invitations"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class Membership(Base):
    """Lets an annotator or a researcher into a study. Admins need none."""

    __tablename__ = "memberships"

    user_id: Mapped[int] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True
    )
    study_id: Mapped[int] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )
    adjudicates: Mapped[bool] = mapped_column(default=False)


class Attempt(Base):
    """A recent try at signing in that has not succeeded."""

    __tablename__ = "attempts"

    id: Mapped[Id]
    name_hash: Mapped[str] = mapped_column(index=True)
    """Hashed, as people type passwords into the wrong field."""
    address: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[CreatedAt]


class Token(Base):
    """Lets a script act as one person, for as long as they have the role that it was made for."""

    __tablename__ = "tokens"

    id: Mapped[Id]
    token_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    role: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    prefix: Mapped[str | None]
    """None for a token from release 0.1, until its next use."""
    last_used_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]


class GroupLink(Base):
    """One link through which several people join a study as annotators."""

    __tablename__ = "group_links"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    max_uses: Mapped[int]
    expires_at: Mapped[datetime]
    is_revoked: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]

    uses: Mapped[list["GroupLinkUse"]] = relationship(lazy="selectin", order_by="GroupLinkUse.id")

    @property
    def status(self) -> LinkStatus:
        if self.is_revoked:
            return LinkStatus.REVOKED
        if len(self.uses) >= self.max_uses:
            return LinkStatus.USED_UP
        return LinkStatus.EXPIRED if self.expires_at <= now() else LinkStatus.OPEN


class GroupLinkUse(Base):
    __tablename__ = "group_link_uses"
    __table_args__ = (UniqueConstraint("link_id", "user_id"),)

    id: Mapped[Id]
    link_id: Mapped[int] = mapped_column(ForeignKey("group_links.id", ondelete="CASCADE"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)
