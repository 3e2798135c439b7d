"""Names, passwords and who belongs to which study."""

import secrets
import unicodedata
from collections.abc import Iterable
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from app.accounts.models import Membership, User
from app.db.base import insert_new
from app.errors import InputError

MAX_NAME_LENGTH = 80
MIN_PASSWORD_LENGTH = 8


def clean_name(given: str) -> str:
    name = _tidy(given)
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"Give a name of 1 to {MAX_NAME_LENGTH} visible characters.")
    return name


def find_user(session: Session, name: str) -> User | None:
    """Whatever the letter case, which SQLite can only ignore in ASCII."""
    wanted = _tidy(name).casefold()
    users = session.scalars(select(User)).all()
    return next((user for user in users if user.name.casefold() == wanted), None)


def hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    return generate_password_hash(password)


def authenticate(session: Session, name: str, password: str) -> User | None:
    user = find_user(session, name)
    # An unknown name costs as much as a wrong password, so timing does not say who exists.
    stored = user.password_hash if user and user.password_hash else _decoy_hash()
    return user if check_password_hash(stored, password) else None


def add_to_studies(session: Session, user: User, study_ids: Iterable[int]) -> None:
    rows = [{"user_id": user.id, "study_id": study_id} for study_id in study_ids]
    insert_new(session, Membership, rows)


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
