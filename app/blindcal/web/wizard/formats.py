"""What each shown column was recognised as, and the controls that change it."""

from collections import Counter
from dataclasses import dataclass

from blindcal.digest import digest
from blindcal.files.table import Table, as_text
from blindcal.formats.images.cells import is_source
from blindcal.items.formats import Format
from blindcal.items.parts import parse
from blindcal.messages import message
from blindcal.web.wizard.controls import Choice
from blindcal.web.wizard.document import Document, forget, get, put
from blindcal.web.wizard.wording import PROPERTIES

FORMATS = (*PROPERTIES, "formats")
TITLES = {
    "text": message("format_text", "Plain text"),
    "markdown": message("format_markdown", "Markdown"),
    "code": message("format_code", "Code"),
    "chat": message("format_chat", "Chat"),
    "passages": message("format_passages", "Passages"),
    "image": message("format_image", "Image"),
}
AUTOMATIC = message("format_automatic", "Automatic ({format})")
FORMAT_OF = message("format_of_columns", "Format of {columns:and}")
WRITTEN_OUT = ("chat", "passages")
"""A judge gets these laid out only if the config names them."""


@dataclass(frozen=True)
class FormatChoice(Choice):
    """Of one column, or of both answers of a pair."""

    columns: tuple[str, ...] = ()
    recognised: str = "text"

    @property
    def name(self) -> str:
        """A browser would change a quote or a line break in a column's name."""
        return f"format-{digest(self.columns)[:8]}"

    def shown(self, document: Document) -> str:
        given = get(document, FORMATS, {})
        return str(next((given[each] for each in self.columns if each in given), ""))

    def title(self, document: Document) -> str:
        return TITLES.get(self.shown(document), TITLES[self.recognised])

    def write(self, document: Document, typed: str) -> None:
        for column in self.columns:
            if typed:
                put(document, (*FORMATS, column), typed)
            else:
                forget(document, (*FORMATS, column))


def format_choices(document: Document, tops: list[Table]) -> list[FormatChoice]:
    choices = []
    for columns in _groups(document):
        if cells := _cells(tops, columns):
            found = recognised(cells)
            choices.append(
                FormatChoice(
                    columns[0],
                    FORMAT_OF(columns=list(columns)),
                    options={"": AUTOMATIC(format=TITLES[found]), **TITLES},
                    parent=FORMATS,
                    columns=columns,
                    recognised=found,
                )
            )
    return choices


def recognised(cells: list[str]) -> Format:
    """The commonest format. Many cells of a Markdown column have no marks, so one is enough."""
    found = Counter(_format_of(cell) for cell in cells if cell.strip() not in ("", "[]"))
    commonest: Format = max(found, key=found.__getitem__, default="text")
    return "markdown" if commonest == "text" and found["markdown"] else commonest


def chosen_columns(document: Document) -> set[str]:
    """Those that somebody has chosen to show, which a new draft's default text column is not."""
    chosen = get(document, PROPERTIES, {})
    keys = [*chosen.get("context_keys", []), *chosen.get("response_keys", [])]
    return set(filter(None, [chosen.get("text_key"), *keys]))


def fit_formats(document: Document, tops: list[Table], before: set[str]) -> None:
    """Drops the formats of hidden columns, and writes out those of newly shown ones.

    A column that was shown `before` is left alone, so an existing study keeps its stored replies.
    """
    shown = {column for columns in _groups(document) for column in columns}
    for column in get(document, FORMATS, {}).keys() - shown:
        forget(document, (*FORMATS, column))
    added = chosen_columns(document) - before
    for choice in format_choices(document, tops) if added else ():
        if added.intersection(choice.columns):
            found = choice.recognised if choice.recognised in WRITTEN_OUT else ""
            choice.write(document, choice.shown(document) or found)


def _groups(document: Document) -> list[tuple[str, ...]]:
    chosen = get(document, PROPERTIES, {})
    single = dict.fromkeys([chosen.get("text_key", "text"), *chosen.get("context_keys", [])])
    answers = tuple(chosen.get("response_keys", []))
    return [*((column,) for column in single), *([answers] if answers else [])]


def _cells(tops: list[Table], columns: tuple[str, ...]) -> list[str]:
    found = ((table, table.column(column)) for table in tops for column in columns)
    return [as_text(row.cells.get(own)) for table, own in found if own for row in table.rows]


def _format_of(cell: str) -> Format:
    part = parse(cell)
    texts = [each.text for each in part.passages] or [cell]
    return "image" if all(is_source(text.strip()) for text in texts) else part.format
