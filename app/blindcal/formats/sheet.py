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
from blindcal.files.table import Row, Table, as_text, check_numbers
from blindcal.files.writing import Rows, as_jsonl
from blindcal.formats.items import check_length
from blindcal.formats.label_matching import SYNONYMS, LabelMatching, is_number, plain
from blindcal.formats.score_columns import MOST_POINTS, holds_scores
from blindcal.formats.sheet_scores import SheetScores
from blindcal.messages import Message, message, plural
from blindcal.schemes.labels import MAX_LABELS
from blindcal.schemes.reply import fold

SCHEME = "label"
LIKELY_IDS = ("id", "item_id", "case_id", "instance_id", "uid")
TOTALS = re.compile(r"((grand )?totals?|sum|average|avg|mean|median|合计|总计|平均)\W*")

AS_A_SCALE = message("sheet_as_a_scale", "Read the labels as a rating scale: {labels:commas}.")
AS_CHOICES = message("sheet_as_choices", "Read the labels as single choices: {labels:commas}.")
NAMED_BY_COLUMN = message(
    "sheet_named_by_column",
    "Items are identified by the column {column}. An empty cell is a missing label.",
)
NAMED_BY_ROW = message(
    "sheet_named_by_row",
    "Items are identified by their row number. An empty cell is a missing label.",
)
MAJORITY = message(
    "sheet_majority",
    "The human label is the label that most raters chose. An item with a tie has no human label.",
)
QUESTION = message("sheet_question", "Does the judge agree with people?")
TOTALS_LEFT_OUT = message("sheet_totals_left_out", "Left out as a row of totals: {where}.")
SCORE_UNUSED = message(
    "sheet_score_unused",
    "The score was not used. "
    "It is only for measuring length bias, which needs a text or length column.",
)
SCORE_OF = message("sheet_score_of", "The score of {judge} is the column {column}.")
NEEDS_COLUMNS = message(
    "sheet_needs_columns",
    "Choose at least one column of human labels and one column of a judge's labels.",
)
UNKNOWN_TYPE = message("sheet_type_unknown", "The type must be radio or likert, not “{given}”.")
TOO_MANY_LABELS = message(
    "sheet_too_many_labels", "There are over {limit} different labels. Check the columns."
)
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
    """In the same order as `judges`. An empty name means that the judge has no score."""
    kind: str | None = None
    """`radio` or `likert`, where the labels should not decide."""
    mapping: tuple[tuple[str, str], ...] = ()
    """Pairs of a label and the label that it means. An empty one means no label."""
    positive: str | None = None
    """For judges whose columns hold scores: the label that a high score means."""
    threshold: float | str | None = None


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
                    "A column is chosen twice. Each column must belong to one person or one judge.",
                )
            )
        if len(layout.scores) not in (0, len(self.judges)):
            raise InputError(
                message(
                    "sheet_scores_unmatched",
                    "Give one score column for each judge, in the same order as the judges, or "
                    "give no score columns.",
                )
            )
        self.id = self._chosen(layout.id, LIKELY_IDS)
        self.text = self._chosen(layout.text, ("text",))
        rows = list(self.table.rows)
        self._totals = list(takewhile(self._is_a_total, reversed(rows)))[::-1]
        self._rows = rows[: len(rows) - len(self._totals)]
        self.table = self.table.with_rows(self._rows) if self._totals else self.table
        self._scores = {j: c for j, c in zip(self.judges, layout.scores, strict=False) if c}
        self.labels, self.scored = self._read_cells()
        self._labelling = [judge for judge in self.judges if judge not in self.scored.cells]

    def study(self, name: str, store: FileStore) -> dict[str, object]:
        """Its settings, with files in the store."""

        def keep(suffix: str, rows: Rows) -> list[str]:
            written = io.BytesIO("".join(as_jsonl([], rows)).encode())
            return [store.keep(written, f"{Path(self.table.name).stem}-{suffix}.jsonl")]

        scores = {judge: f"score of {judge}" for judge in self._scores}
        return {
            "annotation_task_name": name,
            "annotation_schemes": [self.scheme],
            "data_files": keep("items", self._items(scores)),
            "item_properties": {
                "length_key": self.layout.length and "length",
                "score_keys": scores,
            },
            "judge_calibration": {
                "recorded": keep("verdicts", self._verdicts()),
                "scores": self.scored.settings(is_scale=self.is_a_scale),
                "human": {
                    "labels": keep("labels", self._answers(self.humans, "rater")),
                    "gold": "majority" if len(self.humans) > 1 else "single",
                },
            },
        }

    @property
    def assumptions(self) -> list[Message]:
        labels, counts = self.scheme["labels"], self.labels.counts()
        said = [
            plural(
                "sheet_read",
                "Read {count:,} row of {name} ({read_as}).",
                "Read {count:,} rows of {name} ({read_as}).",
                count=len(self._rows),
                name=self.table.name,
                read_as=self.table.read_as,
            ),
            AS_A_SCALE(labels=labels) if self.is_a_scale else AS_CHOICES(labels=labels),
            NAMED_BY_COLUMN(column=self.id) if self.id else NAMED_BY_ROW,
            *([MAJORITY] if len(self.humans) > 1 else []),
            *(TOTALS_LEFT_OUT(where=self.table.where(row)) for row in self._totals),
            *self.labels.notes,
            *self.scored.notes(is_scale=self.is_a_scale),
            *(SCORE_OF(judge=judge, column=column) for judge, column in self._scores.items()),
        ]
        if self._scores and not (self.layout.length or self.text):
            said.append(SCORE_UNUSED)
        rare = [self.labels.spelt[label] for label, count in counts.items() if count == 1]
        if rare and not self.is_a_scale:
            said.append(USED_ONCE(labels=rare))
        return said

    @cached_property
    def scheme(self) -> InferredScheme:
        for column in (*self.humans, *self._labelling):
            if not self.labels.counts([column]):
                raise InputError(
                    message(
                        "sheet_column_empty",
                        "The column {column} is empty. Leave it out.",
                        column=column,
                    )
                )
        counts = self.labels.counts()
        numbers = sorted(filter(is_number, counts), key=float)
        words = sorted(counts.keys() - numbers)
        if len(words) > MAX_LABELS:
            raise InputError(TOO_MANY_LABELS(limit=MAX_LABELS))
        are_most_numbers = self.labels.are_numbers
        if words and self.layout.kind != "likert" and (self.layout.kind or not are_most_numbers):
            self.labels.check()
        if words and are_most_numbers and self.layout.kind != "radio":
            raise listing(
                message(
                    "sheet_words_among_numbers",
                    "Most labels are numbers, but these are not. Correct or map them:",
                ),
                self._places_of(words),
            )
        scheme = InferredScheme(
            name=SCHEME,
            description=str(QUESTION),
            annotation_type="likert" if self.is_a_scale else "radio",
            labels=(self._scale if self.is_a_scale else self._choices)(numbers, words),
        )
        by_meaning = {SYNONYMS.get(label): label for label in counts}
        if len(counts) == 2 and by_meaning.keys() == {"pass", "fail"}:
            scheme["failing_label"] = self.labels.spelt[by_meaning["fail"]]
        return scheme

    @cached_property
    def is_a_scale(self) -> bool:
        if self.layout.kind:
            return self.layout.kind == "likert"
        labels = self.labels.counts()
        return len(labels) > 2 and all(map(is_number, labels))

    def _choices(self, numbers: list[str], words: list[str]) -> list[str]:
        labels = [self.labels.spelt[label] for label in [*numbers, *words]]
        if len(labels) > MAX_LABELS:
            raise InputError(TOO_MANY_LABELS(limit=MAX_LABELS))
        people, judges = self.labels.counts(self.humans), self.labels.counts(self._labelling)
        if not people.keys() & judges.keys() and len(labels) > 2:
            self.labels.check()
        return labels + ["(other)"] * (len(labels) < 2)

    def _scale(self, numbers: list[str], words: list[str]) -> list[str]:
        if words or len(numbers) < 2:
            raise InputError(
                message(
                    "sheet_not_a_scale",
                    "A rating scale needs labels that are numbers, and two or more of them.",
                )
            )
        if self.layout.kind is None and (strays := _strays(self.labels.counts(), numbers)):
            heading = message(
                "sheet_numbers_off_scale",
                "These numbers are outside the scale of the other labels. "
                "Fix them, or choose the type of question yourself:",
            )
            raise listing(heading, self._places_of(strays))
        low, high = float(numbers[0]), float(numbers[-1])
        if all(float(each).is_integer() for each in numbers) and high - low < MOST_POINTS:
            return [str(point) for point in range(int(low), int(high) + 1)]
        if len(numbers) > MOST_POINTS:
            raise InputError(
                message(
                    "sheet_continuous",
                    "The labels have {count:,} different values, so they look like a continuous "
                    "score. Round the human labels to a rating scale.",
                    count=len(numbers),
                )
            )
        return numbers

    def _read_cells(self) -> tuple[LabelMatching, SheetScores]:
        layout, humans, judges = self.layout, self._cells(self.humans), self._cells(self.judges)
        is_scale, is_expected = (
            layout.kind == "likert",
            bool(layout.positive) or layout.threshold is not None,
        )
        scores = {
            judge: judges.pop(judge)
            for judge, cells in list(judges.items())
            if holds_scores(
                cells, humans, layout.mapping, is_scale=is_scale, is_expected=is_expected
            )
        }
        in_scores = {plain(cell) for cells in scores.values() for cell in cells}
        labels = LabelMatching(humans, judges, layout.mapping, used_elsewhere=in_scores)
        return labels, SheetScores(
            scores, labels, layout.mapping, layout.positive, layout.threshold
        )

    def _chosen(self, named: str | None, likely: tuple[str, ...]) -> str | None:
        if named:
            return self.table.require(named)[0]
        return next(filter(None, map(self.table.column, likely)), None)

    def _cells(self, columns: list[str]) -> dict[str, list[Any]]:
        return {column: [row.cells.get(column) for row in self._rows] for column in columns}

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
            for column in (*self.humans, *self._labelling)
            if self.labels.label(row.cells.get(column)) in labels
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
            **dict(zip(scores.values(), self._scores.values(), strict=True)),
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
            text = as_text(row.cells.get(self.text or ""))
            check_length(self.table, row, [text])
            yield {"id": key, "text": text, **numbers}

    def _verdicts(self) -> Rows:
        yield from self._answers(self._labelling, "judge")
        for judge, texts in self.scored.written.items():
            for key, text in zip(self._keys, texts, strict=True):
                if text:
                    yield {"item_id": key, "judge": judge, "score": text}

    def _answers(self, columns: list[str], giver: str) -> Rows:
        for key, row in zip(self._keys, self._rows, strict=True):
            for column in columns:
                if label := self.labels.label(row.cells.get(column)):
                    yield {"item_id": key, giver: column, "label": self.labels.spelt[label]}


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
