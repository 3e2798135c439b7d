"""An item as the page receives it: its HTML, and what this person has said about it so far."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from flask import current_app
from sqlalchemy import Text, bindparam, cast, select
from sqlalchemy.orm import Session

from blindcal.items.content import Content, conversation
from blindcal.labelling.assignments import SeatRow
from blindcal.labelling.labels import CurrentLabel, own_answers
from blindcal.labelling.models import Queue
from blindcal.labelling.sides import Sides
from blindcal.schemes import parse_scheme
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item, SchemeVersion

_CONTENT = select(Item.content).where(Item.id == bindparam("id"))
_SCHEME = select(cast(SchemeVersion.definition, Text)).where(SchemeVersion.id == bindparam("id"))


def schemes_of(session: Session, queue: Queue) -> dict[int, Scheme]:
    """By id, in the order in which they are asked."""
    read = session.connection().scalar
    return {each: _parsed(read(_SCHEME, {"id": each})) for each in queue.scheme_ids}


def cards(
    session: Session,
    queue: Queue,
    schemes: Mapping[int, Scheme],
    rater: str,
    seats: Sequence[SeatRow],
) -> list[dict[str, Any]]:
    found = []
    for seat in seats:
        sides = Sides(rater, seat.item_id)
        stored = session.connection().scalars(_CONTENT, {"id": seat.item_id}).one()
        html = render_card(sides.arrange(Content.from_json(stored)), schemes)
        own = own_answers(session, queue.scope, rater, seat.item_id)
        values = {a.scheme_id: sides.translate(schemes[a.scheme_id], a.value) for a in own}
        found.append(
            {"item": seat.item_id, "turn": seat.turn, "html": html, "values": values, **_said(own)}
        )
    return found


def render_card(content: Content, schemes: Mapping[int, Scheme]) -> str:
    return current_app.jinja_env.get_template("labelling/card.html").render(
        content=content,
        schemes=schemes,
        conversation=conversation,
        text_is_in_a_widget=any(scheme.quotes_text for scheme in schemes.values()),
    )


def _said(answers: list[CurrentLabel]) -> dict[str, Any]:
    last = max(answers, key=lambda answer: answer.answered_at, default=None)
    return {
        "note": last.note if last else "",
        "skipped": last.skipped if last else False,
        "answered_at": last.answered_at if last else 0,
    }


@lru_cache
def _parsed(definition: str) -> Scheme:
    return parse_scheme(json.loads(definition))
