"""Showing a judge's errors while its prompt is edited. One consent covers all its versions."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Select
from sqlalchemy.orm import Session

from blindcal.accounts.models import User
from blindcal.exposure import sights
from blindcal.exposure.record import seen_among, was_shown
from blindcal.overview.disclosure import Disclosure
from blindcal.runs.models import Run
from blindcal.sampling.samples import in_sample


@dataclass
class VersionDisclosure(Disclosure):
    versions: Collection[int] = ()
    """The ids of their runs."""
    is_repeat: bool = False
    """A page that is open is refreshing itself."""

    @classmethod
    def of(
        cls,
        run: Run,
        user: User,
        item_keys: Collection[str],
        versions: Collection[int],
        is_repeat: bool = False,
    ) -> Self:
        what = sights.COMPARISON if run.parent_id else sights.DISAGREEMENTS
        return cls(run, user, what, item_keys, versions=versions, is_repeat=is_repeat)

    def needs_consent(self, session: Session) -> bool:
        has_agreed = any(
            was_shown(session, run_id, self.user.name, what)
            for run_id in self.versions
            for what in (sights.DISAGREEMENTS, sights.COMPARISON)
        )
        if has_agreed:
            return bool(self.at_stake(session) or self.adjudications_at_stake(session))
        return super().needs_consent(session)

    def record(self, session: Session) -> None:
        if not (self.is_repeat and self._is_on_record(session)):
            super().record(session)

    def _is_on_record(self, session: Session) -> bool:
        shown = self.item_ids(session)
        sampled = in_sample(self.run.sample_id)
        return (
            not isinstance(shown, Select)
            and was_shown(session, self.run.id, self.user.name, self.what)
            and shown <= seen_among(session, sampled, self.user.name, [self.sight])
        )
