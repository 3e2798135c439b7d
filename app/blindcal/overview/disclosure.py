"""Showing judge output to a person: ask first where it could unblind them, then record it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.exposure.models import Sight
from blindcal.exposure.record import first_sightings, record_exposure, verdicts_seen_by, was_shown
from blindcal.labelling.queue import is_labelling_open, still_open_to
from blindcal.messages import Message
from blindcal.overview.runs import open_disputes
from blindcal.runs.models import Run
from blindcal.studies.storage import item_ids_by_key


@dataclass(frozen=True)
class Disclosure:
    run: Run
    user: User
    what: Message
    item_keys: Collection[str] | None = ()
    """The items whose verdicts it shows. None is all of them."""
    sight: Sight = Sight.VERDICT

    def needs_consent(self, session: Session) -> bool:
        if self.user.role == Role.RESEARCHER:  # who never labels
            return False
        if self.at_stake(session) or self.adjudications_at_stake(session):
            return True
        if was_shown(session, self.run.id, self.user.name, self.what):
            return False
        return self.item_keys is None or is_labelling_open(session, self.run.study_id)

    def at_stake(self, session: Session) -> int:
        """How many items this person could still label blind, and could not afterwards."""
        study_id, name = self.run.study_id, self.user.name
        seen = {item for person, item in first_sightings(session, study_id) if person == name}
        blind = still_open_to(session, study_id, name) - seen
        return len(blind & self._item_ids(session)) if blind else 0

    def adjudications_at_stake(self, session: Session) -> int:
        """How many items this person could still adjudicate, and could not afterwards."""
        if self.sight != Sight.VERDICT:
            return 0
        disputed = {each.item_id for each in open_disputes(session, self.run)}
        disputed -= verdicts_seen_by(session, self.run.study_id, self.user.name)
        return len(disputed & self._item_ids(session)) if disputed else 0

    def record(self, session: Session) -> None:
        record_exposure(
            session,
            study_id=self.run.study_id,
            run_id=self.run.id,
            person=self.user.name,
            what=self.what,
            item_ids=self._item_ids(session),
            sight=self.sight,
        )

    def _item_ids(self, session: Session) -> set[int]:
        ids = item_ids_by_key(session, self.run.dataset_id)
        return {ids[key] for key in (ids if self.item_keys is None else self.item_keys)}
