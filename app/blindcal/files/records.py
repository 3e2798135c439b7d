"""Files that are a list of records: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from blindcal.errors import InputError
from blindcal.files.limits import MAX_FILE_BYTES, MAX_ROWS, check_size
from blindcal.files.table import Row, Table

WRAPPERS = ("data", "items", "rows", "records")


def read_json(text: TextIO, name: str, encoding: str) -> Table:
    """One object a line, or one array of objects, which may be wrapped in an object."""
    top = [line.strip() for line in islice(filter(str.strip, text), 2)]
    text.seek(0)
    is_one_a_line = len(top) == 2 and top[0].endswith("}") and not top[0].startswith("[")
    if is_one_a_line or not top:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        table = Table(name, f"JSON Lines, {encoding}")
        return table.add(_objects(table, ((n, _parse(line, name, n)) for n, line in lines)))
    document = _parse(text.read(), name, 1)
    table = Table(name, f"JSON, {encoding}", "record")
    return table.add(_objects(table, enumerate(_records_in(document), 1)))


def read_parquet(path: Path) -> Table:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError("Parquet needs an extra: pip install 'blindcal[parquet]'.") from None
    table = Table(path.name, "Parquet", "row")
    try:
        file = pyarrow.parquet.ParquetFile(path)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        check_size(path.name, file.metadata.num_rows, MAX_ROWS, "rows")
        check_size(f"{path.name}, once unpacked,", unpacked >> 20, MAX_FILE_BYTES >> 20, "MB")
        return table.add(_objects(table, enumerate(_parquet_records(file, path.name), 1)))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a readable Parquet file ({error}).") from None


def _parquet_records(file: Any, name: str) -> Iterator[Any]:
    size = 0
    for batch in file.iter_batches(100):
        size += batch.nbytes  # one stored value can stand for any number of cells
        check_size(f"{name}, once unpacked,", size >> 20, MAX_FILE_BYTES >> 20, "MB")
        yield from json.loads(json.dumps(batch.to_pylist(), default=str), parse_constant=_missing)


def _records_in(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    for wrapper in WRAPPERS if isinstance(document, dict) else ():
        if isinstance(document.get(wrapper), list):
            return list(document[wrapper])
    return [document]


def _objects(table: Table, records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    for number, record in records:
        if not isinstance(record, dict):
            where = table.where(Row(number, {}))
            raise InputError(f'{where}, must be one object, such as {{"text": "…"}}.')
        yield Row(number, record)


def _parse(source: str, name: str, line: int) -> Any:
    try:
        parsed = json.loads(source, parse_constant=_missing)
        if "\\u" in source:
            json.dumps(parsed, ensure_ascii=False).encode()  # half an emoji could never be shown
    except json.JSONDecodeError as error:
        line += error.lineno - 1 if source.strip().count("\n") else 0
        raise InputError(f"{name}, line {line}, is not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {line}, is not valid JSON: {error}.") from None
    return parsed


def _missing(_constant: str) -> None:
    """NaN is how data frames write an empty cell."""
