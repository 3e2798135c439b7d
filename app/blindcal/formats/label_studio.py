"""Label Studio's JSON, and its CSV and JSON-MIN, which have a row for each annotation."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from blindcal.errors import InputError
from blindcal.files.reading import JSON
from blindcal.files.table import Row, Table, as_text
from blindcal.formats.base import Format, ImportTarget, converted
from blindcal.items.literals import as_list
from blindcal.messages import Message, message, plural
from blindcal.schemes.base import Scheme

BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
ANSWER_LISTS = {"annotations", "completions", "predictions"}
SIDES = {"left": "A", "right": "B"}

TOOL = "Label Studio"
PREDICTIONS = message("label_studio_predictions", "Label Studio predictions")
ONLY_IDS = message(
    "label_studio_prediction_ids",
    "{name} holds only the ids of Label Studio's predictions, not their answers. Export the "
    "tasks again with the predictions in full, or give the verdicts in a separate file.",
)
CANCELLED = plural(
    "label_studio_cancelled",
    "left out {count:,} cancelled annotation",
    "left out {count:,} cancelled annotations",
)
DRAFTS = plural("label_studio_drafts", "left out {count:,} draft", "left out {count:,} drafts")
UNANSWERED = plural(
    "label_studio_unanswered",
    "left out {count:,} unanswered question",
    "left out {count:,} unanswered questions",
)


class LabelStudio(Format):
    headers = ("annotator", "annotation_id")

    def items(self, table: Table) -> Table | None:
        return converted(table, TOOL, _items(table)) if _is_export(table) else None

    def labels(self, table: Table, target: ImportTarget) -> Table | None:
        if not _is_export(table):
            return None
        left_out = Counter[Message]()
        return converted(table, TOOL, _labels(table, target, left_out), left_out)

    def verdicts(self, table: Table, target: ImportTarget) -> Table | None:
        return (
            converted(table, PREDICTIONS, _verdicts(table, target)) if _is_export(table) else None
        )


def _is_export(table: Table) -> bool:
    return _is_flat(table) or (table.has("data") and bool(ANSWER_LISTS & set(table.columns)))


def _items(table: Table) -> Iterator[Row]:
    tasks = {as_text(row.cells.get("id")) or row.line: row for row in table.rows}
    yield from (Row(row.line, _data(table, row)) for row in tasks.values())


def _labels(table: Table, target: ImportTarget, left_out: Counter[Message]) -> Iterator[Row]:
    read = _flat_annotations if _is_flat(table) else _annotations
    annotations = list(read(table, target, left_out))
    asked = {name for _, given in annotations for name in given}
    for (line, made), given in annotations:
        answers = _completed(given, asked, target)
        left_out[UNANSWERED] += len(asked) - len(answers)
        made["rater"] = as_text(made["rater"]).strip() or Path(table.name).stem
        yield from (Row(line, made | {"scheme": n, "label": a}) for n, a in answers.items())


def _annotations(
    table: Table, target: ImportTarget, left_out: Counter[Message]
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Cancelled annotations, drafts and predictions are not labels."""
    for row in table.rows:
        key = target.key_of(_data(table, row))
        left_out[DRAFTS] += len(row.cells.get("drafts") or [])
        for each in row.cells.get("annotations") or row.cells.get("completions") or []:
            if each.get("was_cancelled") or each.get("skipped"):
                left_out[CANCELLED] += 1
                continue
            by = each.get("completed_by")
            made = {
                "item_id": key,
                "rater": by.get("email") or by.get("id") if isinstance(by, dict) else by,
                "status": "unblinded" if _began_as_prediction(each) else "counts",
            }
            yield Row(row.line, made), _answers(each, target)


