"""An item as the page receives it: its HTML, and what this person has said about it so far."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask import current_app
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.digest import digest
from app.labelling.labels import CurrentLabel, own_answers
from app.labelling.models import Queue, Seat
from app.schemes.base import Scheme
from app.schemes.content import Content
from app.studies.models import Item, SchemeVersion

_CONTENTS = select(Item.id, Item.content).where(Item.id.in_(bindparam("ids", expanding=True)))
_SCHEMES = select(SchemeVersion).where(SchemeVersion.id.in_(bindparam("ids", expanding=True)))


def schemes_of(session: Session, queue: Queue) -> dict[int, Scheme]:
    """By id, in the order in which they are asked."""
    found = {row.id: row.scheme for row in session.scalars(_SCHEMES, {"ids": queue.scheme_ids})}
    return {scheme_id: found[scheme_id] for scheme_id in queue.scheme_ids}


def cards(
    session: Session, queue: Queue, schemes: Mapping[int, Scheme], rater: str, seats: Sequence[Seat]
) -> list[dict[str, Any]]:
    item_ids = [seat.item_id for seat in seats]
    if not item_ids:
        return []
    contents = dict(session.execute(_CONTENTS, {"ids": item_ids}).all())
    answers = own_answers(session, queue, rater, item_ids)
    template = current_app.jinja_env.get_template("labelling/card.html")
    return [
        {
            "item": seat.item_id,
            "turn": seat.turn,
            "html": template.render(
                content=Content.from_json(contents[seat.item_id]),
                schemes=schemes,
                seed=digest(rater, seat.item_id),
            ),
            **_said([answer for answer in answers if answer.item_id == seat.item_id]),
        }
        for seat in seats
    ]


def _said(answers: list[CurrentLabel]) -> dict[str, Any]:
    last = max(answers, key=lambda answer: answer.answered_at, default=None)
    return {
        "values": {answer.scheme_id: answer.value for answer in answers},
        "note": last.note if last else "",
        "skipped": last.skipped if last else False,
        "answered_at": last.answered_at if last else 0,
    }
