"""Files that are a grid of cells under a header: delimited text, and workbooks."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import Any, TextIO

from blindcal.errors import InputError
from blindcal.files.limits import (
    CELLS,
    COLUMNS,
    MAX_FILE_BYTES,
    NAME_LENGTH,
    ROWS,
    UNPACKED_MEGABYTES,
    count_lines,
)
from blindcal.files.markdown import inside_fences, is_fence, is_rule
from blindcal.files.table import AT_ROW, Row, Table, as_text, is_same
from blindcal.messages import message

DELIMITERS = ",;\t|"
ROWS_TO_FIND_THE_HEADER = 30
CHARACTERS_TO_FIND_THE_HEADER = 200_000

Line = tuple[int, list[str]]

csv.field_size_limit(MAX_FILE_BYTES)


def delimited_rows(text: TextIO, name: str, expected: Collection[str]) -> Iterator[Row]:
    filled = islice(filter(str.strip, text), ROWS_TO_FIND_THE_HEADER)
    top = [line[:CHARACTERS_TO_FIND_THE_HEADER] for line in filled]
    text.seek(0)

    def header_by(delimiter: str) -> list[str]:
        lines = [next(csv.reader([line], delimiter=delimiter)) for line in top] or [[]]
        return lines[_header_place(lines, expected)]

    def fit(delimiter: str) -> tuple[int, int]:
        header = header_by(delimiter)
        return _matches(header, expected), len(header)

    delimiter = max("\t" * name.lower().endswith(".tsv") + DELIMITERS, key=fit)
    # Unless the header is typed as "id, text", a leading space belongs to its cell.
    header = header_by(delimiter)
    is_spaced = {cell[:1] for cell in header[1:]} == {" "}
    width, most = len(header), count_lines(text)
    if most > ROWS.most or most * width > CELLS.most:  # a cell may hold line breaks, so count
        _check_size(_split(text, name, delimiter, is_spaced), name, expected)
        text.seek(0)
    return _under_header(_split(text, name, delimiter, is_spaced), name, expected, delimiter)


def read_workbook(path: Path, expected: Collection[str], wanted: str | None = None) -> Table:
    """The sheet with the wanted name, or else the first whose header fits best."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        UNPACKED_MEGABYTES.check(path.name, unpacked >> 20)
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            sheet = (
                _sheet_named(wanted, sheets, path.name)
                if wanted
                else max(sheets, key=lambda sheet: _fit_of_sheet(sheet, path.name, expected))
            )
            rows = _under_header(_sheet_lines(sheet, path.name), path.name, expected, None)
            read_as = message("read_as_excel", "Excel, sheet “{sheet}”", sheet=sheet.title)
            return Table(path.name, read_as, AT_ROW, parts=[s.title for s in sheets]).add(rows)
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - a damaged workbook can raise nearly anything
        raise InputError(
            message(
                "workbook_unreadable",
                "{name} is not a readable workbook ({cause}). Save it as .xlsx again.",
                name=path.name,
                cause=str(error),
            )
        ) from None


def _sheet_named(wanted: str, sheets: list[Any], name: str) -> Any:
    for sheet in sorted(sheets, key=lambda sheet: sheet.title != wanted):
        if is_same(sheet.title, wanted):
            return sheet
    raise InputError(
        message(
            "sheet_missing",
            "{name} has no sheet named “{sheet}”. Its sheets are {sheets:commas}.",
            name=name,
            sheet=wanted,
            sheets=[sheet.title for sheet in sheets],
        )
    )


def _split(text: TextIO, name: str, delimiter: str, is_spaced: bool) -> Iterator[Line]:
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            message(
                "csv_stray_quote",
                "{name}, line {line}, has a stray or unclosed double quote. Put quotes around the "
                'whole cell, and write each quote inside the cell twice ("").',
                name=name,
                line=line,
            )
        ) from None


