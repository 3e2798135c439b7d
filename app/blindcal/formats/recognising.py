"""Reads a study's files, whichever tool wrote them, into tables with our columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from inspect import getmembers, isclass
from pathlib import Path
from pkgutil import iter_modules
from typing import Self

from blindcal import formats
from blindcal.config.settings import Columns, Settings
from blindcal.files.reading import check_file
from blindcal.files.table import Table, as_text
from blindcal.files.writing import unguarded
from blindcal.formats.base import Format, ImportTarget
from blindcal.formats.potato import without_machines
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.messages import Message, plural
from blindcal.schemes.reply import fold

WHOLE_WITH_EXPONENT = re.compile(r"\d(\.0+)?E\+0[01]")
"""How a spreadsheet's scientific format writes a rating or a sample's number."""


@cache
def known_formats() -> list[Format]:
    """Those that this package's modules define, in the order in which they are tried."""
    found = [
        each()
        for module in iter_modules(formats.__path__, f"{formats.__name__}.")
        for _, each in getmembers(import_module(module.name), isclass)
        if issubclass(each, Format) and each is not Format and each.__module__ == module.name
    ]
    return sorted(found, key=lambda each: each.is_fallback)


def known_suffixes() -> list[str]:
    return list(dict.fromkeys(suffix for each in known_formats() for suffix in each.suffixes))


def read_items_file(path: Path, expected: Iterable[str], encoding: str | None = None) -> Table:
    table = _load(path, list(expected), encoding)
    return _first(each.items(table) for each in known_formats())


@dataclass(frozen=True)
class Files:
    settings: Settings
    folder: Path
    contents: Mapping[str, Content]
    notes: list[Message] = field(default_factory=list)
    written: Mapping[str, Content] = field(default_factory=dict)

    @classmethod
    def about(
        cls, items: Sequence[ItemRecord], settings: Settings, folder: Path, notes: list[Message]
    ) -> Self:
        written = {item.key: item.written for item in items if item.written}
        return cls(settings, folder, {item.key: item.content for item in items}, notes, written)

    def labels(self, name: str) -> Table:
        table = self._load(name, self.settings.judge_calibration.human.columns, "rater")
        table = without_machines(table)
        if table.lines:
            table = _first(each.labels(table, self._target) for each in known_formats())
        return self._standard(table, "rater")

    def verdicts(self, name: str) -> Table:
        table = self._load(name, self.settings.judge_calibration.recorded_columns, "judge")
        table = _first(each.verdicts(table, self._target) for each in known_formats())
        return self._standard(table, "judge")

    @cached_property
    def _target(self) -> ImportTarget:
        return ImportTarget(self.settings, self.contents, self.written)

    def _load(self, name: str, columns: Columns, giver: str) -> Table:
        headers = [header for each in known_formats() for header in each.headers]
        return _load(self.folder / name, [*columns.named(giver).values(), *headers])

    def _standard(self, table: Table, giver: str) -> Table:
        """Without our CSV's formula guards, and with the study's own spellings."""
        self.notes.append(describe(table))
        ours = Columns().named(giver)
        spellings = {
            fold(odd): label for odd, label in self.settings.judge_calibration.spellings.items()
        }

        schemes = {fold(name): name for name in self._target.schemes}

        def respelled(label: object) -> object:
            if (whole := spellings.get(fold(as_text(label)))) is not None:
                return whole
            if isinstance(label, list):
                return [spellings.get(fold(as_text(part)), part) for part in label]
            return label

        def known_scheme(name: object) -> object:
            is_odd = isinstance(name, str) and name not in self._target.schemes
            return schemes.get(fold(str(name)), name) if is_odd else name

        table = table.converted(ours, lambda c: unguarded(c) if isinstance(c, str) else c)
        table = table.converted(["scheme"], known_scheme)
        table = table.converted(["label", "sample"], _without_exponent)
        return table.converted(["label"], respelled) if spellings else table


def _without_exponent(cell: object) -> object:
    has_one = isinstance(cell, str) and WHOLE_WITH_EXPONENT.fullmatch(cell)
    return as_text(float(str(cell))) if has_one else cell


def describe(table: Table) -> Message:
    return plural(
        "file_read",
        "{name}: {count:,} row, {read_as}",
        "{name}: {count:,} rows, {read_as}",
        name=table.name,
        count=len(table.lines),
        read_as=table.read_as,
    )


def _load(path: Path, expected: list[str], encoding: str | None = None) -> Table:
    check_file(path, known_suffixes())
    suffix = path.suffix.lower()
    able = [each for each in known_formats() if suffix in each.suffixes or each.is_fallback]
    return _first(each.load(path, expected, encoding) for each in able)


def _first(attempts: Iterable[Table | None]) -> Table:
    """There is always one, since the plain table accepts every file."""
    return next(table for table in attempts if table is not None)
