"""The names that labels are filed under. An imported rater has a name and no account."""

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from blindcal.labelling.models import Adjudication, Label, LabelImport


def rater_names(session: Session) -> set[str]:
    """In every study."""
    names = set(session.scalars(union(select(Label.rater), select(Adjudication.adjudicator))))
    for unblinded in session.scalars(select(LabelImport.unblinded)):
        names.update(label["rater"] for label in unblinded or ())
    return names