def _check_size(lines: Iterable[Line], name: str, expected: Collection[str]) -> None:
    filled = (cells for _, cells in lines if "".join(cells).strip())
    top = list(islice(filled, ROWS_TO_FIND_THE_HEADER)) or [[]]
    place = _header_place(top, expected)
    header, *first_rows = top[place:]
    COLUMNS.check(name, len(header))
    rows = sum(map(header.__ne__, islice(chain(first_rows, filled), 2 * ROWS.most)))
    rows -= sum(map(is_fence, top[:place]))  # each is closed below
    ROWS.check(name, rows)
    CELLS.check(name, rows * len(header))


def _sheet_lines(sheet: Any, name: str) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for number, cells in enumerate(sheet.iter_rows(), 1):
        ROWS.check(name, number)
        COLUMNS.check(name, len(cells))
        yield number, list(map(_as_shown, cells))


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return as_text(value) if isinstance(value, int | float | None) else str(value)


def _fit_of_sheet(sheet: Any, name: str, expected: Collection[str]) -> tuple[int, bool]:
    top = [cells for _, cells in islice(_sheet_lines(sheet, name), ROWS_TO_FIND_THE_HEADER)]
    return max((_matches(cells, expected) for cells in top), default=0), any(map(any, top))


def _under_header(
    lines: Iterable[Line], name: str, expected: Collection[str], delimiter: str | None
) -> Iterator[Row]:
    filled = ((number, cells) for number, cells in lines if any(map(str.strip, cells)))
    top = list(islice(filled, ROWS_TO_FIND_THE_HEADER))
    if not top:
        return
    place = _header_place([cells for _, cells in top], expected)
    written = top[place][1]
    COLUMNS.check(name, len(written))
    NAME_LENGTH.check(name, max(map(len, written)))
    header = [cell.strip() or f"column {number}" for number, cell in enumerate(written, 1)]
    uses = Counter(map(str.casefold, header))
    for column in header:
        if uses[column.casefold()] > 1:
            raise InputError(
                message(
                    "column_repeated",
                    "{name} has two columns named {column}. Rename one.",
                    name=name,
                    column=column,
                )
            )
    body: Iterable[Line] = chain(top[place + 1 :], filled)
    if any(is_fence(cells) for _, cells in top[:place]):
        body = inside_fences(body, len(header))
    if delimiter == "|" and any(is_rule(cells) for _, cells in top[place + 1 : place + 2]):
        body = ((at, [*map(str.strip, cells)]) for at, cells in body if not is_rule(cells))
    for number, cells in body:
        if delimiter and any(map(str.strip, cells[len(header) :])):
            raise InputError(
                message(
                    "csv_row_too_long",
                    "{name}, line {line}, has {count} cells but the header has {expected}. "
                    "Put double quotes around text that holds “{delimiter}”.",
                    name=name,
                    line=number,
                    count=len(cells),
                    expected=len(header),
                    delimiter=delimiter,
                )
            )
        if len(header) == 1 or not _repeats(written, cells):
            padding = [] if delimiter else [""] * len(header)  # a sheet omits its empty cells
            yield Row(number, dict(zip(header, cells + padding, strict=False)))


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Joined files repeat their header, and their byte-order mark."""
    unmarked = (cell.lstrip("\ufeff").strip('"') for cell in cells)
    return len(cells) == len(header) and all(map(is_same, unmarked, header))


def _header_place(lines: list[list[str]], expected: Collection[str]) -> int:
    """The line that names most of the expected columns; or else the first non-title line."""
    matches = [_matches(cells, expected) for cells in lines]
    if any(matches):
        return matches.index(max(matches))
    widths = [sum(map(bool, map(str.strip, cells[: COLUMNS.most + 1]))) for cells in lines]
    for place, cells in enumerate(lines[:-1]):
        if is_fence(cells) and max(widths[:place], default=0) < widths[place + 1]:
            return place + 1
    return next(
        place
        for place, width in enumerate(widths)
        if 2 * width > median_high(widths) or not any(widths)
    )


def _matches(cells: list[str], expected: Collection[str]) -> int:
    names = [cell for cell in cells[: COLUMNS.most + 1] if len(cell) < 200]
    return sum(any(is_same(name, wanted) for name in names) for wanted in expected)
