"""Writes a table's items, verdicts and labels as the files and settings of a study."""

import io
from pathlib import Path

from blindcal.config.settings import Settings
from blindcal.files.limits import ITEM_LENGTH
from blindcal.files.store import FileStore
from blindcal.files.table import EMPTY_CELLS, as_text, check_numbers, counted_length
from blindcal.files.writing import Rows, as_jsonl
from blindcal.formats.items import check_length
from blindcal.formats.label_matching import plain
from blindcal.formats.sheet.question import SCHEME
from blindcal.formats.sheet.sheet import Sheet


def study_of(sheet: Sheet, name: str, store: FileStore) -> dict[str, object]:
    """Its settings, with files in the store."""

    def keep(suffix: str, rows: Rows) -> list[str]:
        written = io.BytesIO("".join(as_jsonl([], rows)).encode())
        return [store.keep(written, f"{Path(sheet.table.name).stem}-{suffix}.jsonl")]

    items, humans = _Items(sheet), sheet.columns.humans
    return {
        "annotation_task_name": name,
        "language": sheet.layout.language,
        "annotation_schemes": [{**sheet.scheme, "description": str(sheet.scheme["description"])}],
        "data_files": keep("items", items.rows()),
        "item_properties": items.properties(),
        "judge_calibration": {
            "recorded": keep("verdicts", _verdicts(sheet)),
            "scores": sheet.scored.settings(is_scale=sheet.is_a_scale),
            "requirements": sheet.requirements,
            "human": {
                "labels": keep("labels", _labels(sheet)) if sheet.has_labels else [],
                "gold": "majority" if len(humans) > 1 else "single",
            },
        },
    }


def is_of_a_sheet(settings: Settings) -> bool:
    """Whether `study_of` made these settings, from a table with human labels."""
    calibration = settings.judge_calibration
    return (
        calibration.labels_are_the_sample
        and not calibration.models
        and [scheme.name for scheme in settings.annotation_schemes] == [SCHEME]
        and [
            name.rpartition("-")[2]
            for name in settings.file_names
            if name not in settings.image_files
        ]
        == ["items.jsonl", "verdicts.jsonl", "labels.jsonl"]
    )


class _Items:
    """Systems, groups and slices keep their columns' names, for the report. Ours give way."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._columns = sheet, sheet.columns
        self._kept = [*sheet.columns.slices, *filter(None, [sheet.columns.group])]
        self._systems = [*filter(None, [sheet.columns.system])]
        self._kept += self._systems
        self._id, self._text, self._length = map(self._free, ("id", "text", "length"))
        self._scores = {judge: self._free(f"score of {judge}") for judge in sheet.columns.scores}

    def properties(self) -> dict[str, object]:
        return {
            "id_key": self._id,
            "text_key": self._text,
            "length_key": self._columns.length and self._length,
            "score_keys": self._scores,
            "system_keys": self._systems,
            "group_key": self._columns.group,
            "slice_keys": self._columns.slices,
        }

    def rows(self) -> Rows:
        table, columns = self._sheet.table, self._columns
        numbers = {self._length: columns.length} if columns.length else {}
        numbers |= {self._scores[judge]: column for judge, column in columns.scores.items()}
        check_numbers(
            (table.where(row), column, as_text(row.cells.get(column)), name == self._length)
            for row in self._sheet.rows
            for name, column in numbers.items()
        )
        copied = numbers | {column: column for column in self._kept}
        for key, row in zip(self._sheet.keys, self._sheet.rows, strict=True):
            text = as_text(row.cells.get(columns.text or ""))
            if counted_length(text) > ITEM_LENGTH.most:
                check_length(table, row, [text])
            fields = {name: as_text(row.cells.get(column)) for name, column in copied.items()}
            yield {self._id: key, self._text: text, **fields}

    def _free(self, name: str) -> str:
        is_taken = name.casefold() in map(str.casefold, self._kept)
        return self._free(f"item {name}") if is_taken else name


def _verdicts(sheet: Sheet) -> Rows:
    for at, (key, row) in enumerate(zip(sheet.keys, sheet.rows, strict=True)):
        for judge in sheet.columns.judges:
            if judge in sheet.scored.written:
                kind, answer = "score", sheet.scored.written[judge][at]
            else:
                kind, answer = "label", sheet.label_in(row, judge)
            # An empty cell was never judged. Any other cell without an answer is a failed call.
            if answer or plain(row.cells.get(judge)) not in {"", *EMPTY_CELLS}:
                column = sheet.columns.reasons.get(judge)
                reason = {"reason": as_text(row.cells.get(column)).strip()} if column else {}
                yield {"item_id": key, "judge": judge, kind: answer, **reason}


def _labels(sheet: Sheet) -> Rows:
    for key, row in zip(sheet.keys, sheet.rows, strict=True):
        for rater in sheet.columns.humans:
            if label := sheet.label_in(row, rater):
                yield {"item_id": key, "rater": rater, "label": label}
