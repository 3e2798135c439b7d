"""One table with a column for each rater, made into a study."""

import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from blindcal.errors import InputError, listing
from blindcal.files.store import FileStore
from blindcal.files.table import Row, Table, as_number, as_text, check_numbers
from blindcal.files.tables import read_table
from blindcal.files.writing import Rows, as_jsonl
from blindcal.schemes.labels import MAX_LABELS
from blindcal.schemes.reply import fold

SCHEME = "label"
LIKELY_IDS = ("id", "item_id", "case_id", "instance_id", "uid")
LOOKS_MISSING = ("n/a", "na", "nan", "null", "-", "?", "#n/a")
TOTALS = re.compile(r"((grand )?totals?|sum|average|avg|mean|median|合计|总计|平均)\W*")
MOST_POINTS = 21


@dataclass(frozen=True)
class Layout:
    """Which column is which."""

    humans: list[str]
    judges: list[str]
    id: str | None = None
    text: str | None = None
    length: str | None = None
    scores: tuple[str, ...] = ()
    """In step with `judges`."""
    kind: str | None = None
    """`radio` or `likert`, where the labels should not decide."""


class Sheet:
    def __init__(self, path: Path, layout: Layout) -> None:
        self.layout = layout
        self.table: Table = read_table(path, [*layout.humans, *layout.judges])
        self.humans = self.table.require(*layout.humans)
        self.judges = self.table.require(*layout.judges)
        raters = [*self.humans, *self.judges]
        if len(set(raters)) < len(raters):
            raise InputError("A column is named twice. Each is one person's or one judge's.")
        if len(layout.scores) not in (0, len(self.judges)):
            raise InputError("Name one score column for each judge, in the same order, or none.")
        self.id = self._chosen(layout.id, LIKELY_IDS)
        self.text = self._chosen(layout.text, ("text",))
        rows = list(self.table.rows)
        self._totals = list(takewhile(self._is_a_total, reversed(rows)))[::-1]
        self._rows = rows[: len(rows) - len(self._totals)]
        self.table = self.table.with_rows(self._rows) if self._totals else self.table

    def study(self, name: str, store: FileStore) -> dict[str, Any]:
        """Its settings, with files in the store."""

        def keep(suffix: str, rows: Rows) -> list[str]:
            written = io.BytesIO("".join(as_jsonl([], rows)).encode())
            return [store.keep(written, f"{Path(self.table.name).stem}-{suffix}.jsonl")]

        scores = {judge: f"score of {judge}" for judge in self.judges if self.layout.scores}
        return {
            "annotation_task_name": name,
            "annotation_schemes": [self.scheme],
            "data_files": keep("items", self._items(scores)),
            "item_properties": {
                "length_key": self.layout.length and "length",
                "score_keys": scores,
            },
            "judge_calibration": {
                "recorded": keep("verdicts", self._answers(self.judges, "judge")),
                "human": {
                    "labels": keep("labels", self._answers(self.humans, "rater")),
                    "gold": "majority" if len(self.humans) > 1 else "single",
                },
            },
        }

    @property
    def assumptions(self) -> list[str]:
        kind = "a rating scale" if self.scheme["annotation_type"] == "likert" else "single choices"
        said = [
            f"Read {len(self._rows):,} rows of {self.table.name} ({self.table.read_as}).",
            f"Took the labels as {kind}: {', '.join(self.scheme['labels'])}.",
            f"Items are named by {self.id or 'their row'}. An empty cell is a missing label.",
        ]
        if len(self.humans) > 1:
            said.append("The gold is the people's most-voted label; a tie has none.")
        said += [f"Left out as a row of totals: {self.table.where(row)}." for row in self._totals]
        if self.layout.scores and not (self.layout.length or self.text):
            said.append("The score is unused: it serves the length audit, which needs a length.")
        if blanks := [self._spelt[label] for label in self._counts() if label in LOOKS_MISSING]:
            said.append(f"Counted as a label: {', '.join(blanks)}. If it means none, empty it.")
        if self.scheme["annotation_type"] != "likert":
            rare = [self._spelt[label] for label, count in self._counts().items() if count == 1]
            said += [f"Used only once, so check for a typo: {', '.join(rare)}."] * bool(rare)
        return said

    @cached_property
    def scheme(self) -> dict[str, Any]:
        for column in (*self.humans, *self.judges):
            if not self._counts([column]):
                raise InputError(f"The column {column} is empty. Leave it out.")
        counts = self._counts()
        numbers = sorted(filter(_is_number, counts), key=float)
        words = sorted(counts.keys() - numbers)
        if (
            words
            and sum(counts[each] for each in numbers) > counts.total() / 2
            and self.layout.kind != "radio"
        ):
            raise listing(
                "Most labels are numbers, but these are not. Empty or correct them:",
                self._places_of(words),
            )
        scheme: dict[str, Any] = {
            "name": SCHEME,
            "description": "Does the judge agree with people?",
        }
        if self.layout.kind == "likert" or (
            self.layout.kind is None and len(numbers) > 2 and not words
        ):
            return scheme | {"annotation_type": "likert", "labels": self._scale(numbers, words)}
        if (
            not self._counts(self.humans).keys() & self._counts(self.judges).keys()
            and len(counts) > 2
        ):
            raise InputError("People and judges share no label. Write them the same way in both.")
        if len(counts) > MAX_LABELS:
            raise InputError(f"There are over {MAX_LABELS} different labels. Check the columns.")
        labels = [self._spelt[label] for label in [*numbers, *words]]
        failing = (
            {"failing_label": self._spelt["fail"]} if counts.keys() == {"pass", "fail"} else {}
        )
        return (
            scheme
            | failing
            | {"annotation_type": "radio", "labels": labels + ["(other)"] * (len(labels) < 2)}
        )

    def _scale(self, numbers: list[str], words: list[str]) -> list[str]:
        if words or len(numbers) < 2:
            raise InputError(
                "A rating scale needs labels that are numbers, and two or more of them."
            )
        if self.layout.kind is None and (strays := _strays(self._counts(), numbers)):
            heading = "These numbers lie off the scale of the rest. Mend them, or name the type:"
            raise listing(heading, self._places_of(strays))
        low, high = float(numbers[0]), float(numbers[-1])
        if all(float(each).is_integer() for each in numbers) and high - low < MOST_POINTS:
            return [str(point) for point in range(int(low), int(high) + 1)]
        if len(numbers) > MOST_POINTS:
            raise InputError(
                f"The labels take {len(numbers):,} different values, which is a continuous score. "
                "Round them to a scale, and name the unrounded column as the score."
            )
        return numbers

    def _chosen(self, named: str | None, likely: tuple[str, ...]) -> str | None:
        if named:
            return self.table.require(named)[0]
        return next(filter(None, map(self.table.column, likely)), None)

    @cached_property
    def _spelt(self) -> dict[str, str]:
        """How each label is written most often."""
        cells = [
            _written(row.cells.get(c)) for row in self._rows for c in (*self.humans, *self.judges)
        ]
        common_last = [cell for cell, _ in reversed(Counter(cells).most_common())]
        return {
            _label(cell): _label(cell) if _is_number(_label(cell)) else cell for cell in common_last
        }

    def _counts(self, columns: list[str] | None = None) -> Counter[str]:
        columns = columns or [*self.humans, *self.judges]
        return Counter(
            filter(None, (_label(row.cells.get(c)) for row in self._rows for c in columns))
        )

    def _is_a_total(self, row: Row) -> bool:
        captions = {self.id, self.table.columns[0]} - {None, *self.humans, *self.judges}
        return any(TOTALS.fullmatch(fold(as_text(row.cells.get(str(c))))) for c in captions)

    def _places_of(self, labels: list[str]) -> list[str]:
        return [
            f"{self.table.where(row)}: {column} is “{row.cells[column]}”."
            for row in self._rows
            for column in (*self.humans, *self.judges)
            if _label(row.cells.get(column)) in labels
        ]

    @cached_property
    def _keys(self) -> list[str]:
        if not self.id:
            return [str(number) for number in range(1, len(self._rows) + 1)]
        keys, problems = [as_text(row.cells.get(self.id)).strip() for row in self._rows], []
        counts = Counter(keys)
        for key, row in zip(keys, self._rows, strict=True):
            if not key or counts[key] > 1:
                problems.append(f"{self.table.where(row)}: the {self.id} is “{key}”.")
        if problems:
            raise listing("Each row needs an id of its own. Correct or remove these:", problems)
        return keys

    def _items(self, scores: dict[str, str]) -> Rows:
        ours = {
            "length": self.layout.length,
            **dict(zip(scores.values(), self.layout.scores, strict=True)),
        }
        columns = {name: self.table.require(theirs)[0] for name, theirs in ours.items() if theirs}
        cells = (
            (self.table.where(row), column, as_text(row.cells.get(column)), name == "length")
            for row in self.table.rows
            for name, column in columns.items()
        )
        check_numbers(cells)
        for key, row in zip(self._keys, self.table.rows, strict=True):
            numbers = {name: as_text(row.cells.get(column)) for name, column in columns.items()}
            yield {"id": key, "text": as_text(row.cells.get(self.text or "")), **numbers}

    def _answers(self, columns: list[str], giver: str) -> Rows:
        for key, row in zip(self._keys, self._rows, strict=True):
            for column in columns:
                if label := _label(row.cells.get(column)):
                    yield {"item_id": key, giver: column, "label": self._spelt[label]}


def _strays(counts: Counter[str], numbers: list[str]) -> list[str]:
    """Typos and totals: rare numbers that are far from the common ones, or not whole like them."""
    values = sorted(float(each) for each in counts.elements())
    low, high = values[len(values) // 10], values[-1 - len(values) // 10]
    reach = max(high - low, 4)
    are_whole = sum(value.is_integer() for value in values) > 0.9 * len(values)
    return [
        each
        for each in numbers
        if not low - reach <= float(each) <= high + reach
        or (are_whole and counts[each] < 3 and not float(each).is_integer())
    ]


def _written(cell: Any) -> str:
    """After a stray space, a CSV's quotes stay in the cell."""
    return re.sub(r'^"(.*)"$', r"\1", as_text(cell).strip())


def _label(cell: Any) -> str:
    """One form for all the ways of writing a label."""
    text = fold(_written(cell))
    return as_text(as_number(text)) if _is_number(text) else text


def _is_number(text: str) -> bool:
    try:
        as_number(text)
    except ValueError:
        return False
    return bool(text)
