"""A study's API keys. Each belongs to an address, whichever runs call it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.judges import AnyJudgeSettings, JudgeSettings
from blindcal.generation.controls import take_over_settings
from blindcal.generation.models import Job
from blindcal.judges.keyring import Keyring
from blindcal.judges.remote import RemoteSettings, usable_key
from blindcal.runs.models import Run

_JUDGES = TypeAdapter(list[AnyJudgeSettings])


@dataclass
class Address:
    url: str
    judges: set[str] = field(default_factory=set)
    has_key: bool = False


@dataclass(frozen=True)
class NewKey:
    address: str
    encrypted: str = field(repr=False)
    judge: str | None = None
    """None for every judge at the address."""

    def is_for(self, own: JudgeSettings) -> bool:
        is_named = self.judge in (None, own.name or own.default_name)
        return is_named and isinstance(own, RemoteSettings) and own.address == self.address

    def put_in(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A copy of stored settings, with this key."""
        calibration = settings.get("judge_calibration", {})
        changed: dict[str, Any] = {"models": self._put_in_each(calibration.get("models", []))}
        if optimizer := calibration.get("optimizer"):
            changed["optimizer"] = self._put_in_each([optimizer])[0]
        return settings | {"judge_calibration": calibration | changed}

    def _put_in_each(self, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            entry | {"api_key": self.encrypted} if self.is_for(own) else entry
            for entry, own in zip(entries, _JUDGES.validate_python(entries), strict=True)
        ]


def new_key(keyring: Keyring, address: str, typed: str) -> NewKey:
    """Raises ValueError for a key that could not be sent."""
    return NewKey(address, keyring.encrypt_for(address, usable_key(typed)))


def addresses_of(session: Session, study_id: int) -> list[Address]:
    """The newest run's addresses come first."""
    found: dict[str, Address] = {}
    for own in _remote_judges(session, study_id):
        address = found.setdefault(own.address, Address(own.address))
        address.judges.add(own.name or own.default_name)
        address.has_key |= bool(own.api_key)
    return list(found.values())


def set_key(session: Session, study_id: int, key: NewKey) -> None:
    """In every run and drift check, so that those which follow from them get it too."""
    for run in _runs(session, study_id):
        run.stored_settings = key.put_in(run.stored_settings)
    for job in session.scalars(select(Job).filter_by(study_id=study_id).order_by(Job.id)).all():
        judge = job.judge
        if judge.makes_calls and key.is_for(judge.live().settings):
            take_over_settings(session, job, judge.live().with_settings(api_key=key.encrypted))


def _runs(session: Session, study_id: int) -> list[Run]:
    return list(session.scalars(select(Run).filter_by(study_id=study_id).order_by(Run.id.desc())))


def _remote_judges(session: Session, study_id: int) -> Iterator[RemoteSettings]:
    for run in _runs(session, study_id):
        calibration = run.settings.judge_calibration
        for own in [*calibration.models, calibration.optimizer]:
            if isinstance(own, RemoteSettings):
                yield own
