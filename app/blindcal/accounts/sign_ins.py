"""The server's record of each signed-in browser. A cookie that is not in it opens nothing."""

import secrets
from datetime import timedelta

from sqlalchemy.orm import Session

from blindcal.accounts.models import User
from blindcal.db.base import ROW_LOCK, now

LIFETIME = timedelta(days=30)
UNNAMED = ""
"""Stands for all of a person's cookies from release 0.1, which carry no id."""


def begin(session: Session, user_id: int) -> str:
    """The id to put in the cookie."""
    user, sign_in = _locked(session, user_id), secrets.token_hex(8)
    live = {each: began for each, began in user.sign_ins.items() if is_live(user, each)}
    user.sign_ins = live | {sign_in: now().timestamp()}
    return sign_in


def end(session: Session, user_id: int, sign_in: str) -> None:
    user = _locked(session, user_id)
    user.sign_ins = {each: began for each, began in user.sign_ins.items() if each != sign_in}


def is_live(user: User, sign_in: str) -> bool:
    began: float = user.sign_ins.get(sign_in, 0)
    return began > (now() - LIFETIME).timestamp()


def _locked(session: Session, user_id: int) -> User:
    return session.get_one(User, user_id, with_for_update=ROW_LOCK)
