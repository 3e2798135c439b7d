"""An item as the page receives it: its HTML, and what this person has said about it so far."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, NotRequired, TypedDict

from flask import current_app, url_for
from markupsafe import Markup
from sqlalchemy import Text, bindparam, cast, select
from sqlalchemy.orm import Session

from blindcal.db.memo import Memo
from blindcal.db.prepared import Prepared
from blindcal.exposure.record import count_exposures
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.items.images import Image
from blindcal.items.parts import parts_of
from blindcal.labelling.assignments import AssignmentRow
from blindcal.labelling.blindness import Caveat, caveats
from blindcal.labelling.folding import folded, shared_turns
from blindcal.labelling.keys import with_keys
from blindcal.labelling.labels import own_answers
from blindcal.labelling.models import Queue
from blindcal.labelling.sides import Sides
from blindcal.messages import current_translations
from blindcal.schemes import parse_scheme
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item, SchemeVersion

ImageAddress = Callable[[Image], str | None]

_QUESTIONS = Memo[Markup](size=256)
_CONTENT = Prepared(select(Item.content).where(Item.id == bindparam("id")))
_SCHEME = Prepared(
    select(cast(SchemeVersion.definition, Text)).where(SchemeVersion.id == bindparam("id"))
)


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
    return {each: _parsed(_SCHEME.scalar(session, id=each)) for each in queue.scheme_ids}


@dataclass
class StoredCards:
    """Cards as they were read. Rendering Markdown takes time, so do that outside the write lock."""

    queue: Queue
    schemes: Mapping[int, Scheme]
    found: list[tuple[ItemCard, Content]]

    def rendered(self) -> list[ItemCard]:
        return [
            {**card, "html": queue_card(self.queue, content, self.schemes)}
            for card, content in self.found
        ]


def cards(
    session: Session,
    queue: Queue,
    schemes: Mapping[int, Scheme],
    rater: str,
    assignments: Sequence[AssignmentRow],
    *,
    may_have_seen: bool = True,
) -> StoredCards:
    found, warned = [], {}
    if assignments and may_have_seen and count_exposures(session, queue.study_id, rater):
        warned = caveats(session, queue, rater, [each.item_id for each in assignments])
    for assignment in assignments:
        sides = Sides(rater, assignment.item_id)
        stored = _CONTENT.scalar(session, id=assignment.item_id)
        own = own_answers(session, queue.scope, rater, assignment.item_id)
        values = {a.scheme_id: sides.translate(schemes[a.scheme_id], a.value) for a in own}
        last = max(own, key=lambda answer: answer.answered_at, default=None)
        card = ItemCard(
            item=assignment.item_id,
            turn=assignment.turn,
            values=values,
            note=last.note if last else "",
            skipped=last.skipped if last else False,
            answered_at=last.answered_at if last else 0,
            caveat=warned.get(assignment.item_id),
        )
        found.append((card, sides.arrange(Content.from_json(stored))))
    return StoredCards(queue, schemes, found)


def preview_card(
    content: Content,
    schemes: Sequence[Scheme],
    formats: Formats = BY_SHAPE,
    image_address: ImageAddress | None = None,
) -> Markup:
    """One item with its questions, as annotators will see it, for a page that only shows it.

    It reads no database and needs no script: link `labelling.css`, `parts.css` and
    `labelling-parts.css`. The card takes its layout from the width of its container, and its
    buttons do nothing.
    """
    if any(scheme.quotes_text for scheme in schemes):
        content = content.as_transcript()
    asked = dict(enumerate(schemes))
    return Markup(render_card(content, asked, formats, image_address, is_preview=True))


def queue_card(
    queue: Queue, content: Content, schemes: Mapping[int, Scheme], said: Sequence[Said] = ()
) -> str:
    """An item in the queue's formats, with the images of the queue's study."""

    def address(image: Image) -> str:
        return url_for("labelling.image", study_id=queue.study_id, hash=image.hash)

    return render_card(content, schemes, queue.part_formats, address, said=said)


def render_card(
    content: Content,
    schemes: Mapping[int, Scheme],
    formats: Formats = BY_SHAPE,
    image_address: ImageAddress | None = None,
    *,
    said: Sequence[Said] = (),
    is_preview: bool = False,
) -> str:
    is_marked = any(scheme.quotes_text for scheme in schemes.values())
    parts = parts_of(content, formats.model_copy(update={"text": "text"}) if is_marked else formats)
    every = [parts.text, *parts.context.values(), *parts.responses]
    passages = [each for part in parts.context.values() for each in part.passages]
    return current_app.jinja_env.get_template("labelling/card.html").render(
        content=content,
        parts=parts,
        image_address=image_address,
        said=said,
        is_preview=is_preview,
        is_marked=is_marked,
        is_rich=any(part.images or part.format != "text" for part in every),
        folded=folded(parts.context),
        shared=shared_turns(parts.responses),
        cited=set() if is_preview else {each.number for each in passages},
        questions=_questions(schemes, () if is_marked else said, is_preview),
    )


def _questions(schemes: Mapping[int, Scheme], said: Sequence[Said], is_preview: bool) -> Markup:
    def render() -> Markup:
        template = current_app.jinja_env.get_template("labelling/questions.html")
        return Markup(
            template.render(schemes=schemes, said=said, is_preview=is_preview, with_keys=with_keys)
        )

    if said:
        return render()
    asked = [(key, scheme.model_dump_json()) for key, scheme in schemes.items()]
    return _QUESTIONS.get((current_translations(), is_preview, *asked), render)


@lru_cache
def _parsed(definition: str) -> Scheme:
    return parse_scheme(json.loads(definition))
