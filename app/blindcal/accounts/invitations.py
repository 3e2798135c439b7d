"""Single-use links, which give one person an account or a new password."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Invitation, Role, User
from blindcal.accounts.people import (
    add_to_studies,
    admins,
    clean_name,
    find_user,
    lock_names,
    set_password,
)
from blindcal.accounts.throttling import forgive_attempts
from blindcal.db.base import get_or_create, now
from blindcal.errors import InputError
from blindcal.messages import message

LIFETIME = timedelta(days=7)


def invite(session: Session, name: str, role: Role | str, study_ids: Iterable[int]) -> str:
    """A token that lets this person choose a password. It replaces their earlier one."""
    user = user_in_role(session, name, Role(role))
    add_to_studies(session, user, study_ids)
    return _issue(session, user.id)


def first_admin_token(session: Session) -> str | None:
    """A token that creates the first admin, or None once an admin can sign in."""
    return None if has_admin(session) else _issue(session, None)


def link(base_url: str, token: str) -> str:
    return f"{base_url}/join/{token}"


def has_admin(session: Session) -> bool:
    return session.scalar(admins().limit(1)) is not None


def find_invitation(session: Session, token: str) -> Invitation | None:
    """The invitation, if it can still be used. Looking does not use it up."""
    invitation = session.get(Invitation, _hash(token))
    if invitation is None or invitation.expires_at <= now():
        return None
    return None if invitation.user_id is None and has_admin(session) else invitation


def people_with_links(session: Session) -> set[int | None]:
    """The ids of those whose link can still be used."""
    return set(session.scalars(select(Invitation.user_id).where(Invitation.expires_at > now())))


def accept(session: Session, token: str, name: str, password_hash: str) -> User | None:
    """Use the invitation up, or return None if it is gone. Only the first admin picks a name."""
    invitation = find_invitation(session, token)
    # Of several requests that race, only one deletes the row.
    claim = delete(Invitation).filter_by(token_hash=_hash(token)).returning(Invitation.token_hash)
    if invitation is None or session.scalar(claim) is None:
        return None
    if invitation.user_id is None:
        user = user_in_role(session, name, Role.ADMIN)
    else:
        user = session.get_one(User, invitation.user_id)
    set_password(session, user, password_hash)
    forgive_attempts(session, user.name)
    return user


def user_in_role(session: Session, name: str, role: Role) -> User:
    """The person of that name, who is added if need be."""
    name = clean_name(name)
    lock_names(session)
    user = find_user(session, name) or get_or_create(session, User, {"name": name}, role=role)[0]
    if not user.is_active:
        raise InputError(
            message(
                "person_deactivated",
                "{name} is deactivated. Reactivate them on the People page first.",
                name=user.name,
            )
        )
    if user.role != role:
        raise InputError(
            message(
                "person_has_other_role",
                "{name} already has the role {role}. "
                "Change it on the People page, or use another name.",
                name=user.name,
                role=user.role,
            )
        )
    return user


def _issue(session: Session, user_id: int | None) -> str:
    token = secrets.token_urlsafe(24)
    session.execute(delete(Invitation).filter_by(user_id=user_id))
    session.add(Invitation(token_hash=_hash(token), user_id=user_id, expires_at=now() + LIFETIME))
    return token


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
