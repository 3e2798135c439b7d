"""A user's table, whatever file it came from."""

import base64
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, Self

from blindcal.errors import InputError, listing, reason_of
from blindcal.files.limits import CELL_LENGTH, CELLS, COLUMNS, NAME_LENGTH, NESTING, ROWS
from blindcal.messages import Message, message, sentences
from blindcal.text import half_width

ABSENT: Any = object()
LINES_AT_ONCE = 200

AT_LINE = message("at_line", "{name}, line {number}")
AT_ROW = message("at_row", "{name}, row {number}")
AT_RECORD = message("at_record", "{name}, record {number}")
REPEATED = message("column_repeated", "{name} has two columns named {column}. Rename one.")
ALIKE = message(
    "columns_alike",
    "{name} has several columns like {column}: {columns:commas}. Use the exact name of one, or "
    "rename the others.",
)
MERGED = message("keys_merged", "read the key “{other}” as “{column}”")
EMPTY_CELLS = {"nan", "null", "#n/a", "<na>", "[]"}
"""How programs write that there is no value."""
IMAGE_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
IMAGE_DATA = re.compile(r"(?:iVBORw0KGg|[/_]9j[/_]|R0lGOD|UklGR)[\w+/=\\\r\n-]*+", re.ASCII)
"""A PNG, JPEG, GIF or WebP file in base64."""
PLACE = re.compile(r" \(column \d+\)$")


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]


