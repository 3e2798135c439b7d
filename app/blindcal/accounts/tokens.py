"""API tokens. Only their hashes and their first few characters are stored."""

import secrets
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, Token, User
from blindcal.accounts.people import clean_name
from blindcal.db.base import now
from blindcal.db.database import Database
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.messages import message

PREFIX_LENGTH = len("blindcal_") + 4
USE_RECORDED_EVERY = timedelta(minutes=10)
"""So that a script's requests do not each wait for the database's write lock."""


def issue_token(session: Session, user: User, name: str = "") -> str:
    if user.role == Role.ANNOTATOR:
        raise InputError(
            message(
                "no_token_for_annotators",
                "An annotator cannot have an API token. Make one for an admin or a researcher.",
            )
        )
    token = f"blindcal_{secrets.token_urlsafe(32)}"
    session.add(
        Token(
            token_hash=digest(token),
            user_id=user.id,
            role=user.role,
            name=clean_name(name) if name.strip() else "",
            prefix=token[:PREFIX_LENGTH],
        )
    )
    return token


def use_token(database: Database, token: str) -> User | None:
    """Its owner, if it is valid."""
    valid = select(User, Token).join(Token).where(Token.role == User.role, User.is_active)
    with database.read() as session:
        found = session.execute(valid.where(Token.token_hash == digest(token))).first()
    if found is None:
        return None
    owner, stored = found
    if stored.last_used_at is None or stored.last_used_at < now() - USE_RECORDED_EVERY:
        use = {"last_used_at": now(), "prefix": token[:PREFIX_LENGTH]}
        # A full disk must not stop a script from reading.
        with suppress(OperationalError), database.write() as session:
            session.execute(update(Token).filter_by(id=stored.id).values(use))
    return owner
