"""A quick look at the start of a file, to recognise it. Nothing here raises."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from blindcal.errors import InputError
from blindcal.files.reading import JSON
from blindcal.formats.results.streaming import CHUNK, Cursor, json_file

MOST_KEYS = 200


def start_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            start = file.read(CHUNK)
    except OSError:
        return ""
    return start.decode(json.detect_encoding(start), errors="replace")


def first_columns(path: Path) -> set[str]:
    """The header of a table, or the keys of the first record. An unnamed column is ""."""
    if path.suffix.lower() in JSON:
        return {key for key in first_keys(path) if "." not in key}
    if path.suffix.lower() == ".parquet":
        return _parquet_columns(path)
    lines = (line for line in start_of(path).splitlines() if not line.startswith("sep="))
    header = next(filter(str.strip, lines), "")
    return {name.strip('" ') for name in re.split("[,;\t]", header)}


def _parquet_columns(path: Path) -> set[str]:
    try:
        import pyarrow.parquet
    except ImportError:
        return set()
    try:
        return set(pyarrow.parquet.read_schema(path).names)
    except (pyarrow.ArrowException, OSError):
        return set()


def first_keys(path: Path) -> set[str]:
    """The keys of a JSON file's first record, and as `outer.inner` the first keys within those.

    A list stands for its first element. The search ends early in a long list.
    """
    found: set[str] = set()
    try:
        with json_file(path) as cursor:
            next(cursor.records(), None)
            for key in cursor.members():
                found.add(key)
                for count, inner in enumerate(_keys_within(cursor)):
                    if count > MOST_KEYS and inner is None:
                        return found
                    if count <= MOST_KEYS and inner is not None:
                        found.add(f"{key}.{inner}")
                if len(found) > 10 * MOST_KEYS:
                    break
    except InputError:
        pass  # `read` names the damage, if what came before it is recognised
    return found


def _keys_within(cursor: Cursor) -> Iterator[str | None]:
    """None for each further element of a list."""
    for number, _ in enumerate(cursor.elements()):
        yield from [None] if number else cursor.members()
    yield from cursor.members()