@dataclass
class Table:
    """Held by column, which takes a fraction of the memory of a dictionary for each row."""

    name: str
    read_as: Message
    place: Message = AT_LINE
    """How a row's number is given to a person."""
    lines: list[int] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    _values: dict[str, list[Any]] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)
    """The file's sheets, or the paths to its lists, of which one was read."""
    hint: Message | None = None
    """Where else in the file a missing column may be."""
    remarks: tuple[Message, ...] = ()
    """Those that `read_as` ends with."""

    def note(self, remark: Message) -> None:
        """Adds to the account of how the file was read, which every output shows."""
        self.read_as = message("read_as_and", "{how}; {remark}", how=self.read_as, remark=remark)
        self.remarks += (remark,)

    def add(self, rows: Iterable[Row]) -> Self:
        by_column, longest = self._values, CELL_LENGTH.most
        for line, cells in rows:
            for column, cell in cells.items():
                if column not in by_column:
                    by_column[column] = [ABSENT] * len(self.lines)
                    self.columns.append(column)
                    COLUMNS.check(self.name, len(self.columns))
                    NAME_LENGTH.check(self.name, len(column))
                if not isinstance(cell, str) or len(cell) > longest:
                    self._check_cell(cell, line)
                by_column[column].append(cell)
            self.lines.append(line)
            if len(cells) < len(by_column):
                for column in by_column.keys() - cells.keys():
                    by_column[column].append(ABSENT)
            self._check_size()
        return self

    def add_lines(self, header: list[str], lines: Iterator[tuple[int, list[str]]]) -> Self:
        """Like `add`, for texts under one header. Lines with nothing odd are added by column."""
        while some := list(islice(lines, LINES_AT_ONCE)):
            numbers, rows = zip(*some, strict=True)
            are_full = self.columns == header and set(map(len, rows)) == {len(header)}
            if are_full and max(map(len, chain(*rows))) <= CELL_LENGTH.most:
                for name, cells in zip(header, zip(*rows, strict=True), strict=True):
                    self._values[name] += cells
                self.lines += numbers
                self._check_size()
            else:
                self.add(Row(at, dict(zip(header, cells, strict=False))) for at, cells in some)
        return self

    def merge_spellings(self) -> Self:
        """Keys such as `human` and `Human` are one column, unless some record has both."""
        first: dict[str, str] = {}
        for other in list(self.columns):
            column = first.setdefault(plain_name(other), other)
            pairs = self._values[column], self._values[other]
            if all(a is ABSENT or b is ABSENT for a, b in zip(*pairs, strict=True)):
                self._values[column] = [
                    b if a is ABSENT else a for a, b in zip(*pairs, strict=True)
                ]
                del self._values[other]
                self.columns.remove(other)
                self.note(MERGED(other=other, column=column))
        return self

    def with_rows(self, rows: Iterable[Row], read_as: Message | None = None) -> "Table":
        if not read_as:
            return replace(self, lines=[], columns=[], _values={}).add(rows)
        table = Table(self.name, read_as, self.place)
        for remark in self.remarks:
            table.note(remark)
        return table.add(rows)

    def converted(self, columns: Iterable[str], convert: Callable[[Any], Any]) -> "Table":
        """With `convert` applied to these columns' cells, and only once to each distinct text."""
        values = {n: own for n, own in self._values.items() if any(c is not ABSENT for c in own)}
        for name in values.keys() & set(columns):
            values[name] = list(self.cells(name, lambda c: c if c is ABSENT else convert(c)))
        return replace(self, lines=list(self.lines), columns=list(values), _values=values)

    def cells(self, column: str | None, convert: Callable[[Any], Any]) -> Iterator[Any]:
        """Each row's, converted once for each distinct text. `convert` also gets `ABSENT`."""
        if column is None:
            return repeat(convert(ABSENT), len(self.lines))
        own, convert_text = self._values[column], cache(convert)
        if set(map(type, own)) == {str}:
            return map(convert_text, own)
        return ((convert_text if type(cell) is str else convert)(cell) for cell in own)

    def renamed(self, columns: Mapping[str, str]) -> "Table":
        """`columns` gives the present name for each new one."""
        values = {name: self._values[name] for name in self._values if name not in columns.values()}
        values |= {new: self._values[present] for new, present in columns.items()}
        return replace(self, columns=list(values), _values=values)

    @property
    def rows(self) -> Iterator[Row]:
        names, values = list(self._values), list(self._values.values())
        for line, *cells in zip(self.lines, *values, strict=True):
            named = zip(names, cells, strict=True)
            yield Row(
                line,
                {n: c for n, c in named if c is not ABSENT} if ABSENT in cells else dict(named),
            )

    def cells_at(self, index: int, columns: Mapping[str, str]) -> dict[str, Any]:
        """One row's, in only these columns. `columns` gives the present name for each new one."""
        found = ((new, self._values[present][index]) for new, present in columns.items())
        return {name: cell for name, cell in found if cell is not ABSENT}

    @property
    def paths(self) -> list[str]:
        """The columns, and the dotted paths into the objects of the first row."""
        return [path for name in self.columns for path in _paths(name, self._values[name][0])]

    def column(self, wanted: str) -> str | None:
        """The column with this name, whatever its case, or one made by following a dotted path."""
        if wanted in self._values:
            return wanted
        if len(alike := self._alike(wanted)) > 1:
            refusal = REPEATED if all(map(PLACE.search, alike)) else ALIKE
            raise InputError(refusal(name=self.name, column=wanted, columns=alike))
        if alike:
            return alike[0]
        outer, *steps = wanted.split(".")
        if steps and (root := self.column(outer)):
            inner = [follow(cell, steps) for cell in self._values[root]]
            if any(cell is not ABSENT for cell in inner):
                self._values[wanted] = inner
                return wanted
        return None

    def has(self, *wanted: str) -> bool:
        return all(self._alike(name) or self.column(name) for name in wanted)

    def require(self, *wanted: str) -> list[str]:
        if missing := [name for name in wanted if not self.column(name)]:
            refusal = message(
                "columns_missing",
                "{name} has no column named {missing}. Its columns are {columns:commas}.",
                name=self.name,
                missing=_either(missing),
                columns=self.paths,
            )
            raise InputError(sentences(refusal, self.hint) if self.hint else refusal)
        return [str(self.column(name)) for name in wanted]

    def where(self, row: Row) -> Message:
        return self.place(name=self.name, number=row.line)

    def _alike(self, wanted: str) -> list[str]:
        plain = plain_name(wanted)
        return [
            name
            for name in self.columns
            if plain in (plain_name(name), plain_name(PLACE.sub("", name)))
        ]

    def _check_size(self) -> None:
        ROWS.check(self.name, len(self.lines))
        CELLS.check(self.name, len(self.lines) * len(self.columns))

    def _check_cell(self, cell: object, line: int, depth: int = 0) -> None:
        length = counted_length(cell) if isinstance(cell, str) else 0
        if depth > NESTING.most or length > CELL_LENGTH.most:  # worded only for an error
            NESTING.check(self.where(Row(line, {})), depth)
            CELL_LENGTH.check(self.where(Row(line, {})), length)
        if isinstance(cell, dict | list):
            for part in cell.values() if isinstance(cell, dict) else cell:
                self._check_cell(part, line, depth + 1)


