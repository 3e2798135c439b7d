"""Names, passwords and who belongs to which study."""

import secrets
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from blindcal.accounts.models import Invitation, Membership, Role, User
from blindcal.db.base import insert_new
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.text import half_width

MAX_NAME_LENGTH = 80
MIN_PASSWORD_LENGTH = 8
NAMES_LOCK = 0x6E616D65


def clean_name(given: str) -> str:
    name = _tidy(given)
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(
            message(
                "person_name_invalid",
                "Give a name of 1 to {most} visible characters.",
                most=MAX_NAME_LENGTH,
            )
        )
    return name


def folded(name: str) -> str:
    return half_width(_tidy(name)).casefold()


def find_user(session: Session, name: str) -> User | None:
    """Whatever the letter case and width, which SQL cannot ignore."""
    alike = [user for user in session.scalars(select(User)) if folded(user.name) == folded(name)]
    # Older accounts may differ only in width.
    same = (user for user in alike if _tidy(user.name).casefold() == _tidy(name).casefold())
    return next(same, alike[0] if alike else None)


def lock_names(session: Session) -> None:
    """Until the commit, as no constraint keeps out a name that differs only in letter case."""
    if session.connection().dialect.name == "postgresql":  # SQLite has one writer anyway
        session.execute(select(func.pg_advisory_xact_lock(NAMES_LOCK)))


def hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(
            message(
                "password_too_short",
                "Choose a password of at least {least} characters.",
                least=MIN_PASSWORD_LENGTH,
            )
        )
    return generate_password_hash(password)


def authenticate(session: Session, name: str, password: str) -> User | None:
    """The person whose password this is, even if they are deactivated."""
    user = find_user(session, name)
    # An unknown name costs as much as a wrong password, so timing does not say who exists.
    stored = user.password_hash if user and user.password_hash else _decoy_hash()
    return user if check_password_hash(stored, password) else None


def set_password(session: Session, user: User, password_hash: str) -> None:
    user.password_hash = password_hash
    _shut_out(session, user)


def set_role(session: Session, user: User, role: Role) -> None:
    if role != Role.ADMIN:
        _keep_an_admin(session, user)
    user.role = role


def set_active(session: Session, user: User, is_active: bool) -> None:
    """Their labels stay, whichever it is."""
    if not is_active:
        _keep_an_admin(session, user)
        _shut_out(session, user)
    user.is_active = is_active


def set_studies(
    session: Session, user: User, labels_in: Collection[int], adjudicates_in: Collection[int]
) -> None:
    session.execute(delete(Membership).filter_by(user_id=user.id))
    session.add_all(
        Membership(user_id=user.id, study_id=study_id, adjudicates=study_id in adjudicates_in)
        for study_id in {*labels_in, *adjudicates_in}
    )


def replace_studies(session: Session, user: User, study_ids: Collection[int]) -> None:
    """Where they stay, they go on adjudicating."""
    own = delete(Membership).filter_by(user_id=user.id)
    session.execute(own.where(Membership.study_id.not_in(study_ids)))
    add_to_studies(session, user, study_ids)


def admins() -> Select[User]:
    """Those who can sign in."""
    able = select(User).where(User.is_active, User.password_hash.is_not(None))
    return able.filter_by(role=Role.ADMIN)


def add_to_studies(session: Session, user: User, study_ids: Iterable[int]) -> None:
    rows = [{"user_id": user.id, "study_id": study_id} for study_id in study_ids]
    insert_new(session, Membership, rows)


def _keep_an_admin(session: Session, leaving: User) -> None:
    if session.scalars(admins().with_for_update()).all() == [leaving]:
        raise InputError(
            message(
                "only_admin",
                "{name} is the only admin. Make someone else an admin first.",
                name=leaving.name,
            )
        )


def _shut_out(session: Session, user: User) -> None:
    """Ends their sessions, and any link that they were sent."""
    user.session_token, user.sign_ins = secrets.token_hex(), {}
    session.execute(delete(Invitation).filter_by(user_id=user.id))


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
