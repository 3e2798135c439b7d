"""An item as the page receives it: its HTML, and what this person has said about it so far."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, NotRequired, TypedDict

from flask import current_app
from markupsafe import Markup
from sqlalchemy import Text, bindparam, cast, select
from sqlalchemy.orm import Session

from blindcal.exposure.record import count_exposures
from blindcal.items.content import Content, conversation
from blindcal.labelling.assignments import AssignmentRow
from blindcal.labelling.blindness import Caveat, caveats
from blindcal.labelling.folding import folded
from blindcal.labelling.keys import with_keys
from blindcal.labelling.labels import own_answers
from blindcal.labelling.models import Queue
from blindcal.labelling.sides import Sides
from blindcal.schemes import parse_scheme
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item, SchemeVersion

_CONTENT = select(Item.content).where(Item.id == bindparam("id"))
_SCHEME = select(cast(SchemeVersion.definition, Text)).where(SchemeVersion.id == bindparam("id"))


class ItemCard(TypedDict):
    item: int
    turn: int
    html: NotRequired[str]
    """Left out of the first card, which the page already holds."""
    values: dict[int, object]
    note: str
    skipped: bool
    answered_at: int
    caveat: Caveat | None


class Said(NamedTuple):
    """One person's label, as an adjudicator is shown it."""

    words: str
    note: str
    value: object


def schemes_of(session: Session, queue: Queue) -> dict[int, Scheme]:
    """By id, in the order in which they are asked."""
    read = session.connection().scalar
    return {each: _parsed(read(_SCHEME, {"id": each})) for each in queue.scheme_ids}


def cards(
    session: Session,
    queue: Queue,
    schemes: Mapping[int, Scheme],
    rater: str,
    assignments: Sequence[AssignmentRow],
) -> list[ItemCard]:
    found, warned = [], {}
    if assignments and count_exposures(session, queue.study_id, rater):
        warned = caveats(session, queue, rater, [each.item_id for each in assignments])
    for assignment in assignments:
        sides = Sides(rater, assignment.item_id)
        stored = session.connection().scalars(_CONTENT, {"id": assignment.item_id}).one()
        html = render_card(sides.arrange(Content.from_json(stored)), schemes)
        own = own_answers(session, queue.scope, rater, assignment.item_id)
        values = {a.scheme_id: sides.translate(schemes[a.scheme_id], a.value) for a in own}
        last = max(own, key=lambda answer: answer.answered_at, default=None)
        found.append(
            ItemCard(
                item=assignment.item_id,
                turn=assignment.turn,
                html=html,
                values=values,
                note=last.note if last else "",
                skipped=last.skipped if last else False,
                answered_at=last.answered_at if last else 0,
                caveat=warned.get(assignment.item_id),
            )
        )
    return found


def preview_card(content: Content, schemes: Sequence[Scheme]) -> Markup:
    """One item with its questions, as annotators will see it, for a page that only shows it.

    It reads no database and needs no script: link `static/labelling.css`. The card takes its
    layout from the width of its container, and its buttons do nothing.
    """
    if any(scheme.quotes_text for scheme in schemes):
        content = content.as_transcript()
    return Markup(render_card(content, dict(enumerate(schemes)), is_preview=True))


def render_card(
    content: Content,
    schemes: Mapping[int, Scheme],
    *,
    said: Sequence[Said] = (),
    is_preview: bool = False,
) -> str:
    return current_app.jinja_env.get_template("labelling/card.html").render(
        content=content,
        schemes=schemes,
        said=said,
        is_preview=is_preview,
        is_marked=any(scheme.quotes_text for scheme in schemes.values()),
        folded=folded(content.context),
        conversation=conversation,
        with_keys=with_keys,
    )


@lru_cache
def _parsed(definition: str) -> Scheme:
    return parse_scheme(json.loads(definition))