def as_data_address(cell: bytes) -> str | None:
    """For a binary cell that holds an image. Its type is told by its content later."""
    is_image = IMAGE_SIGNATURE.match(cell)
    return f"data:image/any;base64,{base64.b64encode(cell).decode()}" if is_image else None


def counted_length(text: str) -> int:
    """What counts against the limit. Images have a limit of their own."""
    if len(text) <= CELL_LENGTH.most:
        return len(text)
    return len(text) - sum(found.end() - found.start() for found in IMAGE_DATA.finditer(text))


def is_same(name: str, other: str) -> bool:
    return plain_name(name) == plain_name(other)


def with_place(name: str, number: int) -> str:
    return f"{name} (column {number})"


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def as_number(text: str) -> float:
    """NaN for an empty cell. Raises ValueError for a word, or for 1,234, which reads two ways."""
    if not text.strip():
        return math.nan
    text = half_width(text)
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text.strip()):
        raise ValueError(
            message(
                "number_ambiguous",
                "the separator in “{text}” could mark decimals or thousands; write the number "
                "without it",
                text=text,
            )
        )
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(
            message(
                "number_unreadable",
                "“{text}” is not a number; leave the cell empty if there is none",
                text=text,
            )
        )
    return number


def check_numbers(cells: Iterable[tuple[str, str, str, bool]]) -> None:
    """Each is where it stands, its column, its text, and whether it must be a whole number."""
    problems = []
    for where, column, text, is_count in cells:
        try:
            if as_number(text) % 1 > 0 and is_count:
                raise ValueError(
                    message(
                        "number_not_whole",
                        "“{text}” is not a whole number; leave out any separator",
                        text=text,
                    )
                )
        except ValueError as error:
            problems.append(
                message(
                    "number_problem",
                    "{where}, {column}: {problem}.",
                    where=where,
                    column=column,
                    problem=reason_of(error),
                )
            )
    if problems:
        raise listing(
            message("numbers_unreadable", "Some numbers cannot be read. Nothing was imported."),
            problems,
        )


@lru_cache(256)  # it is asked of the first cell of every row, to find a repeated header
def plain_name(name: str) -> str:
    return " ".join(half_width(name).casefold().replace("_", " ").split())


def _either(names: list[str]) -> str:
    *others, last = names
    if not others:
        return last
    return message("either_column", "{others} or {last}", others=_either(others), last=last)


def _paths(name: str, cell: Any) -> Iterator[str]:
    yield name
    for key, inner in cell.items() if isinstance(cell, dict) else ():
        yield from _paths(f"{name}.{key}", inner)


def follow(cell: Any, steps: list[str]) -> Any:
    for step in steps:
        parts = dict(enumerate(cell)) if isinstance(cell, list) else cell
        if not isinstance(parts, dict):
            return ABSENT
        if isinstance(cell, list):
            cell = parts.get(int(step), ABSENT) if step.isdecimal() else ABSENT
        elif step in parts:
            cell = parts[step]
        else:
            alike = [inner for key, inner in parts.items() if is_same(key, step)]
            cell = alike[0] if len(alike) == 1 else ABSENT
    return cell
