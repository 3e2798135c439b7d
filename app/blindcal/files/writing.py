"""Writes rows as JSON Lines, or as CSV that Excel opens as it is."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from blindcal.errors import writing_to
from blindcal.files.scratch import scratch_folder
from blindcal.files.table import as_text

FORMULA = re.compile(
    r"'*\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]"
)  # Chinese Excel takes fullwidth too
NUMBER = re.compile(r"-?\d+(\.\d+)?")

Rows = Iterable[Mapping[str, object]]
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def as_jsonl(_columns: Sequence[str], rows: Rows) -> Iterator[str]:
    return (_encode(row) + "\n" for row in rows)


def as_csv(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    yield "\ufeff" + _line(columns)  # without the mark, Excel does not take it for UTF-8
    yield from (_line(row.get(column) for column in columns) for row in rows)


def unguarded(text: str) -> str:
    """Takes off the apostrophe that kept a cell from being a formula."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def _line(cells: Iterable[object]) -> str:
    texts = map(as_text, cells)
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text for text in texts
    )
    return line.getvalue()


FORMATS = {"csv": as_csv, "jsonl": as_jsonl}


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """A reader finds the old file or the new one, never half of either."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as scratch:
            with (scratch / path.name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
            (scratch / path.name).replace(path)
