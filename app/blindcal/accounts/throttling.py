"""Slows the guessing of passwords, without letting one stranger lock a person out."""

from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Attempt
from blindcal.accounts.people import folded
from blindcal.db.base import now
from blindcal.digest import digest

WINDOW = timedelta(minutes=15)
TRIES_AT_A_NAME_FROM_AN_ADDRESS = 5
TRIES_AT_A_NAME_OR_FROM_AN_ADDRESS = 50


def admit_attempt(session: Session, name: str, address: str) -> bool:
    """Counts it before the password is checked, so that simultaneous guesses count too."""
    session.execute(delete(Attempt).where(Attempt.created_at < now() - WINDOW))
    name_hash = digest(folded(name))

    def tries(**same: str) -> int:
        return session.scalars(select(func.count(Attempt.id)).filter_by(**same)).one()

    if tries(name_hash=name_hash, address=address) >= TRIES_AT_A_NAME_FROM_AN_ADDRESS:
        return False
    if (
        max(tries(name_hash=name_hash), tries(address=address))
        >= TRIES_AT_A_NAME_OR_FROM_AN_ADDRESS
    ):
        return False
    session.add(Attempt(name_hash=name_hash, address=address))
    return True


def forgive_attempts(session: Session, name: str) -> None:
    session.execute(delete(Attempt).filter_by(name_hash=digest(folded(name))))
