"""Reads JSON of any size in little memory, by skipping what is not asked for."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import ijson

from blindcal.errors import InputError, reading_from
from blindcal.files.limits import NESTING, Limit
from blindcal.messages import message

CHUNK = 2**16
TEXT_LENGTH = Limit(
    60_000_000,
    message(
        "results_text_too_long",
        "{name} has a single text of over {limit:,} characters, which is the limit.",
    ),
)
NOT_JSON = message(
    "results_not_json",
    "{name} is not valid JSON ({cause}). It may be damaged or cut short. Export it again.",
)
_NOT_FINITE = re.compile("NaN|-?Infinity")
LONGEST_ESCAPE = len(r"\ud83d\ude00")
_UNFINISHED_ESCAPE = re.compile(r"\\(u.{0,3}|ud[89ab]..)?\Z", re.I)
_HALF_A_CHARACTER = re.compile(r"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..", re.I)
_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class Cursor:
    """Stands before one value. A value that the caller does not read is skipped."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        source = _StrictJson(stream, name)
        self._events: Iterator[tuple[str, Any]] = ijson.basic_parse(source, multiple_values=True)
        self._next: tuple[str, Any] | None = None

    def documents(self) -> Iterator[None]:
        """Stands before each top-level value in turn. JSON Lines has many."""
        return self._elements()

    def records(self) -> Iterator[None]:
        """Stands before each line of JSON Lines, or each element of one array."""
        for _ in self.documents():
            if self.is_array:
                yield from self.elements()
            else:
                yield

    @property
    def is_array(self) -> bool:
        return self._next is not None and self._next[0] == "start_array"

    def elements(self) -> Iterator[None]:
        """Stands before each element of an array. Any other value has none."""
        if self.is_array:
            self._next = None
            yield from self._elements()

    def members(self) -> Iterator[str]:
        """Stands before the value of each key of an object. Any other value has none."""
        if self._next is None or self._next[0] != "start_map":
            return
        for event, key in self._events:
            if event == "end_map":
                break
            self._next = next(self._events)
            yield key
            self._skip()
        self._next = None

    def picked(self, keys: Collection[str]) -> dict[str, Any]:
        return {key: self.value() for key in self.members() if key in keys}

    def value(self) -> Any:
        assert self._next is not None
        (event, value), self._next = self._next, None
        return self._built(event, value, 0)

    def _built(self, event: str, value: Any, depth: int) -> Any:
        if event not in _DEPTH:
            return float(value) if isinstance(value, Decimal) else value
        NESTING.check(self.name, depth)
        members, elements = {}, []
        for inner, found in self._events:
            if inner == "map_key":
                members[found] = self._built(*next(self._events), depth + 1)
            elif inner in ("end_map", "end_array"):
                break
            else:
                elements.append(self._built(inner, found, depth + 1))
        return members if event == "start_map" else elements

    def _elements(self) -> Iterator[None]:
        for event in self._events:
            if event[0] == "end_array":
                return
            self._next = event
            yield
            self._skip()

    def _skip(self) -> None:
        depth, self._next = _DEPTH.get(self._next[0], 0) if self._next else 0, None
        for event, _ in self._events if depth else ():
            if event in _DEPTH and not (depth := depth + _DEPTH[event]):
                return


class _StrictJson:
    """UTF-8 with null in place of NaN and Infinity, which Python writes and the parser refuses."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        buffered = io.BufferedReader(stream)  # type: ignore[type-var]
        self._text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]))
        self._name, self._is_in_string, self._string_length = name, False, 0

    def read(self, size: int) -> bytes:
        # The parser scans an unfinished string again for each chunk, so chunks grow with it.
        chunk = self._text.read(max(CHUNK, self._string_length)) if size else ""
        masked = chunk.replace("\\\\", "__")
        for _ in range(LONGEST_ESCAPE):
            if _UNFINISHED_ESCAPE.search(masked[-LONGEST_ESCAPE:]):
                last = self._text.read(1)
                chunk, masked = chunk + last, (masked + last).replace("\\\\", "__")
        masked = masked.replace('\\"', "__")
        if "\\ud" in masked or "\\uD" in masked:
            chunk = _without_half_characters(chunk, masked)
        began_in_string, quotes = self._is_in_string, masked.count('"')
        self._is_in_string ^= quotes % 2 == 1
        self._string_length = 0 if quotes else self._string_length + len(chunk)
        TEXT_LENGTH.check(self._name, self._string_length)
        for _ in "-Infinity":
            if not self._is_in_string and (chunk[-1:].isalpha() or chunk.endswith("-")):
                last = self._text.read(1)
                chunk, masked = chunk + last, masked + last
        if "NaN" not in chunk and "Infinity" not in chunk:
            return chunk.encode()
        return _with_nulls(chunk, masked, began_in_string).encode()


def _without_half_characters(chunk: str, masked: str) -> str:
    """A tool that cuts a text short can cut an emoji in two."""
    parts, position = [], 0
    for half in _HALF_A_CHARACTER.finditer(masked):
        parts += [chunk[position : half.start()], r"\ufffd"]
        position = half.end()
    return "".join(parts) + chunk[position:]


def _with_nulls(chunk: str, masked: str, is_in_string: bool) -> str:
    """`masked` is as long as `chunk`, and its only quotes are those around strings."""
    parts, position = [], 0
    for word in _NOT_FINITE.finditer(masked):
        is_in_string ^= masked.count('"', position, word.start()) % 2 == 1
        parts += [chunk[position : word.start()], word[0] if is_in_string else "null"]
        position = word.end()
    return "".join(parts) + chunk[position:]


@contextmanager
def json_in(stream: IO[bytes], name: str) -> Iterator[Cursor]:
    try:
        yield Cursor(stream, name)
    except (ijson.JSONError, UnicodeError) as error:
        cause = re.sub(r"^b['\"]|\\n.*", "", str(error).strip().partition("\n")[0]).rstrip(".")
        raise InputError(NOT_JSON(name=name, cause=cause)) from None


@contextmanager
def json_file(path: Path) -> Iterator[Cursor]:
    with reading_from(path), path.open("rb") as stream, json_in(stream, path.name) as cursor:
        yield cursor


def json_records(path: Path) -> Iterator[Any]:
    """Each line of JSON Lines, or each element of one array."""
    with json_file(path) as cursor:
        yield from (cursor.value() for _ in cursor.records())
