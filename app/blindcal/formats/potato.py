"""Potato's annotation exports, and `llm_labels.jsonl`, which Blindcal writes too."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from blindcal.config.settings import Columns
from blindcal.files.table import Row, Table, as_text
from blindcal.formats.base import Format, ImportTarget, converted
from blindcal.messages import message
from blindcal.schemes.base import Scheme

UNSELECTED = {"", "false", "0", "none"}
RAW_STATE = "instance_id_to_label_to_value"
JUDGE_OUTPUT = message("potato_judge_output", "judge output")


class Potato(Format):
    headers = ("instance_id", "user_id")

    def labels(self, table: Table, target: ImportTarget) -> Table | None:
        is_export = table.has(*self.headers) or table.has("user_id", RAW_STATE)
        # Anyone's table may have these headers. A user who names its columns means those.
        if is_export and target.settings.judge_calibration.human.columns == Columns():
            return converted(table, "Potato", _labels(table, target.schemes))
        return None

    def verdicts(self, table: Table, target: ImportTarget) -> Table | None:
        if table.has("model", "instance_id", "schema_name", "samples"):
            return converted(table, JUDGE_OUTPUT, _verdicts(table, target.schemes))
        return None


def _labels(table: Table, schemes: Mapping[str, Scheme]) -> Iterator[Row]:
    for row in table.rows:
        for record in _records(row.cells):
            made = {"item_id": record["instance_id"], "rater": record["user_id"]}
            for name, scheme in schemes.items():
                label = scheme.from_export(
                    partial(_chosen, record, scheme), partial(_spans, record, name)
                )
                if label is not None:
                    yield Row(row.line, made | {"scheme": name, "label": label})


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
    for item, pairs in cells.get(RAW_STATE, {}).items():
        given: dict[str, dict[str, object]] = defaultdict(dict)
        for label, value in pairs:
            given[label["schema"]][label["name"]] = value
        yield {"instance_id": item, "user_id": cells["user_id"], "labels": given}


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


def _spans(record: Mapping[str, Any], name: str) -> Any:
    written = record.get(f"{name}._spans")
    spans = json.loads(written) if written else (record.get("spans") or {}).get(name)
    return spans and [
        {"start": each["start"], "end": each["end"], "label": each.get("name") or each["label"]}
        for each in spans
    ]
