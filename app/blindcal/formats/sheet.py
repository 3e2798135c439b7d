"""One table with a column for each rater, made into a study."""

import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from blindcal.errors import InputError, listing
from blindcal.files.reading import read_table
from blindcal.files.store import FileStore
from blindcal.files.table import Row, Table, as_number, as_text, check_numbers
from blindcal.files.writing import Rows, as_jsonl
from blindcal.messages import Message, message, plural
from blindcal.schemes.labels import MAX_LABELS
from blindcal.schemes.reply import fold

SCHEME = "label"
LIKELY_IDS = ("id", "item_id", "case_id", "instance_id", "uid")
LOOKS_MISSING = ("n/a", "na", "nan", "null", "-", "?", "#n/a")
TOTALS = re.compile(r"((grand )?totals?|sum|average|avg|mean|median|合计|总计|平均)\W*")
MOST_POINTS = 21

AS_A_SCALE = message("sheet_as_a_scale", "Took the labels as a rating scale: {labels:commas}.")
AS_CHOICES = message("sheet_as_choices", "Took the labels as single choices: {labels:commas}.")
NAMED_BY_COLUMN = message(
    "sheet_named_by_column", "Items are named by {column}. An empty cell is a missing label."
)
NAMED_BY_ROW = message(
    "sheet_named_by_row", "Items are named by their row. An empty cell is a missing label."
)
MAJORITY = message(
    "sheet_majority", "The human label is the people's most-voted one; a tie has none."
)
TOTALS_LEFT_OUT = message("sheet_totals_left_out", "Left out as a row of totals: {where}.")
SCORE_UNUSED = message(
    "sheet_score_unused", "The score is unused: it serves the length audit, which needs a length."
)
BLANKS_COUNTED = message(
    "sheet_blanks_counted", "Counted as a label: {labels:commas}. If it means none, empty it."
)
NEEDS_COLUMNS = message(
    "sheet_needs_columns", "Choose at least one column of human labels, and one of a judge's."
)
UNKNOWN_TYPE = message("sheet_type_unknown", "The type must be radio or likert, not “{given}”.")
USED_ONCE = message("sheet_used_once", "Used only once, so check for a typo: {labels:commas}.")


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


class InferredScheme(TypedDict):
    name: str
    description: str
    annotation_type: str
    labels: list[str]
    failing_label: NotRequired[str]


