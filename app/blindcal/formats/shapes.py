"""Finds the cells that lack the shape of their column's format."""

from collections.abc import Iterator, Sequence

from blindcal.config.settings import Settings
from blindcal.items.content import Content
from blindcal.items.formats import Format
from blindcal.items.parts import parse
from blindcal.items.record import ItemRecord
from blindcal.messages import Message, plural

NOT_IN_SHAPE = {
    "chat": plural(
        "cells_not_chat",
        "The column “{column}” has the format chat, but in {count:,} of {total:,} items it is not "
        "a list of messages (item {key}). That cell is shown as plain text.",
        "The column “{column}” has the format chat, but in {count:,} of {total:,} items it is not "
        "a list of messages. The first is item {key}. Those cells are shown as plain text.",
    ),
    "passages": plural(
        "cells_not_passages",
        "The column “{column}” has the format passages, but in {count:,} of {total:,} items it is "
        "not a list of passages (item {key}). That cell is shown as plain text.",
        "The column “{column}” has the format passages, but in {count:,} of {total:,} items it is "
        "not a list of passages. The first is item {key}. Those cells are shown as plain text.",
    ),
}


def shape_warnings(settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
    properties = settings.item_properties
    # A span question has already written the text out, to be shown as it is.
    is_quoted = any(scheme.quotes_text for scheme in settings.annotation_schemes)
    for place, column in enumerate(properties.shown_keys):
        given = properties.format_of(column)
        if given in NOT_IN_SHAPE and not (is_quoted and column == properties.text_key):
            cells = ((item, _cells(item.content, settings)[place]) for item in items)
            if odd := [item.key for item, cell in cells if not _fits(cell, given, item.content)]:
                yield NOT_IN_SHAPE[given](
                    column=column, count=len(odd), total=len(items), key=odd[0]
                )


def _cells(content: Content, settings: Settings) -> list[str]:
    context = (content.context[key] for key in settings.item_properties.context_keys)
    return [content.text, *context, *content.responses]


def _fits(cell: str, given: Format, content: Content) -> bool:
    return cell.strip() in ("", "[]") or parse(cell, given, content.images).format != "text"
