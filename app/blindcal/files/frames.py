"""Tables that a program holds in memory: data frames and lists of dicts."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from datetime import datetime, time
from decimal import Decimal
from enum import Enum
from operator import length_hint
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_pandas, is_pandas_like_dataframe
from narwhals.stable.v2.typing import IntoFrame

from blindcal.errors import InputError
from blindcal.files.limits import CELLS, COLUMNS, NESTING, ROWS
from blindcal.files.records import EMPTY
from blindcal.files.table import AT_RECORD, AT_ROW, Row, Table, as_data_address, as_text
from blindcal.files.writing import write_whole
from blindcal.messages import message

InMemory = IntoFrame | Iterable[Mapping[Any, object]]

A_FRAME = message("read_as_frame", "a data frame")
DICTS = message("read_as_list_of_dicts", "a list of dicts")
NOT_A_TABLE = message(
    "table_not_in_memory",
    "The table must be a path, a data frame or a list of dicts, not a {given}.",
)
NOT_A_DICT = message("record_not_a_dict", "{where}, must be a dict, not a {given}.")
SAME_NAME = message(
    "frame_columns_repeated",
    "{name} has more than one column named {columns:commas}. Rename or drop the extra columns.",
)
HALF_A_CHARACTER = message(
    "frame_text_invalid",
    "{where}, has text that is not valid Unicode, such as half of an emoji. Correct that cell.",
)


def is_frame(given: object) -> bool:
    if is_pandas_like_dataframe(given):  # narwhals would refuse one with repeated column names
        return True
    return isinstance(nw.from_native(given, pass_through=True), nw.DataFrame | nw.LazyFrame)


def table_in_memory(given: Any, name: str = "the table") -> Table:
    """Its cells are JSON values, whichever types the program used."""
    if is_frame(given):
        table, records = Table(name, A_FRAME, AT_ROW), _records_of(given, name)
    elif isinstance(given, Sequence | Iterator):
        ROWS.check(name, length_hint(given))
        table, records = Table(name, DICTS, AT_RECORD), iter(given)
    else:
        raise InputError(NOT_A_TABLE(given=type(given).__name__))
    table.add(_row(table, number, record) for number, record in enumerate(records, 1))
    table.merge_spellings()
    if not table.columns:
        raise InputError(EMPTY(name=name))
    return table


def save_as_json(table: Table, path: Path) -> None:
    """The same table always gives the same bytes. They are ASCII, so no encoding is guessed."""
    rows = (("," if at else "") + json.dumps(row.cells) for at, row in enumerate(table.rows))
    write_whole(path, ["[", *rows, "]"])


def _records_of(native: Any, name: str) -> Iterator[dict[str, object]]:
    frame = nw.from_native(_flattened(native, name) if is_pandas_like_dataframe(native) else native)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.head(ROWS.most + 1).collect()
    rows, width = frame.shape
    ROWS.check(name, rows)
    COLUMNS.check(name, width)
    CELLS.check(name, rows * width)
    names = frame.columns
    for cells in zip(*map(_cells_of, frame.iter_columns()), strict=True):
        yield dict(zip(names, cells, strict=True))


def _flattened(frame: Any, name: str) -> Any:
    """A pandas frame with one text name for each column. A named index becomes columns."""
    names = list(map(_column_name, frame.columns))
    if repeated := [each for each, count in Counter(names).items() if count > 1]:
        raise InputError(SAME_NAME(name=name, columns=repeated))
    flat = frame.set_axis(names, axis="columns")
    for level, title in reversed(list(enumerate(frame.index.names))):
        if title is not None and _column_name(title) not in flat.columns:
            flat.insert(0, _column_name(title), frame.index.get_level_values(level))
    return flat


def _column_name(given: object) -> str:
    """The levels of a MultiIndex are joined as the keys of nested objects are."""
    levels = given if isinstance(given, tuple) else [given]
    return ".".join(filter(None, (as_text(_plain(level)) for level in levels)))


def _cells_of(column: nw.Series[Any]) -> list[Any]:
    """Short floats keep their type, since `to_list` widens 0.7 to 0.699999988."""
    if column.implementation.is_pandas_like():  # there, even categories can be floats
        values = np.asarray(column.to_native())
        if values.dtype in (np.float16, np.float32):
            return list(values)
    dtype = column.dtype
    return [_narrowed(cell, dtype) for cell in column.to_list()]


def _narrowed(cell: object, dtype: object) -> object:
    match cell, dtype:
        case float(number), nw.Float32():
            return np.float32(number)
        case list(parts), nw.List(inner=inner) | nw.Array(inner=inner):
            return [_narrowed(part, inner) for part in parts]
        case dict(parts), nw.Struct(fields=fields):
            return {each.name: _narrowed(parts[each.name], each.dtype) for each in fields}
    return cell


def _row(table: Table, number: int, record: object) -> Row:
    place = Row(number, {})
    if not isinstance(record, Mapping):
        raise InputError(NOT_A_DICT(where=table.where(place), given=type(record).__name__))
    try:
        return Row(number, _plain(record))
    except UnicodeEncodeError:
        raise InputError(HALF_A_CHARACTER(where=table.where(place))) from None
    except RecursionError:
        raise InputError(NESTING.refusal(name=table.where(place), limit=NESTING.most)) from None


def _plain(cell: object) -> Any:
    match cell:
        case Enum():
            return _plain(cell.value)
        case str():
            return cell.encode().decode()  # raises for half an emoji, which could never be stored
        case None | bool() | int():
            return cell
        case float() | np.floating() | Decimal():
            return _number(cell)
        case Mapping():
            return {_column_name(key): _plain(inner) for key, inner in cell.items()}
        case bytes() if address := as_data_address(cell):
            return address
        case bytes():
            return cell.decode(errors="replace")
        case Set():
            return sorted(map(_plain, cell), key=as_text)
        case list() | tuple():
            return list(map(_plain, cell))
        case np.ndarray() if cell.ndim:
            return list(map(_plain, cell))
        case np.datetime64():
            return _plain(cell.astype("datetime64[us]").item())
        case _ if (pandas := get_pandas()) and (cell is pandas.NA or cell is pandas.NaT):
            return None
        case datetime() if cell.tzinfo is None and cell.time() == time.min:
            return str(cell.date())  # pandas holds a date as its midnight
    return _plain(cell.tolist() if hasattr(cell, "tolist") else str(cell))


def _number(cell: object) -> int | float | str | None:
    """Read from its printed digits, so that a 32-bit 0.7 still meets a threshold of 0.7."""
    number = float(digits := str(cell))
    if not math.isfinite(number):
        return None if math.isnan(number) else str(number)
    # One missing value turns a column of whole numbers into floats.
    return int(Decimal(digits)) if number.is_integer() else number
