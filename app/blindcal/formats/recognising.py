"""Reads a study's files, whichever tool wrote them, into tables with our columns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from blindcal.config.settings import Columns, Settings
from blindcal.errors import InputError
from blindcal.files.table import Row, Table, as_text, is_same
from blindcal.files.tables import read_table
from blindcal.files.writing import unguarded
from blindcal.formats import label_studio, potato
from blindcal.items.content import Content
from blindcal.schemes.base import Scheme
from blindcal.schemes.reply import fold

KNOWN_HEADERS = ("instance_id", "user_id", "annotator", "annotation_id")


def read_items_file(path: Path, expected: Iterable[str], encoding: str | None = None) -> Table:
    table = read_table(path, list(expected), encoding)
    if label_studio.is_export(table):
        return _converted(table, "Label Studio", label_studio.items(table))
    return table


@dataclass(frozen=True)
class Files:
    settings: Settings
    folder: Path
    contents: Mapping[str, Content]
    notes: list[str] = field(default_factory=list)

    def labels(self, name: str) -> Table:
        columns = self.settings.judge_calibration.human.columns
        table = read_table(self.folder / name, [*columns.named("rater").values(), *KNOWN_HEADERS])
        if label_studio.is_export(table):
            rows = label_studio.labels(table, self._schemes, self._key_of)
            table, columns = _converted(table, "Label Studio", rows), Columns()
        elif potato.has_labels(table) and columns == Columns():
            table = _converted(table, "Potato", potato.labels(table, self._schemes))
        return self._standard(table, columns.named("rater"))

    def verdicts(self, name: str) -> Table:
        columns = self.settings.judge_calibration.recorded_columns
        table = read_table(self.folder / name, columns.named("judge").values())
        if label_studio.is_export(table):
            rows = label_studio.verdicts(table, self._schemes, self._key_of)
            table, columns = _converted(table, "Label Studio predictions", rows), Columns()
        elif potato.has_verdicts(table):
            table = _converted(table, "judge output", potato.verdicts(table, self._schemes))
            columns = Columns()
        return self._standard(table, columns.named("judge"))

    def _standard(self, table: Table, named: Mapping[str, str]) -> Table:
        """With our names for the columns, and the study's spellings of labels."""
        self.notes.append(describe(table))
        optional = {"scheme", *(["label"] if table.has("raw") else [])}
        try:
            table.require(*(theirs for theirs in named.values() if theirs not in optional))
        except InputError as error:
            raise InputError(
                f"{error} Say which is which, in the wizard or under columns."
            ) from None
        found = {ours: column for ours, theirs in named.items() if (column := table.column(theirs))}
        spellings = {
            fold(odd): label for odd, label in self.settings.judge_calibration.spellings.items()
        }

        def standard(cells: dict[str, Any]) -> dict[str, Any]:
            ours = {name: cells.pop(theirs) for name, theirs in found.items() if theirs in cells}
            ours = {name: unguarded(c) if isinstance(c, str) else c for name, c in ours.items()}
            if spellings and "label" in ours:
                ours["label"] = spellings.get(fold(as_text(ours["label"])), ours["label"])
            return cells | ours

        return table.with_rows(Row(line, standard(cells)) for line, cells in table.rows)

    @cached_property
    def _schemes(self) -> dict[str, Scheme]:
        return {scheme.name: scheme for scheme in self.settings.annotation_schemes}

    @cached_property
    def _keys_by_text(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, content in self.contents.items():
            keys[content.text].append(key)
        return keys

    def _key_of(self, data: Mapping[str, Any]) -> str:
        """By the id among a task's data or, without one, by its text."""
        properties = self.settings.item_properties
        own = next((cell for name, cell in data.items() if is_same(name, properties.id_key)), None)
        if own is not None:
            return as_text(own)
        text = as_text(data.get(properties.text_key))
        keys = self._keys_by_text.get(text, [])
        return (
            keys[0]
            if len(keys) == 1
            else f"(no id, and {len(keys)} items have the text {text[:40]})"
        )


def describe(table: Table) -> str:
    return f"{table.name}: {len(table.lines):,} rows, {table.read_as}"


def _converted(table: Table, tool: str, rows: Iterable[Row]) -> Table:
    try:
        converted = table.with_rows(rows, f"read as {tool}")
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{table.name} looks like {tool}, but is not shaped like it: {error!r}."
        ) from None
    if not converted.lines:
        raise InputError(
            f"{table.name} looks like {tool}, but holds no answer to this study's questions. "
            "Give each question the name that it has there."
        )
    return converted
