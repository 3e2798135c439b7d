"""Potato's annotation exports, and `llm_labels.jsonl`, which Blindcal writes too."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from blindcal.config.settings import Columns
from blindcal.errors import InputError
from blindcal.files.table import Row, Table, as_text
from blindcal.formats.base import Format, ImportTarget, converted
from blindcal.formats.potato_display import displayed
from blindcal.messages import Message, message, plural
from blindcal.schemes.base import Scheme

UNSELECTED = {"", "false", "0", "none"}
RAW_STATE, RAW_SPANS = "instance_id_to_label_to_value", "instance_id_to_span_to_value"
JUDGE_OUTPUT = message("potato_judge_output", "judge output")
MACHINES = plural(
    "potato_machines_left_out",
    "left out {count:,} row by a model or tool, not a person ({raters:commas})",
    "left out {count:,} rows by models or tools, not people ({raters:commas})",
)
UNANSWERED = plural(
    "potato_unanswered",
    "left out {count:,} record without an answer",
    "left out {count:,} records without an answer",
)
SPAN_IN_PARTS = message(
    "potato_span_in_parts",
    "{where}: a span on item “{item}” has several separate parts, which Blindcal cannot score. "
    "Mark each part as its own span.",
)
SPAN_OF_FIELD = message(
    "potato_span_of_field",
    "{where}: a span on item “{item}” was marked in the field “{field}”, and the file does not "
    "show which words it covers. Use Potato's JSONL or CSV export, which does.",
)


class Potato(Format):
    headers = ("instance_id", "user_id")

    def labels(self, table: Table, target: ImportTarget) -> Table | None:
        is_export = table.has(*self.headers) or table.has("user_id", RAW_STATE)
        # Anyone's table may have these headers. A user who names its columns means those.
        if is_export and target.settings.judge_calibration.human.columns == Columns():
            left_out = Counter[Message]()
            return converted(table, "Potato", _labels(table, target, left_out), left_out)
        return None

    def verdicts(self, table: Table, target: ImportTarget) -> Table | None:
        if table.has("model", "instance_id", "schema_name", "samples"):
            return converted(table, JUDGE_OUTPUT, _verdicts(table, target.schemes))
        return None


def without_machines(table: Table) -> Table:
    """Potato marks the raters that are models or tools. A rater without a mark is a person."""
    column = table.column("origin" if table.has(RAW_STATE) else "annotator_origin")
    if not column:
        return table
    people, machines = [], Counter[str]()
    for row in table.rows:
        origin = row.cells.get(column) or ""
        kind = origin.get("kind") or "tool" if isinstance(origin, dict) else origin
        word = as_text(kind).strip().lower()
        if word in ("", "human") or not ("user_id" in row.cells or word in ("llm", "tool")):
            people.append(row)
        else:
            machines[as_text(row.cells.get("user_id") or kind)] += 1
    if not machines:
        return table
    table = table.with_rows(people)
    table.note(MACHINES(count=machines.total(), raters=list(machines)[:10]))
    return table


def _labels(table: Table, target: ImportTarget, left_out: Counter[Message]) -> Iterator[Row]:
    records = [
        (row.line, record, _answers(record, target, table.where(row)))
        for row in table.rows
        for record in _records(row.cells)
    ]
    asked = {name for _, _, answers in records for name in answers}
    unmarked: dict[str, object] = {
        n: [] for n, scheme in target.schemes.items() if n in asked and scheme.quotes_text
    }
    for line, record, answers in records:
        # Potato has no submit button, so only another answer shows that the item was finished.
        if not answers:
            left_out[UNANSWERED] += 1
            continue
        made = {"item_id": record["instance_id"], "rater": record["user_id"]}
        for name, label in (unmarked | answers).items():
            yield Row(line, made | {"scheme": name, "label": label})


def _answers(record: Mapping[str, Any], target: ImportTarget, where: Message) -> dict[str, object]:
    answers = {
        name: scheme.from_export(
            partial(_chosen, record, scheme), partial(_spans, record, name, target, where)
        )
        for name, scheme in target.schemes.items()
    }
    return {name: answer for name, answer in answers.items() if answer is not None}


def _verdicts(table: Table, schemes: Mapping[str, Scheme]) -> Iterator[Row]:
    for line, cells in table.rows:
        name, samples = cells["schema_name"], cells["samples"]
        made = {"item_id": cells["instance_id"], "judge": cells["model"], "scheme": name}
        orders = cells.get("orders") or [""] * len(samples)
        abstained = cells.get("abstained") or [False] * len(samples)
        for place, (label, order) in enumerate(zip(samples, orders, strict=True)):
            slot = schemes[name].swapped(label) if order == "ba" and name in schemes else label
            vote = {"sample": orders[:place].count(order), "order": order, "label": slot}
            yield Row(line, made | vote | {"abstained": abstained[place]})


def _records(cells: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if RAW_STATE not in cells:
        yield cells
        return
    labels, spans = cells[RAW_STATE], cells.get(RAW_SPANS) or {}
    for item in labels | spans:
        given: dict[str, dict[str, object]] = defaultdict(dict)
        for label, value in labels.get(item, []):
            given[label["schema"]][label["name"]] = value
        marked = defaultdict(list)
        for span, _value in spans.get(item, []):
            marked[span["schema"]].append(span)
        yield {"instance_id": item, "user_id": cells["user_id"], "labels": given, "spans": marked}


def _chosen(record: Mapping[str, Any], scheme: Scheme) -> Any:
    if resolved := as_text(record.get(scheme.name)):
        return resolved
    prefix = f"{scheme.name}."
    flat = {
        key.removeprefix(prefix): cell for key, cell in record.items() if key.startswith(prefix)
    }
    given = (record.get("labels") or {}).get(scheme.name) or flat
    if given.get("selection"):
        return given["selection"]
    # The answer is the name. A value such as 0 or none is still a choice where it is that name.
    names = [
        n for n, value in given.items() if as_text(value).lower() not in UNSELECTED - {n.lower()}
    ]
    return scheme.from_chosen(names) if names else None


def _spans(record: Mapping[str, Any], name: str, target: ImportTarget, where: Message) -> Any:
    written = record.get(f"{name}._spans")
    spans = json.loads(written) if written else (record.get("spans") or {}).get(name)
    key = as_text(record["instance_id"]).strip()
    if not spans or key not in target.contents:  # the unknown id is reported later
        return spans
    text = target.contents[key].text
    page = displayed(text)
    shown = "".join(char for char, _ in page)

    def placed(span: Mapping[str, Any]) -> dict[str, object]:
        start, end, words = span["start"], span["end"], span.get("text")
        label, field = span.get("name") or span["label"], span.get("target_field")
        if span.get("additional_parts"):
            raise InputError(SPAN_IN_PARTS(where=where, item=key))
        # A field with its own display may have been shown as it is, or may be another text.
        is_our_text = field == target.settings.item_properties.text_key
        if field and not words and not (is_our_text and text.startswith(shown[:end])):
            raise InputError(SPAN_OF_FIELD(where=where, item=key, field=field))
        if 0 <= start < end <= len(page) and (not words or words == shown[start:end]):
            return {"start": page[start][1][0], "end": page[end - 1][1][1], "label": label}
        return {"start": start, "end": end, "label": label, "text": words}

    return list(map(placed, spans))
