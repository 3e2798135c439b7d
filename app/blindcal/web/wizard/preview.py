"""A draft's first item and its questions, as far as they have been typed."""

from contextlib import suppress

from markupsafe import Markup
from pydantic import ValidationError

from blindcal.files.table import Row, Table, as_text
from blindcal.items.content import Content
from blindcal.labelling.cards import preview_card
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.web.wizard.document import Document, get
from blindcal.web.wizard.steps.questions import type_of
from blindcal.web.wizard.wording import PROPERTIES

NOT_TYPED_YET = (
    message("preview_first_label", "Your first label"),
    message("preview_second_label", "Your second label"),
)


def first_content(document: Document, tops: list[Table]) -> Content | None:
    """Of the first row that has a text. Only the columns that people will see are read."""
    chosen = get(document, PROPERTIES, {})
    if not tops or not (text_key := tops[0].column(chosen.get("text_key", "text"))):
        return None
    table = tops[0]
    context = {key: table.column(key) for key in chosen.get("context_keys", [])}
    answers = [table.column(key) for key in chosen.get("response_keys", [])]

    def cell(row: Row, column: str | None) -> str:
        return as_text(row.cells.get(column or ""))

    row = next((row for row in table.rows if cell(row, text_key).strip()), next(table.rows))
    return Content(
        cell(row, text_key),
        {key: cell(row, column) for key, column in context.items() if column},
        tuple(cell(row, column) for column in answers) if len(answers) == 2 else (),
    )


def item_card(document: Document, tops: list[Table]) -> Markup | None:
    content = first_content(document, tops)
    return preview_card(content, schemes_so_far(document)) if content else None


def schemes_so_far(document: Document) -> list[Scheme]:
    return list(filter(None, map(_so_far, document["annotation_schemes"])))


def _so_far(row: Document) -> Scheme | None:
    """Half-typed settings give way, so that the preview never blanks while someone types."""
    named = row | {"name": str(row.get("name") or "").strip() or "label"}
    bare = {key: named[key] for key in ("annotation_type", "name", "description") if key in named}
    labels = row.get("labels") or []
    stand_ins = [{"name": str(name)} for name in NOT_TYPED_YET]
    for tried in (
        named,
        bare | {"labels": labels},
        bare,
        bare | {"labels": [*labels, stand_ins[1]]},
        bare | {"labels": stand_ins},
    ):
        with suppress(ValidationError):
            return type_of(row).model_validate(tried)
    return None
