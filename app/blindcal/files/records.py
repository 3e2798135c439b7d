"""Files that are a list of records: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from blindcal.errors import InputError
from blindcal.files.layouts import NO_LISTS, records_in
from blindcal.files.limits import ROWS, UNPACKED_MEGABYTES, count_lines
from blindcal.files.table import AT_RECORD, AT_ROW, Row, Table, as_data_address
from blindcal.messages import Message, message, verbatim

EMPTY = message("file_empty", "{name} has no rows of data.")
NOT_JSON = message("json_invalid", "{name}, line {line}, is not valid JSON: {cause}.")


def read_json(
    text: TextIO, name: str, encoding: Message, expected: Collection[str], rows: str | None
) -> Table:
    """One object a line, or one document that holds the records."""
    top = [line.strip() for line in islice(filter(str.strip, text), 2)]
    text.seek(0)
    is_one_a_line = len(top) == 2 and top[0].endswith("}") and not top[0].startswith("[")
    if is_one_a_line or not top:
        if rows:
            raise InputError(NO_LISTS(name=name, path=rows))
        ROWS.check(name, count_lines(text))
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        table = Table(name, message("read_as_jsonl", "JSON Lines, {encoding}", encoding=encoding))
        return table.add(
            _objects(table, ((n, _parse(line, name, n)) for n, line in lines))
        ).merge_spellings()
    document = _parse(text.read(), name, 1)
    table = Table(name, message("read_as_json", "JSON, {encoding}", encoding=encoding), AT_RECORD)
    records = records_in(document, table, expected, rows)
    ROWS.check(name, len(records))
    return table.add(_objects(table, enumerate(records, 1))).merge_spellings()


def read_parquet(path: Path) -> Table:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            message(
                "parquet_not_installed",
                "Reading Parquet needs an extra package: pip install 'blindcal[parquet]'.",
            )
        ) from None
    table = Table(path.name, verbatim("Parquet"), AT_ROW)
    try:
        file = pyarrow.parquet.ParquetFile(path)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        ROWS.check(path.name, file.metadata.num_rows)
        UNPACKED_MEGABYTES.check(path.name, unpacked >> 20)
        return table.add(_objects(table, enumerate(_parquet_records(file, path.name), 1)))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            message(
                "parquet_unreadable",
                "{name} is not a readable Parquet file ({cause}).",
                name=path.name,
                cause=str(error),
            )
        ) from None


def _parquet_records(file: Any, name: str) -> Iterator[Any]:
    size = 0
    for batch in file.iter_batches(100):
        size += batch.nbytes  # one stored value can stand for any number of cells
        UNPACKED_MEGABYTES.check(name, size >> 20)
        yield from _as_json(_without_nanoseconds(batch).to_pylist())


def _without_nanoseconds(batch: Any) -> Any:
    """Python's own times end at microseconds, so finer ones become text."""
    import pyarrow

    def retyped(field: Any, as_text: bool) -> Any:
        kind, types = field.type, pyarrow.types
        if types.is_struct(kind):
            kind = pyarrow.struct([retyped(inner, as_text) for inner in kind])
        elif types.is_map(kind):
            kind = pyarrow.map_(kind.key_field, retyped(kind.item_field, as_text))
        elif types.is_list(kind) or types.is_large_list(kind):
            kind = pyarrow.large_list(retyped(kind.value_field, as_text))
        elif getattr(kind, "unit", None) == "ns" and as_text:
            kind = pyarrow.string()
        elif getattr(kind, "unit", None) == "ns" and types.is_timestamp(kind):
            kind = pyarrow.timestamp("us", kind.tz)
        elif getattr(kind, "unit", None) == "ns":
            kind = pyarrow.time64("us") if types.is_time(kind) else pyarrow.duration("us")
        return field.with_type(kind)

    if "[ns" not in str(batch.schema.types):
        return batch
    columns = {}
    for field, column in zip(batch.schema, batch.columns, strict=True):
        try:
            columns[field.name] = column.cast(retyped(field, as_text=False).type)
        except pyarrow.ArrowInvalid:
            columns[field.name] = column.cast(retyped(field, as_text=True).type)
    return pyarrow.table(columns)


def _as_json(value: object) -> Any:
    return json.loads(json.dumps(value, default=_plain), parse_constant=_missing)


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, bytes) and (address := as_data_address(value)):
        return address
    if isinstance(value, bytes):  # some writers store text without saying that it is text
        with suppress(UnicodeDecodeError):
            return value.decode()
    return str(value)


def _objects(table: Table, records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(
                message(
                    "record_not_an_object",
                    "{where}, must be one object, such as {example}.",
                    where=table.where(Row(number, {})),
                    example='{"text": "…"}',
                )
            )
        yield Row(number, record)


def _parse(source: str, name: str, line: int) -> Any:
    try:
        parsed = json.loads(source, parse_constant=_missing)
        if "\\u" in source:
            json.dumps(parsed, ensure_ascii=False).encode()  # half an emoji could never be shown
    except json.JSONDecodeError as error:
        line += error.lineno - 1 if source.strip().count("\n") else 0
        raise InputError(NOT_JSON(name=name, line=line, cause=error.msg)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(NOT_JSON(name=name, line=line, cause=str(error))) from None
    return parsed


def _missing(_constant: str) -> None:
    """NaN is how data frames write an empty cell."""
