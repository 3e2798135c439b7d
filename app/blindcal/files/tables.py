"""One reader for items, labels and verdicts."""

import io
import math
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from blindcal.errors import InputError
from blindcal.files.grids import delimited_rows, read_workbook
from blindcal.files.limits import MAX_FILE_BYTES, check_size
from blindcal.files.records import read_json, read_parquet
from blindcal.files.table import Table

DELIMITED, JSON = (".csv", ".tsv", ".txt"), (".json", ".jsonl", ".ndjson")
SUFFIXES = (*DELIMITED, *JSON, ".xlsx", ".xlsm", ".parquet")
# Left to choose among all encodings, detection garbles small files.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
EASILY_CONFUSED = {"gb18030": "Chinese GB 18030", "cp1252": "Western Windows-1252"}


def read_table(path: Path, expected: Collection[str] = (), encoding: str | None = None) -> Table:
    """`expected` are names of columns, by which the header is found under any title."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path.name} must end in one of {', '.join(SUFFIXES)}.")
    try:
        check_size(path.name, path.stat().st_size >> 20, MAX_FILE_BYTES >> 20, "MB")
        if suffix in JSON:
            text, encoding = _decode(path, encoding)
            table = read_json(text, path.name, encoding)
        elif suffix in DELIMITED:
            text, encoding = _decode(path, encoding)
            table = Table(path.name, encoding).add(delimited_rows(text, path.name, expected))
        else:
            table = read_parquet(path) if suffix == ".parquet" else read_workbook(path, expected)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not table.columns:
        raise InputError(f"{path.name} has no rows of data.")
    return table


def _decode(path: Path, encoding: str | None) -> tuple[TextIO, str]:
    candidates = [encoding] if encoding else ENCODINGS
    matches = from_bytes(path.read_bytes(), cp_isolation=candidates, threshold=math.inf)
    # Valid UTF-8 is hardly ever an accident, yet the library can rank GB 18030 above it.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\x00" in str(match):
        raise InputError(f"{path.name} is not {encoding or 'plain'} text. Save it as UTF-8.")
    # StringIO would take four bytes a character.
    text = io.TextIOWrapper(io.BytesIO(str(match).encode()), "utf-8")
    if not encoding and (guess := EASILY_CONFUSED.get(match.encoding)):
        return text, f"guessed to be {guess}; if it is not, save it as UTF-8"
    return text, match.encoding.replace("_", "-").upper()
