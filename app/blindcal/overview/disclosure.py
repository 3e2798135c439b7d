"""Showing judge output to a person: ask first where it could unblind them, then record it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.exposure.models import Sight
from blindcal.exposure.record import has_seen_all, record_exposure, seen_among, was_shown
from blindcal.labelling.queue import is_labelling_open, queued_items, still_open_to
from blindcal.messages import Message
from blindcal.overview.listing import with_runs
from blindcal.overview.runs import open_disputes
from blindcal.runs.models import Run
from blindcal.sampling.samples import in_sample
from blindcal.studies.models import DatasetItem


@dataclass
class Disclosure:
    run: Run
    user: User
    what: Message
    item_keys: Collection[str] | None = ()
    """The items whose verdicts it shows. None is all of them."""
    sight: Sight = Sight.VERDICT
    found_ids: set[int] | None = None
    """In place of `item_keys`, for a caller that has the items' ids."""

    def needs_consent(self, session: Session) -> bool:
        if self.user.role == Role.RESEARCHER:  # who never labels
            return False
        if self.at_stake(session) or self.adjudications_at_stake(session):
            return True
        if was_shown(session, self.run.id, self.user.name, self.what):
            return False
        if self.item_keys is None:
            known = {Sight.VERDICT, self.sight}
            return not has_seen_all(session, self._in_dataset, self.user.name, known)
        return (
            is_labelling_open(session, self.run.study_id)
            and with_runs(session, [self.run.study])[0].expects_labels
        )

    def at_stake(self, session: Session) -> int:
        """How many items this person could still label blind, and could not afterwards."""
        blind = still_open_to(session, self.run.study_id, self.user.name)
        return len(self._newly_shown(session, blind, tuple(Sight)))

    def adjudications_at_stake(self, session: Session) -> int:
        """How many items this person could still adjudicate, and could not afterwards."""
        if self.sight != Sight.VERDICT:
            return 0
        disputed = {each.item_id for each in open_disputes(session, self.run)}
        return len(self._newly_shown(session, disputed, [Sight.VERDICT]))

    def item_ids(self, session: Session) -> set[int] | Select[int]:
        """Looked up once, so a caller can do that before it takes the write lock."""
        if self.item_keys is None:
            return self._in_dataset
        if self.found_ids is None:
            self.found_ids = self._look_up(session, set(self.item_keys))
        return self.found_ids

    def record(self, session: Session) -> None:
        record_exposure(
            session,
            study_id=self.run.study_id,
            run_id=self.run.id,
            person=self.user.name,
            what=self.what,
            item_ids=self.item_ids(session),
            sight=self.sight,
        )

    @property
    def _in_dataset(self) -> Select[int]:
        return select(DatasetItem.item_id).where(DatasetItem.dataset_id == self.run.dataset_id)

    def _newly_shown(
        self, session: Session, among: set[int], sights: Collection[Sight]
    ) -> set[int]:
        """`among` holds only items of the study's queues."""
        if not among:
            return among
        queued, shown = queued_items(self.run.study_id), self.item_ids(session)
        if isinstance(shown, Select):
            shown = set(session.scalars(shown.where(DatasetItem.item_id.in_(queued))))
        return (among & shown) - seen_among(session, queued, self.user.name, sights)

    def _look_up(self, session: Session, keys: set[str]) -> set[int]:
        """The sample is searched first, as it may hold more keys than one query can name."""
        if not keys:
            return set()
        rows = self._in_dataset.add_columns(DatasetItem.key)
        sampled = in_sample(self.run.sample_id)
        found = session.execute(rows.where(DatasetItem.item_id.in_(sampled)))
        ids = {key: item_id for item_id, key in found}
        if others := keys - ids.keys():
            found = session.execute(rows.where(DatasetItem.key.in_(others)))
            ids |= {key: item_id for item_id, key in found}
        return {ids[key] for key in keys}
