"""A study's practice round under one wording of its questions, and how people did in it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.db.base import insert_new
from blindcal.errors import InputError, reason_of
from blindcal.items.content import Content
from blindcal.labelling.models import Label
from blindcal.labelling.practice.models import PracticeAnswer, PracticeItem
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.studies.models import SchemeVersion

UNANSWERED = message("practice_unanswered", "The question “{question}” has no answer.")
UNREADABLE = message(
    "practice_answer_refused", "The answer to “{question}” is not valid: {reason}."
)


class ComparedAnswer(NamedTuple):
    """A person's answer to one question, and the admin's."""

    scheme_id: int
    scheme: Scheme
    given: Any
    wanted: Any

    @property
    def credit(self) -> float:
        return self.scheme.credit(self.given, self.wanted)


Answered = dict[int, list[ComparedAnswer]]
"""By the id of each practice item that a person has finished."""


class PracticeResult(NamedTuple):
    items: int
    answers: int
    matching: int
    partly_matching: int

    @classmethod
    def of(cls, answered: Answered) -> "PracticeResult":
        credits = [each.credit for compared in answered.values() for each in compared]
        return cls(len(answered), len(credits), credits.count(1), sum(0 < c < 1 for c in credits))


@dataclass(frozen=True)
class PracticeRound:
    session: Session
    study_id: int
    schemes: Mapping[int, Scheme]

    @cached_property
    def listed(self) -> list[PracticeItem]:
        kept = select(PracticeItem).filter_by(study_id=self.study_id, is_removed=False)
        return list(self.session.scalars(kept.order_by(PracticeItem.id)))

    @cached_property
    def items(self) -> list[PracticeItem]:
        """Those that annotators get. After a rewording, an item waits for the admin's answer."""
        return [
            item
            for item in self.listed
            if all(item.answer_to(scheme_id) is not None for scheme_id in self.schemes)
        ]

    def answered_by(self, rater: str) -> Answered:
        return self._answered(rater=rater).get(rater, {})

    def next_for(self, rater: str) -> PracticeItem | None:
        answered = self.answered_by(rater)
        return next((item for item in self.items if item.id not in answered), None)

    def comes_first_for(self, user: User) -> bool:
        """Nobody who has begun to label is interrupted."""
        return (
            user.role == Role.ANNOTATOR
            and self.next_for(user.name) is not None
            and not _has_begun_labelling(self.session, self.study_id, user.name)
        )

    def results(self) -> dict[str, PracticeResult]:
        """Of those who have finished an item."""
        return {rater: PracticeResult.of(own) for rater, own in self._answered().items()}

    def save(self, item: PracticeItem, rater: str, given: Mapping[int, Any]) -> None:
        """The first answer stays, as the admin's is shown after it."""
        own = {"practice_item_id": item.id, "rater": rater}
        rows = [
            own | {"scheme_id": at, "value": checked_answer(scheme, given.get(at), item.content)}
            for at, scheme in self.schemes.items()
        ]
        insert_new(self.session, PracticeAnswer, rows)

    def _answered(self, **whose: str) -> dict[str, Answered]:
        if not self.items:
            return {}
        asked = select(PracticeAnswer).where(PracticeAnswer.scheme_id.in_(self.schemes))
        said: dict[tuple[str, int], dict[int, Any]] = defaultdict(dict)
        for answer in self.session.scalars(asked.filter_by(**whose)):
            said[answer.rater, answer.practice_item_id][answer.scheme_id] = answer.value
        items = {item.id: item for item in self.items}
        found: dict[str, Answered] = defaultdict(dict)
        for (rater, item_id), values in sorted(said.items()):
            if item_id in items and len(values) == len(self.schemes):
                found[rater][item_id] = [
                    ComparedAnswer(at, scheme, values[at], items[item_id].answer_to(at))
                    for at, scheme in self.schemes.items()
                ]
        return found


def checked_answer(scheme: Scheme, given: Any, content: Content) -> Any:
    if given is None:
        raise InputError(UNANSWERED(question=scheme.name))
    try:
        return scheme.parse_answer(given, content)
    except ValueError as error:
        raise InputError(UNREADABLE(question=scheme.name, reason=reason_of(error))) from None


def _has_begun_labelling(session: Session, study_id: int, rater: str) -> bool:
    wordings = select(SchemeVersion.id).filter_by(study_id=study_id)
    own = exists().where(Label.scheme_id.in_(wordings), Label.rater == rater)
    return bool(session.scalar(select(own.where(Label.import_id.is_(None)))))


def who_practised(session: Session, study_id: int) -> set[str]:
    """Under any wording, and on any item, even one that was removed since."""
    raters = select(PracticeAnswer.rater).join(PracticeItem).filter_by(study_id=study_id)
    return set(session.scalars(raters.distinct()))
