"""One link for a group. Each person who uses it becomes an annotator of its study."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.membership import may_enter
from blindcal.accounts.models import GroupLink, GroupLinkUse, LinkStatus, Role, User
from blindcal.accounts.people import add_to_studies, clean_name, find_user, folded, lock_names
from blindcal.accounts.throttling import forgive_attempts
from blindcal.db.base import ROW_LOCK, now
from blindcal.digest import digest
from blindcal.errors import BlindcalError, InputError
from blindcal.messages import message
from blindcal.strict import StrictModel

MOST_USES = 1000
MOST_DAYS = 90

UNKNOWN = message(
    "group_link_unknown",
    "This link leads to no study. The study may have been deleted, or a part of the link may be "
    "missing. Check that you copied all of it, or ask the person who sent it for a new link.",
)
WHY_CLOSED = {
    LinkStatus.REVOKED: message(
        "group_link_revoked",
        "An admin has revoked this link. If you have already joined, sign in. If not, ask the "
        "person who sent it for a new link.",
    ),
    LinkStatus.USED_UP: message(
        "group_link_used_up",
        "As many people have joined as this link allows. If you are one of them, sign in. If not, "
        "ask the person who sent it for a new link.",
    ),
    LinkStatus.EXPIRED: message(
        "group_link_expired",
        "This link has expired. If you have already joined, sign in. If not, ask the person who "
        "sent it for a new link.",
    ),
}
NAME_TAKEN = message(
    "group_link_name_taken",
    "The name “{name}” is taken. Choose another name. If the account is yours, sign in instead.",
)
NOT_AN_ANNOTATOR = message(
    "group_link_for_annotators",
    "This link is for annotators, and you are signed in as a researcher. Ask an admin to add you "
    "to the study.",
)
USED_BEFORE = message(
    "group_link_used_before",
    "You have used this link before, and an admin has since removed you from the study. Ask an "
    "admin to add you again.",
)


class LinkClosedError(BlindcalError):
    """Nobody can join through this link."""


class LinkTerms(StrictModel):
    max_uses: int = Field(10, ge=1, le=MOST_USES, description="How many people can join.")
    days: int = Field(7, ge=1, le=MOST_DAYS, description="How many days the link works.")


def create_link(session: Session, study_id: int, terms: LinkTerms) -> tuple[GroupLink, str]:
    """The link and its token, which is not stored."""
    token = secrets.token_urlsafe(24)
    link = GroupLink(
        study_id=study_id,
        token_hash=digest(token),
        max_uses=terms.max_uses,
        expires_at=now() + timedelta(days=terms.days),
        uses=[],
    )
    session.add(link)
    session.flush()
    return link, token


def address(base_url: str, token: str) -> str:
    return f"{base_url}/join/group/{token}"


def links_of(session: Session, study_id: int) -> list[GroupLink]:
    """The newest first."""
    links = select(GroupLink).filter_by(study_id=study_id).order_by(GroupLink.id.desc())
    return list(session.scalars(links))


def revoke_link(session: Session, study_id: int, link_id: int) -> GroupLink | None:
    """Those who have joined stay."""
    link = next((each for each in links_of(session, study_id) if each.id == link_id), None)
    if link:
        link.is_revoked = True
    return link


def find_link(session: Session, token: str, *, lock: bool = False) -> GroupLink:
    """Looking uses nothing."""
    query = select(GroupLink).filter_by(token_hash=digest(token))
    link = session.scalar(query.with_for_update(**ROW_LOCK) if lock else query)
    if link is None:
        raise LinkClosedError(UNKNOWN)
    return link


def require_open(link: GroupLink) -> None:
    if reason := WHY_CLOSED.get(link.status):
        raise LinkClosedError(reason)


def join_as_new(
    session: Session, token: str, name: str, password_hash: str, raters: Iterable[str]
) -> User:
    """Labels are filed under a name, so a newcomer cannot take that of any of the `raters`."""
    link = find_link(session, token, lock=True)
    require_open(link)
    name = clean_name(name)
    lock_names(session)
    if find_user(session, name) or folded(name) in map(folded, raters):
        raise InputError(NAME_TAKEN(name=name))
    user = User(name=name, role=Role.ANNOTATOR, password_hash=password_hash)
    session.add(user)
    session.flush()
    forgive_attempts(session, name)
    _use(session, link, user)
    return user


def join_with_account(session: Session, token: str, user: User) -> None:
    """It costs no use if they can enter the study already."""
    link = find_link(session, token, lock=True)
    if not may_enter(session, user, link.study_id):
        require_open(link)
        require_eligible(link, user)
        _use(session, link, user)


def require_eligible(link: GroupLink, user: User) -> None:
    """A researcher who joined could read the study's reports."""
    if user.role != Role.ANNOTATOR:
        raise InputError(NOT_AN_ANNOTATOR)
    if any(use.user_id == user.id for use in link.uses):
        raise InputError(USED_BEFORE)


def _use(session: Session, link: GroupLink, user: User) -> None:
    session.add(GroupLinkUse(link_id=link.id, user_id=user.id))
    add_to_studies(session, user, [link.study_id])
