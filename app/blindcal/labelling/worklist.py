"""The disputes that one person may adjudicate, and the storing of their decisions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flask import current_app
from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.digest import digest
from blindcal.errors import InputError, reason_of
from blindcal.exposure.models import Sight
from blindcal.exposure.record import seen_among
from blindcal.items.content import Content
from blindcal.items.images import split_at_images
from blindcal.items.parts import parse
from blindcal.labelling.cards import Said, schemes_of
from blindcal.labelling.disputes import Dispute, disputes, finished_items
from blindcal.labelling.models import Adjudication, Assignment, Queue
from blindcal.labelling.queue import queued_items
from blindcal.labelling.sides import Sides
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item

OpenRows = Callable[[Session, int, Iterable[Dispute]], list[Dispute]]
EXCERPT = 90
HOLDOUT_FILTER = "holdout_filter"
NOT_YOURS = message(
    "dispute_not_yours", "This item is no longer yours to adjudicate. Go back to the list."
)


@dataclass(frozen=True)
class Worklist:
    """The disputes of a queue, as one person may see them."""

    session: Session
    queue: Queue
    user: User

    @cached_property
    def schemes(self) -> Mapping[int, Scheme]:
        return schemes_of(self.session, self.queue)

    @cached_property
    def disputes(self) -> list[Dispute]:
        """Once labelling is closed, only the doubted labels."""
        return [each for each in self._visible if self.queue.is_open or each.is_doubted]

    @cached_property
    def _visible(self) -> list[Dispute]:
        """Whoever may tune a judge is shown no held-out item."""
        found = [*map(self._as_they_see, disputes(self.session, self.queue, self.schemes))]
        return self._without_held_out(found)

    @property
    def may_hide_disputes(self) -> bool:
        """Whether held-out items get several labels. It says nothing of what those labels are."""
        shared = select(Assignment.item_id).filter_by(queue_id=self.queue.id)
        rows = self.session.scalars(shared.where(Assignment.wanted > 1).distinct())
        possible = [Dispute(item_id, 0, [], False, None, False) for item_id in rows]
        return len(self._without_held_out(possible)) < len(possible)

    def _without_held_out(self, found: list[Dispute]) -> list[Dispute]:
        if self.user.role != Role.ADMIN:
            return found
        open_rows: OpenRows = current_app.extensions[HOLDOUT_FILTER]
        return open_rows(self.session, self.queue.study_id, found)

    @cached_property
    def theirs(self) -> list[Dispute]:
        return [each for each in self.disputes if self._may_decide(each)]

    def is_blind_on(self, dispute: Dispute) -> bool:
        return dispute.item_id not in self._seen_verdicts

    def _may_decide(self, dispute: Dispute) -> bool:
        """Whoever has seen a verdict decides only a doubted label, and overrules no blind one."""
        return self.is_blind_on(dispute) or dispute.is_open_to_unblinded

    def _as_they_see(self, dispute: Dispute) -> Dispute:
        """A decision that is not blind leaves the item waiting for those who are."""
        if self.is_blind_on(dispute) or not dispute.is_doubted:
            return dispute
        if dispute.adjudicated_label is not None:
            return dispute
        return replace(
            dispute, adjudicated_label=dispute.unblinded_label, is_open_to_unblinded=True
        )

    @cached_property
    def _seen_verdicts(self) -> set[int]:
        return self._seen(Sight.VERDICT)

    @cached_property
    def own_items(self) -> set[int]:
        """The finished items that this person labelled."""
        return finished_items(self.session, self.queue, by=self.user.name)

    @property
    def may_have_work(self) -> bool:
        """It is true of items that they share with other raters until they have opened the list,
        or they could change a label, watch this, and learn what someone else said."""
        unfixed = self.own_items - self._seen(*Sight)
        others = select(Assignment.item_id).filter_by(queue_id=self.queue.id)
        if unfixed.intersection(self.session.scalars(others.where(Assignment.wanted > 1))):
            return True
        waiting = (each for each in self.theirs if each.adjudicated_label is None)
        return any(each.item_id not in unfixed for each in waiting)

    @property
    def has_doubts_waiting(self) -> bool:
        return any(each.is_doubted and each.adjudicated_label is None for each in self.theirs)

    def find(self, item_id: int, scheme_id: int) -> Dispute:
        """Also after labelling has closed, as a decision may arrive late."""
        for each in filter(self._may_decide, self._visible):
            if (each.item_id, each.scheme_id) == (item_id, scheme_id):
                return each
        raise InputError(NOT_YOURS)

    def content(self, dispute: Dispute) -> Content:
        return Content.from_json(self.session.get_one(Item, dispute.item_id).content)

    def excerpt(self, dispute: Dispute) -> str:
        content = self.content(dispute)
        part = parse(content.text, self.queue.part_formats.text, content.images)
        # Chats often begin alike, so a chat is known by its judged turn.
        said = (part.judged_turn and part.judged_turn.text) or content.as_transcript().text
        image = message("image_in_excerpt", "(image)")
        pieces = split_at_images(said, content.images)
        text = " ".join("".join(e if isinstance(e, str) else image for e in pieces).split())
        return text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…"

    def said(self, dispute: Dispute) -> list[Said]:
        """Sorted, as their order would say who was first."""
        scheme, sides = self.schemes[dispute.scheme_id], Sides(self.user.name, dispute.item_id)
        content = sides.arrange(self.content(dispute))
        found = (
            Said(scheme.describe_as_shown(value, content), label.note, value)
            for label in dispute.labels
            for value in [sides.translate(scheme, label.value)]
        )
        return sorted(found, key=lambda each: (each.words, each.note, digest(each.value)))

    def version(self, dispute: Dispute) -> str:
        """Changes with the labels, and holds no more than the page shows."""
        return digest([each.words for each in self.said(dispute)])

    def decision(self, dispute: Dispute, given: Any) -> Adjudication:
        """Not yet stored. `given` is in the page's terms."""
        scheme = self.schemes[dispute.scheme_id]
        try:
            parsed = scheme.parse_answer(given, self.content(dispute))
        except ValueError as error:
            raise refusal(error) from None
        return Adjudication(
            item_id=dispute.item_id,
            scheme_id=dispute.scheme_id,
            adjudicator=self.user.name,
            value=Sides(self.user.name, dispute.item_id).translate(scheme, parsed),
            is_of_doubt=dispute.is_doubted,
            is_blind=self.is_blind_on(dispute),
        )

    def _seen(self, *sights: Sight) -> set[int]:
        return seen_among(self.session, queued_items(self.queue.study_id), self.user.name, sights)


def refusal(error: ValueError) -> InputError:
    return InputError(
        message(
            "adjudication_refused",
            "The adjudicated label was not saved: {reason}.",
            reason=reason_of(error),
        )
    )
