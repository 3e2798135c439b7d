"""One reader for items, labels and verdicts."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from charset_normalizer import from_bytes

from app.errors import InputError

MAX_FILE_BYTES = 500 * 1024 * 1024
# Left to choose among all encodings, detection garbles small files.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
DELIMITERS = ",;\t"

csv.field_size_limit(MAX_FILE_BYTES)


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    encoding: str
    columns: list[str]
    rows: list[Row]

    def column(self, wanted: str) -> str | None:
        """The column with this name, whatever its letter case."""
        if wanted in self.columns:
            return wanted
        folded = wanted.strip().casefold()
        return next((name for name in self.columns if name.strip().casefold() == folded), None)

    def require(self, *wanted: str) -> list[str]:
        found = [self.column(name) for name in wanted]
        if missing := [name for name, column in zip(wanted, found, strict=True) if column is None]:
            raise InputError(
                f"{self.name} has no column named {' or '.join(missing)}. "
                f"Its columns are {', '.join(self.columns)}."
            )
        return [column for column in found if column is not None]

    def where(self, row: Row) -> str:
        return f"{self.name}, line {row.line}"


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def read_table(path: Path) -> Table:
    """Read CSV, TSV or JSON Lines. Cells of the first two stay text, exactly as typed."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path.name} must end in one of {', '.join(READERS)}.")
    lines, encoding = _decode(path)
    rows = list(reader(lines, path.name))
    if not rows:
        raise InputError(f"{path.name} has no rows of data.")
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    return Table(path.name, encoding, columns, rows)


def _decode(path: Path) -> tuple[TextIO, str]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path.name} is over {MAX_FILE_BYTES >> 20} MB. Split it.")
        match = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0).best()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if match is None or "\x00" in str(match):
        raise InputError(f"{path.name} is not a text file. Save it as UTF-8 CSV or JSON Lines.")
    # StringIO would take four bytes a character.
    return io.TextIOWrapper(io.BytesIO(str(match).encode()), "utf-8"), match.encoding


def _delimited_rows(lines: TextIO, name: str) -> Iterator[Row]:
    first_line = next((line for line in lines if line.strip()), "")
    lines.seek(0)
    default = "\t" if name.lower().endswith(".tsv") else ","
    delimiter = max(
        default + DELIMITERS, key=lambda d: len(next(csv.reader([first_line], delimiter=d)))
    )
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    header: list[str] = []
    line = 1
    try:
        for cells in reader:
            if not any(cell.strip() for cell in cells):
                pass
            elif not header:
                header = _header(cells, name)
            elif any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{name}, line {line}, has {len(cells)} cells but the header has "
                    f"{len(header)}. Put double quotes around text that holds “{delimiter}”."
                )
            else:
                yield Row(line, dict(zip(header, cells, strict=False)))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}, has a stray or unclosed double quote. "
            'Put quotes around the whole cell, and double each one inside it ("").'
        ) from None


def _header(cells: list[str], name: str) -> list[str]:
    header = [cell.strip() or f"column {number}" for number, cell in enumerate(cells, 1)]
    if repeated := [column for column in header if header.count(column) > 1]:
        raise InputError(f"{name} has two columns named {repeated[0]}. Rename one.")
    return header


def _json_rows(lines: TextIO, name: str) -> Iterator[Row]:
    for line, source in enumerate(lines, 1):
        if not source.strip():
            continue
        try:
            cells = json.loads(source)
            if "\\u" in source:
                as_text(cells).encode()  # half an emoji could be stored, but never shown
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}, is not valid JSON: {error}.") from None
        if not isinstance(cells, dict):
            raise InputError(f'{name}, line {line}, must be one object, such as {{"text": "…"}}.')
        yield Row(line, cells)


READERS = {".csv": _delimited_rows, ".tsv": _delimited_rows, ".jsonl": _json_rows}
