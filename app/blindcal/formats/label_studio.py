"""Label Studio's JSON, and its CSV and JSON-MIN, which have a row for each annotation."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from blindcal.files.table import Row, Table, as_text
from blindcal.formats.base import Format, ImportTarget, converted
from blindcal.messages import message
from blindcal.schemes.base import Scheme

BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
ANSWER_LISTS = {"annotations", "completions", "predictions"}
SIDES = {"left": "A", "right": "B"}

TOOL = "Label Studio"
PREDICTIONS = message("label_studio_predictions", "Label Studio predictions")


class LabelStudio(Format):
    headers = ("annotator", "annotation_id")

    def items(self, table: Table) -> Table | None:
        return converted(table, TOOL, _items(table)) if _is_export(table) else None

    def labels(self, table: Table, target: ImportTarget) -> Table | None:
        return converted(table, TOOL, _labels(table, target)) if _is_export(table) else None

    def verdicts(self, table: Table, target: ImportTarget) -> Table | None:
        return (
            converted(table, PREDICTIONS, _verdicts(table, target)) if _is_export(table) else None
        )


def _is_export(table: Table) -> bool:
    return _is_flat(table) or (table.has("data") and bool(ANSWER_LISTS & set(table.columns)))


def _items(table: Table) -> Iterator[Row]:
    tasks = {as_text(row.cells.get("id")) or row.line: row for row in table.rows}
    yield from (Row(row.line, _data(table, row)) for row in tasks.values())


def _labels(table: Table, target: ImportTarget) -> Iterator[Row]:
    """Cancelled annotations, drafts and predictions are not labels."""
    for row in table.rows:
        item = {"item_id": target.key_of(_data(table, row))}
        if _is_flat(table):
            rater = {"rater": row.cells.get("annotator")}
            for name, scheme in target.schemes.items():
                if label := _flat_answer(row.cells.get(table.column(name) or ""), scheme):
                    yield Row(row.line, item | rater | {"scheme": name, "label": label})
            continue
        for each in row.cells.get("annotations") or row.cells.get("completions") or []:
            if not (each.get("was_cancelled") or each.get("skipped")):
                by = each.get("completed_by")
                made = {
                    "rater": by.get("email") or by.get("id") if isinstance(by, dict) else by,
                    "status": "unblinded" if each.get("parent_prediction") else "counts",
                }
                yield from (Row(row.line, item | made | one) for one in _answers(each, target))


def _verdicts(table: Table, target: ImportTarget) -> Iterator[Row]:
    for row in table.rows:
        earlier: list[str] = []
        for each in row.cells.get("predictions") or []:
            judge = each.get("model_version") or "prediction"
            made = {
                "item_id": target.key_of(_data(table, row)),
                "judge": judge,
                "sample": earlier.count(judge),
            }
            yield from (Row(row.line, made | one) for one in _answers(each, target))
            earlier.append(judge)


def _is_flat(table: Table) -> bool:
    return table.has(*LabelStudio.headers)


def _data(table: Table, row: Row) -> dict[str, object]:
    """The user's own fields. A task's id is not one: it is assigned afresh at each import."""
    if not _is_flat(table):
        return dict(row.cells["data"])
    own = {name: cell for name, cell in row.cells.items() if name not in BOOKKEEPING}
    return own | {n.removeprefix("_data_"): c for n, c in own.items() if n.startswith("_data_")}


def _answers(annotation: Mapping[str, Any], target: ImportTarget) -> Iterator[dict[str, object]]:
    for name, scheme in target.schemes.items():
        values = [each["value"] for each in annotation["result"] if each.get("from_name") == name]
        if values:
            yield {"scheme": name, "label": _answer(values, scheme)}


def _flat_answer(cell: Any, scheme: Scheme) -> Any:
    if isinstance(cell, str) and cell.startswith(("[{", '{"')):
        with suppress(ValueError):
            cell = json.loads(cell)
    if isinstance(cell, dict | list):
        return _answer(cell if isinstance(cell, list) else [cell], scheme)
    return as_text(cell)


def _answer(values: list[dict[str, Any]], scheme: Scheme) -> Any:
    def choice() -> object:
        (value,) = values
        if "choices" in value:
            return scheme.from_chosen(value["choices"])
        return SIDES.get(value.get("selected", ""), value.get("rating", value))

    def spans() -> object:
        return [
            {"start": each["start"], "end": each["end"], "label": label}
            for each in values
            for label in each["labels"]
        ]

    return scheme.from_export(choice, spans)
