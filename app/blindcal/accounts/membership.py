"""Which studies a person may enter."""

from sqlalchemy import ColumnElement, SQLColumnExpression, bindparam, select, true
from sqlalchemy.orm import Session

from blindcal.accounts.models import Membership, Role, User
from blindcal.db.prepared import Prepared

_MEMBER = Prepared(
    select(Membership.adjudicates).filter_by(user_id=bindparam("user"), study_id=bindparam("study"))
)


def open_to(user: User, study_id: SQLColumnExpression[int]) -> ColumnElement[bool]:
    """A filter that keeps the rows of this person's studies."""
    if user.role == Role.ADMIN:
        return true()
    return study_id.in_(select(Membership.study_id).filter_by(user_id=user.id))


def may_enter(session: Session, user: User, study_id: int) -> bool:
    return user.role == Role.ADMIN or _adjudicates(session, user, study_id) is not None


def may_adjudicate(session: Session, user: User, study_id: int) -> bool:
    return user.role == Role.ADMIN or bool(_adjudicates(session, user, study_id))


def member_names(session: Session, study_id: int) -> list[str]:
    """Those who can enter it besides the admins."""
    members = select(User.name).join(Membership).where(Membership.study_id == study_id)
    return list(session.scalars(members.where(User.role != Role.ADMIN).order_by(User.name)))


def _adjudicates(session: Session, user: User, study_id: int) -> bool | None:
    """None for someone who is no member."""
    adjudicates: bool | None = _MEMBER.scalar(session, user=user.id, study=study_id)
    return adjudicates
