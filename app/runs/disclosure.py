"""Showing judge output to a person: ask first where it could unblind them, then record it."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.accounts.models import Role, User
from app.labelling.queue import open_ticket
from app.report.exposure import record_exposure, was_shown
from app.runs.models import Run
from app.studies.storage import item_ids_by_key


@dataclass(frozen=True)
class Disclosure:
    run: Run
    user: User
    what: str
    shows_every_verdict: bool = False

    def needs_consent(self, session: Session) -> bool:
        if self.user.role == Role.RESEARCHER:  # who never labels
            return False
        if was_shown(session, self.run.id, self.user.name, self.what):
            return False
        return self.shows_every_verdict or open_ticket(session, self.run.study_id) is not None

    def record(self, session: Session) -> None:
        run = self.run
        items = item_ids_by_key(session, run.dataset_id) if self.shows_every_verdict else {}
        record_exposure(
            session,
            study_id=run.study_id,
            run_id=run.id,
            person=self.user.name,
            what=self.what,
            item_ids=items.values(),
        )
