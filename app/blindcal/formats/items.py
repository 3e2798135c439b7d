"""Turns the rows of users' tables into items."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from blindcal.config.item_properties import ItemProperties
from blindcal.digest import digest
from blindcal.errors import InputError, listing
from blindcal.files.limits import CELL_LENGTH, ITEM_LENGTH
from blindcal.files.reading import DELIMITED
from blindcal.files.table import Row, Table, as_text, counted_length
from blindcal.formats.images.reader import ImageReader, Origin
from blindcal.items.content import Content
from blindcal.items.images import Image
from blindcal.items.record import ItemRecord
from blindcal.messages import Message, message

MAX_ID_LENGTH = 500
TOTALS = re.compile(r"((grand )?totals?|sum|average|avg|mean|median|合计|总计|平均)\W*")

TOTAL_ROW = message("total_row_left_out", "left out the row “{key}”, which has no text")


def read_items(
    tables: Sequence[Table],
    properties: ItemProperties,
    extra_keys: Sequence[str] = (),
    images: ImageReader | None = None,
) -> list[ItemRecord]:
    """Without `images`, a cell that names one is text."""
    items: list[ItemRecord] = []
    problems: list[Message] = []
    first_seen: dict[str, Table] = {}
    first_lines: dict[str, int] = {}
    occurrences: Counter[str] = Counter()
    for file, table in enumerate(tables):
        id_column = table.column(properties.id_key)
        (text_column,) = table.require(properties.text_key)
        for row, cells, fields in _split_rows(table, properties, extra_keys):
            content, written = content_of(cells, properties), None
            if properties.skip_empty and not content.text.strip():
                continue
            key = as_text(row.cells.get(id_column)).strip() if id_column else ""
            if images:
                cells, found, names = images.in_row(
                    cells, Origin(file, table.name, table.place, row.line, key)
                )
                if found:
                    content, written = content_of(cells, properties, found), content
                    fields |= names
            if not (images and images.has_problems):
                check_length(table, row, cells.values(), fields.values())
            if not id_column:
                stem = _stem(content, table)
                occurrences[stem] += 1
                key = f"{stem}-{occurrences[stem]}"
            if not content.text.strip() and TOTALS.fullmatch(key.lower()):
                table.note(TOTAL_ROW(key=key))
                continue
            if row.cells.get(text_column) is None:
                problems.append(
                    message(
                        "item_without_text",
                        "{where}: there is no {column}. Add it, or remove the row.",
                        where=table.where(row),
                        column=text_column,
                    )
                )
            elif not key or len(key) > MAX_ID_LENGTH or "\x00" in key:
                problems.append(
                    message(
                        "item_id_invalid",
                        "{where}: give it an id of 1 to {limit} characters.",
                        where=table.where(row),
                        limit=MAX_ID_LENGTH,
                    )
                )
            elif key in first_seen:
                earlier = first_seen[key].where(Row(first_lines[key], {}))
                problems.append(
                    message(
                        "item_id_taken",
                        "{where}: the id “{key}” is already used by {earlier}.",
                        where=table.where(row),
                        key=key,
                        earlier=earlier,
                    )
                )
            else:
                first_seen[key], first_lines[key] = table, row.line
            items.append(ItemRecord(key, content, fields, written))
    if images:
        images.finish()
    if problems:
        raise listing(
            message(
                "items_invalid", "Each item needs its own id and a text. Nothing was imported."
            ),
            problems,
        )
    if properties.skip_empty and not items:
        raise InputError(
            message("every_text_empty", "Every text is empty. Choose another column for the text.")
        )
    return items


def content_of(
    cells: Mapping[str, str], properties: ItemProperties, images: tuple[Image, ...] = ()
) -> Content:
    return Content(
        cells[properties.text_key],
        {key: cells[key] for key in properties.context_keys},
        tuple(cells[key] for key in properties.response_keys),
        images,
    )


def check_length(table: Table, row: Row, shown: Iterable[str], others: Iterable[str] = ()) -> None:
    """A conversation counts as the one text that it becomes, and all that is shown as one item."""
    together, longest = sum(map(len, shown)), max(map(counted_length, others), default=0)
    if together > ITEM_LENGTH.most or longest > CELL_LENGTH.most:
        ITEM_LENGTH.check(table.where(row), together)
        CELL_LENGTH.check(table.where(row), longest)


def _stem(content: Content, table: Table) -> str:
    """A CSV item's id does not depend on the kind of line break that the file was saved with."""
    if table.name.lower().endswith(DELIMITED):
        with_lf = partial(re.compile("\r\n?").sub, "\n")
        context = {name: with_lf(text) for name, text in content.context.items()}
        responses = tuple(map(with_lf, content.responses))
        content = Content(with_lf(content.text), context, responses, content.images)
    return digest(content.to_json())[:12]


def _split_rows(
    table: Table, properties: ItemProperties, extra_keys: Sequence[str]
) -> Iterator[tuple[Row, dict[str, str], dict[str, str]]]:
    shown = _columns(table, properties.shown_keys)
    kept = _columns(table, [*properties.grouping_keys, *extra_keys])
    taken = {table.column(properties.id_key), *shown.values(), *kept.values()}
    kept |= {column: column for column in table.columns if column not in taken}
    for row in table.rows:
        cells = {key: as_text(row.cells.get(column)) for key, column in shown.items()}
        fields = {key: as_text(row.cells.get(column)).strip() for key, column in kept.items()}
        yield row, cells, fields


def _columns(table: Table, keys: Sequence[str]) -> dict[str, str]:
    return dict(zip(keys, table.require(*keys), strict=True))
