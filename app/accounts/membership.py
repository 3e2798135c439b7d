"""Which studies a person may enter."""

from sqlalchemy import ColumnElement, SQLColumnExpression, select, true
from sqlalchemy.orm import Session

from app.accounts.models import Membership, Role, User


def open_to(user: User, study_id: SQLColumnExpression[int]) -> ColumnElement[bool]:
    """A filter that keeps the rows of this person's studies."""
    if user.role == Role.ADMIN:
        return true()
    return study_id.in_(select(Membership.study_id).filter_by(user_id=user.id))


def may_enter(session: Session, user: User, study_id: int) -> bool:
    return user.role == Role.ADMIN or session.get(Membership, (user.id, study_id)) is not None


def may_adjudicate(session: Session, user: User, study_id: int) -> bool:
    membership = session.get(Membership, (user.id, study_id))
    return user.role == Role.ADMIN or bool(membership and membership.adjudicates)
