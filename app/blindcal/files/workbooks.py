"""Excel's workbooks."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import IO, Any

from blindcal.errors import InputError
from blindcal.files.grids import ROWS_TO_FIND_THE_HEADER, Line, add_grid, count_named
from blindcal.files.limits import COLUMNS, ROWS, UNPACKED_MEGABYTES
from blindcal.files.table import AT_ROW, Table, as_text, is_same
from blindcal.messages import message

# Only control characters: openpyxl drops the mark that tells a typed _x0041_ from an escape.
ESCAPED = re.compile("_x(?!0000)(00[01][0-9A-Fa-f])_")
FORMULA = re.compile(rb"</(\w+:)?f>")
NEVER_CALCULATED = b'fullCalcOnLoad="1"'

OTHER_SHEETS = message("sheets_left_out", "left out other sheets that fit as well: {sheets:commas}")
NO_SUCH_SHEET = message(
    "sheet_missing", "{name} has no sheet named “{sheet}”. Its sheets are {sheets:commas}."
)
NO_RESULT = message(
    "formula_without_result",
    "{name}, cell {cell}, holds the formula {formula}, but not its result. Open the workbook in "
    "Excel or LibreOffice, and save it.",
)
UNREADABLE = message(
    "workbook_unreadable", "{name} is not a readable workbook ({cause}). Save it as .xlsx again."
)


def read_workbook(path: Path, expected: Collection[str], wanted: str | None = None) -> Table:
    """The sheet with the wanted name, or else the first whose header fits best."""
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            UNPACKED_MEGABYTES.check(path.name, unpacked >> 20)
            placeholders = _placeholders(archive)
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = _sheets(file, with_results=True)
            title, *others = _best_titles(sheets, path.name, expected, wanted)
            read_as = message("read_as_excel", "Excel, sheet “{sheet}”", sheet=title)
            table = Table(path.name, read_as, AT_ROW, parts=list(sheets))
            add_grid(table, _lines(sheets[title], path.name), expected, None)
            if placeholders:
                formulas = _sheets(file, with_results=False)[title]
                _check_formulas(formulas, sheets[title], placeholders, path.name)
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - a damaged workbook can raise nearly anything
        raise InputError(UNREADABLE(name=path.name, cause=str(error))) from None
    if others:
        table.note(OTHER_SHEETS(sheets=others))
    return table


def _sheets(file: IO[bytes], with_results: bool) -> dict[str, Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(file, read_only=True, data_only=with_results).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write wrong ones
    return {sheet.title: sheet for sheet in sheets}


def _best_titles(
    sheets: dict[str, Any], name: str, expected: Collection[str], wanted: str | None
) -> list[str]:
    if not wanted:
        fits = {title: _fit(sheet, name, expected) for title, sheet in sheets.items()}
        return [title for title, fit in fits.items() if fit == max(fits.values())]
    for title in sorted(sheets, key=lambda title: title != wanted):
        if is_same(title, wanted):
            return [title]
    raise InputError(NO_SUCH_SHEET(name=name, sheet=wanted, sheets=list(sheets)))


def _fit(sheet: Any, name: str, expected: Collection[str]) -> tuple[int, bool]:
    top = [cells for _, cells in islice(_lines(sheet, name), ROWS_TO_FIND_THE_HEADER)]
    return max((count_named(cells, expected) for cells in top), default=0), any(map(any, top))


def _lines(sheet: Any, name: str) -> Iterator[Line]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        ROWS.check(name, number)
        COLUMNS.check(name, len(cells))
        yield number, list(map(_as_shown, cells))


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return as_text(value) if isinstance(value, int | float | None) else str(value)


def _placeholders(archive: zipfile.ZipFile) -> tuple[int | None, ...]:
    """What stands for a result that was never calculated: openpyxl stores none, XlsxWriter 0."""
    names = archive.namelist()
    if not any(FORMULA.search(archive.read(name)) for name in names if "worksheets/" in name):
        return ()
    books = (archive.read(name) for name in names if name.endswith("workbook.xml"))
    return (None, 0) if any(NEVER_CALCULATED in book for book in books) else (None,)


def _check_formulas(formulas: Any, results: Any, placeholders: Collection[Any], name: str) -> None:
    for rows in zip(formulas.iter_rows(), results.iter_rows(), strict=True):
        for cell, result in zip(*rows, strict=True):
            if cell.data_type == "f" and result.data_type == "n" and result.value in placeholders:
                formula = str(getattr(cell.value, "text", cell.value))[:60]
                raise InputError(NO_RESULT(name=name, cell=cell.coordinate, formula=formula))