def _flat_annotations(
    table: Table, target: ImportTarget, _left_out: Counter[Message]
) -> Iterator[tuple[Row, dict[str, Any]]]:
    # In a CSV, the user's own id replaces the task's. In JSON-MIN, it is the other way round.
    is_csv = Path(table.name).suffix.lower() not in JSON
    columns = {name: table.column(name) or "" for name in target.schemes}
    for row in table.rows:
        answers = {
            name: answer
            for name, scheme in target.schemes.items()
            if (answer := _flat_answer(row.cells.get(columns[name]), scheme)) != ""
        }
        if answers or as_text(row.cells.get("annotation_id")):
            key = target.key_of(_data(table, row), row.cells.get("id") if is_csv else None)
            yield Row(row.line, {"item_id": key, "rater": row.cells.get("annotator")}), answers


def _verdicts(table: Table, target: ImportTarget) -> Iterator[Row]:
    predictions: list[tuple[Row, dict[str, Any]]] = []
    asked: dict[str, set[str]] = defaultdict(set)
    for row in table.rows:
        earlier = Counter[str]()
        for each in row.cells.get("predictions") or []:
            if isinstance(each, int):
                raise InputError(ONLY_IDS(name=table.name))
            judge = each.get("model_version") or "prediction"
            key, given = target.key_of(_data(table, row)), _answers(each, target)
            made = {"item_id": key, "judge": judge, "sample": earlier[judge]}
            predictions.append((Row(row.line, made), given))
            asked[judge].update(given)
            earlier[judge] += 1
    for (line, made), given in predictions:
        answers = _completed(given, asked[made["judge"]] or target.schemes, target)
        yield from (Row(line, made | {"scheme": n, "label": a}) for n, a in answers.items())


def _began_as_prediction(annotation: Mapping[str, Any]) -> bool:
    origins = (as_text(each.get("origin")) for each in annotation["result"] or [])
    return bool(annotation.get("parent_prediction")) or any("prediction" in o for o in origins)


def _completed(
    given: dict[str, Any], asked: Collection[str], target: ImportTarget
) -> dict[str, Any]:
    """Label Studio stores nothing for "nothing to mark" or "no label applies".

    Unticked boxes are taken as an answer only if every single choice was answered.
    """
    missing = [s for name, s in target.schemes.items() if name in asked and name not in given]
    is_finished = all(each.quotes_text or each.from_chosen([]) == [] for each in missing)
    return given | {scheme.name: [] for scheme in missing if is_finished or scheme.quotes_text}


def _is_flat(table: Table) -> bool:
    return table.has(*LabelStudio.headers)


def _data(table: Table, row: Row) -> dict[str, object]:
    """The user's own fields. A task's id is not one: it is assigned afresh at each import."""
    if not _is_flat(table):
        return dict(row.cells["data"])
    own = {name: cell for name, cell in row.cells.items() if name not in BOOKKEEPING}
    return own | {n.removeprefix("_data_"): c for n, c in own.items() if n.startswith("_data_")}


def _answers(annotation: Mapping[str, Any], target: ImportTarget) -> dict[str, Any]:
    results = annotation["result"] or []
    return {
        name: _answer(values, scheme)
        for name, scheme in target.schemes.items()
        if (values := [each["value"] for each in results if each.get("from_name") == name])
    }


def _flat_answer(cell: Any, scheme: Scheme) -> Any:
    if isinstance(cell, str) and cell.startswith(("[{", '{"')):
        with suppress(ValueError):
            cell = json.loads(cell)
    if cell in ([], "[]"):
        return ""
    if isinstance(cell, dict | list):
        return _answer(as_list(cell), scheme)
    return as_text(cell)


def _answer(values: list[dict[str, Any]], scheme: Scheme) -> Any:
    def choice() -> object:
        (value,) = values
        if "choices" in value:
            return scheme.from_chosen(value["choices"])
        return SIDES.get(value.get("selected", ""), value.get("rating", value))

    def spans() -> object:
        return [
            {"start": each["start"], "end": each["end"], "label": label, "text": each.get("text")}
            for each in values
            for label in each["labels"]
        ]

    return scheme.from_export(choice, spans)