class Sheet:
    def __init__(self, source: Path | Table, layout: Layout) -> None:
        if not (layout.humans and layout.judges):
            raise InputError(NEEDS_COLUMNS)
        if layout.kind not in (None, "radio", "likert"):
            raise InputError(UNKNOWN_TYPE(given=str(layout.kind)))
        self.layout = layout
        expected = [*layout.humans, *layout.judges]
        self.table = source if isinstance(source, Table) else read_table(source, expected)
        self.humans = self.table.require(*layout.humans)
        self.judges = self.table.require(*layout.judges)
        raters = [*self.humans, *self.judges]
        if len(set(raters)) < len(raters):
            raise InputError(
                message(
                    "sheet_column_repeated",
                    "A column is named twice. Each is one person's or one judge's.",
                )
            )
        if len(layout.scores) not in (0, len(self.judges)):
            raise InputError(
                message(
                    "sheet_scores_unmatched",
                    "Name one score column for each judge, in the same order, or none.",
                )
            )
        self.id = self._chosen(layout.id, LIKELY_IDS)
        self.text = self._chosen(layout.text, ("text",))
        rows = list(self.table.rows)
        self._totals = list(takewhile(self._is_a_total, reversed(rows)))[::-1]
        self._rows = rows[: len(rows) - len(self._totals)]
        self.table = self.table.with_rows(self._rows) if self._totals else self.table

    def study(self, name: str, store: FileStore) -> dict[str, object]:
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
    def assumptions(self) -> list[Message]:
        labels, counts = self.scheme["labels"], self._counts()
        said = [
            plural(
                "sheet_read",
                "Read {count:,} row of {name} ({read_as}).",
                "Read {count:,} rows of {name} ({read_as}).",
                count=len(self._rows),
                name=self.table.name,
                read_as=self.table.read_as,
            ),
            AS_A_SCALE(labels=labels) if self._is_a_scale else AS_CHOICES(labels=labels),
            NAMED_BY_COLUMN(column=self.id) if self.id else NAMED_BY_ROW,
            *([MAJORITY] if len(self.humans) > 1 else []),
            *(TOTALS_LEFT_OUT(where=self.table.where(row)) for row in self._totals),
        ]
        if self.layout.scores and not (self.layout.length or self.text):
            said.append(SCORE_UNUSED)
        if blanks := [self._spelt[label] for label in counts if label in LOOKS_MISSING]:
            said.append(BLANKS_COUNTED(labels=blanks))
        rare = [self._spelt[label] for label, count in counts.items() if count == 1]
        if rare and not self._is_a_scale:
            said.append(USED_ONCE(labels=rare))
        return said

    @cached_property
    def scheme(self) -> InferredScheme:
        for column in (*self.humans, *self.judges):
            if not self._counts([column]):
                raise InputError(
                    message(
                        "sheet_column_empty",
                        "The column {column} is empty. Leave it out.",
                        column=column,
                    )
                )
        counts = self._counts()
        numbers = sorted(filter(_is_number, counts), key=float)
        words = sorted(counts.keys() - numbers)
        are_most_numbers = sum(counts[each] for each in numbers) > counts.total() / 2
        if words and are_most_numbers and self.layout.kind != "radio":
            raise listing(
                message(
                    "sheet_words_among_numbers",
                    "Most labels are numbers, but these are not. Empty or correct them:",
                ),
                self._places_of(words),
            )
        scheme = InferredScheme(
            name=SCHEME,
            description="Does the judge agree with people?",
            annotation_type="likert" if self._is_a_scale else "radio",
            labels=(self._scale if self._is_a_scale else self._choices)(numbers, words),
        )
        if counts.keys() == {"pass", "fail"}:
            scheme["failing_label"] = self._spelt["fail"]
        return scheme

    @cached_property
    def _is_a_scale(self) -> bool:
        if self.layout.kind:
            return self.layout.kind == "likert"
        labels = self._counts()
        return len(labels) > 2 and all(map(_is_number, labels))

    def _choices(self, numbers: list[str], words: list[str]) -> list[str]:
        labels = [self._spelt[label] for label in [*numbers, *words]]
        shared = self._counts(self.humans).keys() & self._counts(self.judges).keys()
        if not shared and len(labels) > 2:
            raise InputError(
                message(
                    "sheet_no_shared_label",
                    "People and judges share no label. Write them the same way in both.",
                )
            )
        if len(labels) > MAX_LABELS:
            raise InputError(
                message(
                    "sheet_too_many_labels",
                    "There are over {limit} different labels. Check the columns.",
                    limit=MAX_LABELS,
                )
            )
        return labels + ["(other)"] * (len(labels) < 2)

    def _scale(self, numbers: list[str], words: list[str]) -> list[str]:
        if words or len(numbers) < 2:
            raise InputError(
                message(
                    "sheet_not_a_scale",
                    "A rating scale needs labels that are numbers, and two or more of them.",
                )
            )
        if self.layout.kind is None and (strays := _strays(self._counts(), numbers)):
            heading = message(
                "sheet_numbers_off_scale",
                "These numbers lie off the scale of the rest. Fix them, or name the type:",
            )
            raise listing(heading, self._places_of(strays))
        low, high = float(numbers[0]), float(numbers[-1])
        if all(float(each).is_integer() for each in numbers) and high - low < MOST_POINTS:
            return [str(point) for point in range(int(low), int(high) + 1)]
        if len(numbers) > MOST_POINTS:
            raise InputError(
                message(
                    "sheet_continuous",
                    "The labels take {count:,} different values, which is a continuous score. "
                    "Round them to a scale, and name the unrounded column as the score.",
                    count=len(numbers),
                )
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

    def _places_of(self, labels: list[str]) -> list[Message]:
        return [
            message(
                "sheet_cell",
                "{where}: {column} is “{cell}”.",
                where=self.table.where(row),
                column=column,
                cell=str(row.cells[column]),
            )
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
                problems.append(
                    message(
                        "sheet_id",
                        "{where}: the {column} is “{key}”.",
                        where=self.table.where(row),
                        column=self.id,
                        key=key,
                    )
                )
        if problems:
            raise listing(
                message(
                    "sheet_ids_invalid", "Each row needs an id of its own. Correct or remove these:"
                ),
                problems,
            )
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
