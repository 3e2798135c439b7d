"""Labels that were made elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from app.db.base import get_or_create, insert_new
from app.digest import digest
from app.errors import listing
from app.files.tables import Table, as_text
from app.labelling.models import Label, LabelImport
from app.schemes.base import Scheme
from app.schemes.content import Content


class ImportedLabel(NamedTuple):
    item_key: str
    rater: str
    scheme: str
    value: Any


def read_labels(
    tables: list[Table], contents: Mapping[str, Content], schemes: Sequence[Scheme]
) -> list[ImportedLabel]:
    """The labels in file order. Raises one InputError that lists every bad row."""
    by_name = {scheme.name: scheme for scheme in schemes}
    found: dict[tuple[str, str, str], tuple[ImportedLabel, str]] = {}
    problems = []
    for table in tables:
        for where, written in _written_labels(table, schemes):
            try:
                label = _checked(written, contents, by_name)
            except ValueError as error:
                problems.append(f"{where}: {error}.")
                continue
            first, first_where = found.setdefault(label[:3], (label, where))
            if first.value != label.value:
                problems.append(
                    f"{where}: {label.rater} gives item “{label.item_key}” the label "
                    f"“{as_text(label.value)}”, but “{as_text(first.value)}” in {first_where}. "
                    "Keep one."
                )
    if problems:
        raise listing("Some human labels cannot be used. Correct or remove these rows:", problems)
    return [label for label, _ in found.values()]


def store_labels(
    session: Session,
    study_id: int,
    labels: Sequence[ImportedLabel],
    item_ids: Mapping[str, int],
    scheme_ids: Mapping[str, int],
) -> int:
    """Store the labels on these items and schemes, once, and return the id of their import."""
    rows = [
        {
            "item_id": item_ids[label.item_key],
            "scheme_id": scheme_ids[label.scheme],
            "rater": label.rater,
            "value": label.value,
        }
        for label in labels
        if label.item_key in item_ids and label.scheme in scheme_ids
    ]
    key = {"study_id": study_id, "rows_hash": digest(rows)}
    stored, is_new = get_or_create(session, LabelImport, key)
    if is_new:
        insert_new(session, Label, ({**row, "import_id": stored.id} for row in rows))
    return stored.id


def _written_labels(table: Table, schemes: Sequence[Scheme]) -> Iterator[tuple[str, ImportedLabel]]:
    item, rater, label = table.require("item_id", "rater", "label")
    only = schemes[0].name if len(schemes) == 1 else ""
    scheme = (table.column("scheme") or "scheme") if only else table.require("scheme")[0]
    for row in table.rows:
        key, name, asked, text = (
            as_text(row.cells.get(column)).strip() for column in (item, rater, scheme, label)
        )
        if text:
            value = text if isinstance(row.cells[label], str) else row.cells[label]
            yield table.where(row), ImportedLabel(key, name, asked or only, value)


def _checked(
    label: ImportedLabel, contents: Mapping[str, Content], schemes: Mapping[str, Scheme]
) -> ImportedLabel:
    if label.item_key not in contents:
        raise ValueError(f"no item has the id “{label.item_key}”")
    if not label.rater or "\x00" in label.rater:
        raise ValueError("the rater needs a name")
    if label.scheme not in schemes:
        raise ValueError(f"the scheme “{label.scheme}” is not one of {', '.join(schemes)}")
    value = schemes[label.scheme].parse_answer(label.value, contents[label.item_key])
    return label._replace(value=value)
