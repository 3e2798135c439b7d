"""Files that are a grid of cells under a header: delimited text, and a workbook's sheets."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from statistics import median_high
from typing import TextIO

from blindcal.errors import InputError
from blindcal.files.limits import (
    CELLS,
    COLUMNS,
    MAX_FILE_BYTES,
    NAME_LENGTH,
    ROWS,
    count_lines,
)
from blindcal.files.markdown import inside_fences, is_fence, is_rule
from blindcal.files.table import REPEATED, Table, is_same, plain_name, with_place
from blindcal.messages import message, plural

DELIMITERS = ",;\t|"
ROWS_TO_FIND_THE_HEADER = 30
CHARACTERS_TO_FIND_THE_HEADER = 200_000

QUALTRICS_ROWS = plural(
    "qualtrics_rows_left_out",
    "left out {count} more header row of Qualtrics",
    "left out {count} more header rows of Qualtrics",
)

Line = tuple[int, list[str]]

csv.field_size_limit(MAX_FILE_BYTES)


def add_delimited(table: Table, text: TextIO, expected: Collection[str]) -> Table:
    name = table.name
    filled = islice(filter(str.strip, text), ROWS_TO_FIND_THE_HEADER)
    top = [line[:CHARACTERS_TO_FIND_THE_HEADER] for line in filled]
    text.seek(0)

    def header_by(delimiter: str) -> list[str]:
        lines = [next(csv.reader([line], delimiter=delimiter)) for line in top] or [[]]
        return lines[_header_place(lines, expected)]

    def fit(delimiter: str) -> tuple[int, int]:
        header = header_by(delimiter)
        return count_named(header, expected), len(header)

    delimiter = max("\t" * name.lower().endswith(".tsv") + DELIMITERS, key=fit)
    # Unless the header is typed as "id, text", a leading space belongs to its cell.
    header = header_by(delimiter)
    is_spaced = {cell[:1] for cell in header[1:]} == {" "}
    width, most = len(header), count_lines(text)
    if most > ROWS.most or most * width > CELLS.most:  # a cell may hold line breaks, so count
        _check_size(_split(text, name, delimiter, is_spaced), name, expected)
        text.seek(0)
    return add_grid(table, _split(text, name, delimiter, is_spaced), expected, delimiter)


def add_grid(
    table: Table, lines: Iterable[Line], expected: Collection[str], delimiter: str | None
) -> Table:
    name = table.name
    filled = ((number, cells) for number, cells in lines if any(map(str.strip, cells)))
    top = list(islice(filled, ROWS_TO_FIND_THE_HEADER))
    if not top:
        return table
    place = _header_place([cells for _, cells in top], expected)
    written = top[place][1]
    COLUMNS.check(name, len(written))
    NAME_LENGTH.check(name, max(map(len, written)))
    header = _column_names(written, name, expected)
    if extra := _qualtrics_rows(header, [cells for _, cells in top[place + 1 : place + 3]]):
        table.note(QUALTRICS_ROWS(count=extra))
    body: Iterable[Line] = chain(top[place + 1 + extra :], filled)
    if any(is_fence(cells) for _, cells in top[:place]):
        body = inside_fences(body, len(header))
    if delimiter == "|" and any(is_rule(cells) for _, cells in top[place + 1 : place + 2]):
        body = ((at, [*map(str.strip, cells)]) for at, cells in body if not is_rule(cells))
    return table.add_lines(header, _under_header(name, written, body, delimiter))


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


def _under_header(
    name: str, header: list[str], body: Iterable[Line], delimiter: str | None
) -> Iterator[Line]:
    width, plain_header = len(header), list(map(plain_name, header))
    padding = [] if delimiter else [""] * width  # a sheet omits its empty cells
    for number, cells in body:
        if delimiter and len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                message(
                    "csv_row_too_long",
                    "{name}, line {line}, has {count} cells but the header has {expected}. "
                    "Put double quotes around text that holds “{delimiter}”.",
                    name=name,
                    line=number,
                    count=len(cells),
                    expected=width,
                    delimiter=delimiter,
                )
            )
        if width == 1 or not _repeats(plain_header, cells):
            yield number, cells if len(cells) == width else (cells + padding)[:width]


def _column_names(written: list[str], file: str, expected: Collection[str]) -> list[str]:
    """A repeated name gets its place added, unless it is needed or there is no other column."""
    names = [cell.strip() or f"column {number}" for number, cell in enumerate(written, 1)]
    uses = Counter(names)
    for name, count in uses.items():
        if count > 1 and (len(uses) == 1 or name in expected):
            raise InputError(REPEATED(name=file, column=name))
    return [with_place(name, n) if uses[name] > 1 else name for n, name in enumerate(names, 1)]


def _qualtrics_rows(header: list[str], below: list[list[str]]) -> int:
    """Qualtrics adds a row with each question's wording and, in a CSV, a row of import ids."""
    for count, cells in enumerate(below, 1):
        if all('{"ImportId":' in cell for cell in cells if cell.strip()):
            return count
    first = dict(zip(header, below[0], strict=False)) if below else {}
    return int(first.get("ResponseId") == "Response ID" or first.get("StartDate") == "Start Date")


def _repeats(plain_header: list[str], cells: list[str]) -> bool:
    """Joined files repeat their header, and their byte-order mark."""
    for name, cell in zip(plain_header, cells, strict=False):
        bare = cell.lstrip("\ufeff").strip('"')
        if len(bare) > NAME_LENGTH.most or name != plain_name(bare):
            return False
    return len(cells) == len(plain_header)


def _header_place(lines: list[list[str]], expected: Collection[str]) -> int:
    """The line that names most of the expected columns; or else the first non-title line."""
    matches = [count_named(cells, expected) for cells in lines]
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


def count_named(cells: list[str], expected: Collection[str]) -> int:
    names = [cell for cell in cells[: COLUMNS.most + 1] if len(cell) < 200]
    return sum(any(is_same(name, wanted) for name in names) for wanted in expected)
