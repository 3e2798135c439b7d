"""Questions whose wording has changed since people labelled them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.labelling.labels import current_labels
from blindcal.labelling.models import Scope
from blindcal.messages import message
from blindcal.schemes.base import Scheme


class Questionnaire(Protocol):
    """What a run asked of people."""

    @property
    def schemes(self) -> Mapping[int, Scheme]: ...

    @property
    def scope(self) -> Scope: ...


@dataclass(frozen=True)
class Rewording:
    name: str
    earlier_ids: list[int]
    """The last other wording, and those that had been carried over to it."""
    labels: int
    can_carry: bool
    """Whether every earlier answer is still a possible one."""


def rewordings(
    session: Session, schemes: Iterable[Scheme], newest_first: Sequence[Questionnaire]
) -> list[Rewording]:
    found = (_rewording(session, scheme, newest_first) for scheme in schemes)
    return [each for each in found if each]


def carried_over(
    session: Session, schemes: Mapping[int, Scheme], newest_first: Sequence[Questionnaire]
) -> list[list[int]]:
    """Pairs of an earlier wording and the present one."""
    own = {scheme.name: scheme_id for scheme_id, scheme in schemes.items()}
    found = rewordings(session, schemes.values(), newest_first)
    if changed := [each.name for each in found if not each.can_carry]:
        raise InputError(
            message(
                "labels_cannot_carry_over",
                "Labels cannot carry over, because {question} no longer offers the same answers. "
                "Turn off {setting.human.carry_over}, or put the answers back.",
                question=changed[0],
            )
        )
    pairs = ([old, own[each.name]] for each in found for old in each.earlier_ids)
    return [[old, new] for old, new in pairs if old != new]


def _rewording(
    session: Session, scheme: Scheme, newest_first: Sequence[Questionnaire]
) -> Rewording | None:
    for asked in newest_first:
        for scheme_id, earlier in asked.schemes.items():
            if earlier.name == scheme.name and earlier.wording != scheme.wording:
                carried = [pair for pair in asked.scope.carried if pair[1] == scheme_id]
                scope = Scope([scheme_id], None, carried)
                if labels := current_labels(session, scope):
                    fits = scheme.offers_every_answer_of(earlier)
                    return Rewording(scheme.name, list(scope.counts_for), len(labels), fits)
    return None
