"""API tokens. Only their hashes are stored."""

import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, Token, User
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.messages import message


def issue_token(session: Session, user: User) -> str:
    if user.role == Role.ANNOTATOR:
        raise InputError(
            message("no_token_for_annotators", "The API is for admins and researchers.")
        )
    token = f"blindcal_{secrets.token_urlsafe(32)}"
    session.add(Token(token_hash=digest(token), user_id=user.id, role=user.role))
    return token


def owner_of(session: Session, token: str) -> User | None:
    valid = select(User).join(Token).where(Token.role == User.role, User.is_active)
    return session.scalar(valid.where(Token.token_hash == digest(token)))
