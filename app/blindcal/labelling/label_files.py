"""Reads and checks tables of labels that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from blindcal.errors import listing, reason_of
from blindcal.files.table import EMPTY_CELLS, Table, as_text
from blindcal.items.content import Content
from blindcal.labelling.statuses import COUNTS, meanings
from blindcal.messages import Message, message, plural
from blindcal.schemes.base import Scheme

WITH_STATUS = plural(
    "labels_with_status_left_out",
    "{name}: left out {count:,} label with the status “{status}”",
    "{name}: left out {count:,} labels with the status “{status}”",
)
WITHOUT_LABEL = plural(
    "rows_without_label_left_out",
    "{name}: left out {count:,} row without a label",
    "{name}: left out {count:,} rows without a label",
)


class ImportedLabel(NamedTuple):
    item_key: str
    rater: str
    scheme: str
    value: Any
    status: str = COUNTS


def read_labels(
    tables: list[Table],
    contents: Mapping[str, Content],
    schemes: Sequence[Scheme],
    notes: list[Message] | None = None,
) -> list[ImportedLabel]:
    """The labels in file order. Raises one InputError that lists every bad row.

    What is left out is added to `notes`.
    """
    by_name = {scheme.name: scheme for scheme in schemes}
    found: dict[tuple[object, ...], tuple[ImportedLabel, Message]] = {}
    problems = []
    notes = [] if notes is None else notes
    for table in (table for table in tables if table.lines):
        empty = 0
        for where, written in _written_labels(table, schemes, notes):
            try:
                label = _checked(written, contents, by_name)
            except ValueError as error:
                problems.append(
                    message(
                        "label_row_refused",
                        "{where}: {reason}.",
                        where=where,
                        reason=reason_of(error),
                    )
                )
                continue
            if label is None:
                empty += 1
                continue
            first, first_where = found.setdefault((*label[:3], label.status), (label, where))
            if first.value != label.value:
                problems.append(
                    message(
                        "labels_conflict",
                        "{where}: {rater} gives item “{item}” the label “{label}”, "
                        "but “{first}” in {first_where}. Keep one.",
                        where=where,
                        rater=label.rater,
                        item=label.item_key,
                        label=as_text(label.value),
                        first=as_text(first.value),
                        first_where=first_where,
                    )
                )
        if empty:
            notes.append(WITHOUT_LABEL(name=table.name, count=empty))
    if problems:
        raise listing(
            message(
                "labels_refused",
                "Some human labels cannot be used, so nothing was imported. Correct or remove "
                "these rows, or say what an odd label means under spellings:",
            ),
            problems,
        )
    return [label for label, _ in found.values()]


def _written_labels(
    table: Table, schemes: Sequence[Scheme], notes: list[Message]
) -> Iterator[tuple[Message, ImportedLabel]]:
    item, rater, label = table.require("item_id", "rater", "label")
    only = schemes[0].name if len(schemes) == 1 else ""
    scheme = (table.column("scheme") or "scheme") if only else table.require("scheme")[0]
    status = table.column("status") or ""
    written = Counter(as_text(row.cells.get(status)).strip() for row in table.rows)
    statuses = meanings(written, table.name)
    notes += (
        WITH_STATUS(name=table.name, count=count, status=word)
        for word, count in written.items()
        if not statuses[word]
    )
    for row in table.rows:
        key, name, asked, text, word = (
            as_text(row.cells.get(column)).strip()
            for column in (item, rater, scheme, label, status)
        )
        if meaning := statuses[word]:
            value = row.cells[label] if text and not isinstance(row.cells[label], str) else text
            yield table.where(row), ImportedLabel(key, name, asked or only, value, meaning)


def _checked(
    label: ImportedLabel, contents: Mapping[str, Content], schemes: Mapping[str, Scheme]
) -> ImportedLabel | None:
    """None for a row without a label."""
    if label.value == "":
        return None
    if label.item_key not in contents:
        raise ValueError(
            message("label_of_unknown_item", "no item has the id “{id}”", id=label.item_key)
        )
    if not label.rater or "\x00" in label.rater:
        raise ValueError(message("label_without_rater", "the rater needs a name"))
    if label.scheme not in schemes:
        raise ValueError(
            message(
                "label_of_unknown_scheme",
                "the scheme “{name}” is not one of {known:commas}",
                name=label.scheme,
                known=[*schemes],
            )
        )
    try:
        value = schemes[label.scheme].parse_answer(label.value, contents[label.item_key])
    except ValueError:
        if as_text(label.value).lower() in EMPTY_CELLS:
            return None
        raise
    return label._replace(value=value)
