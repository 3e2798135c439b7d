"""One reader for items, labels and verdicts."""

import io
import math
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from blindcal.errors import InputError, reading_from
from blindcal.files.grids import add_delimited
from blindcal.files.limits import MEGABYTES
from blindcal.files.markdown import json_without_fences
from blindcal.files.records import EMPTY, read_json, read_parquet
from blindcal.files.table import Table
from blindcal.files.workbooks import read_workbook
from blindcal.messages import Message, message, verbatim

DELIMITED, JSON = (".csv", ".tsv", ".txt"), (".json", ".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm")
SUFFIXES = (*DELIMITED, *JSON, *WORKBOOKS, ".parquet")
# Left to choose among all encodings, detection garbles small files.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
EASILY_CONFUSED = {
    "gb18030": message(
        "guessed_gb18030", "guessed to be Chinese GB 18030; if it is not, save it as UTF-8"
    ),
    "cp1252": message(
        "guessed_cp1252", "guessed to be Western Windows-1252; if it is not, save it as UTF-8"
    ),
}
NO_SHEETS = message(
    "file_without_sheets", "{name} is not a workbook, so it has no sheet “{sheet}”. Leave that out."
)
NO_PATHS = message(
    "file_without_paths", "{name} is not JSON, so it has no list at “{path}”. Leave that out."
)


def read_table(
    path: Path,
    expected: Collection[str] = (),
    encoding: str | None = None,
    *,
    sheet: str | None = None,
    rows: str | None = None,
) -> Table:
    """`expected` are names of columns, by which the header is found under any title.

    `sheet` names a workbook's sheet, and `rows` is the dotted path to the list in a JSON file.
    """
    check_file(path, SUFFIXES)
    suffix = path.suffix.lower()
    if sheet and suffix not in WORKBOOKS:
        raise InputError(NO_SHEETS(name=path.name, sheet=sheet))
    if rows and suffix not in JSON:
        raise InputError(NO_PATHS(name=path.name, path=rows))
    with reading_from(path):
        if suffix in JSON:
            text, read_as = _decode(path, encoding)
            table = read_json(text, path.name, read_as, expected, rows)
        elif suffix in DELIMITED:
            text, read_as = _decode(path, encoding)
            table = add_delimited(Table(path.name, read_as), text, expected)
        elif suffix in WORKBOOKS:
            table = read_workbook(path, expected, sheet)
        else:
            table = read_parquet(path)
    if not table.columns:
        raise InputError(EMPTY(name=path.name))
    return table


def check_file(path: Path, suffixes: Collection[str]) -> None:
    """That it is there, is named as a file that can be read, and is not too large."""
    if path.suffix.lower() not in suffixes:
        raise InputError(
            message(
                "file_suffix_unknown",
                "{name} must end in one of {suffixes:commas}.",
                name=path.name,
                suffixes=list(suffixes),
            )
        )
    with reading_from(path):
        MEGABYTES.check(path.name, path.stat().st_size >> 20)


def _decode(path: Path, encoding: str | None) -> tuple[TextIO, Message]:
    candidates = [encoding] if encoding else ENCODINGS
    matches = from_bytes(path.read_bytes(), cp_isolation=candidates, threshold=math.inf)
    # Valid UTF-8 is hardly ever an accident, yet the library can rank GB 18030 above it.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\x00" in str(match):
        raise InputError(
            message(
                "file_not_in_encoding",
                "{name} is not {encoding} text. Save it as UTF-8.",
                name=path.name,
                encoding=encoding,
            )
            if encoding
            else message(
                "file_not_text", "{name} is not plain text. Save it as UTF-8.", name=path.name
            )
        )
    # StringIO would take four bytes a character.
    decoded = json_without_fences(str(match)) if path.suffix.lower() in JSON else str(match)
    found = match.encoding
    del matches, match  # they hold the file's bytes, which would make a third copy below
    # Spans count a cell's characters, so its line breaks stay as written, unless all are bare CRs.
    newline = "" if "\n" in decoded else None
    text = io.TextIOWrapper(io.BytesIO(decoded.encode()), "utf-8", newline=newline)
    if not encoding and (guess := EASILY_CONFUSED.get(found)):
        return text, guess
    return text, verbatim(found.replace("_", "-").upper())
