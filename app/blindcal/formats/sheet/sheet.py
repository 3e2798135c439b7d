"""A table's rows, and what its cells mean."""

from collections import Counter
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from blindcal.errors import InputError, listing
from blindcal.files.table import Row, Table, as_text
from blindcal.formats.items import TOTALS
from blindcal.formats.label_matching import LabelMatching, is_number, plain
from blindcal.formats.score_columns import MOST_POINTS, holds_scores
from blindcal.formats.sheet.layout import ChosenColumns, Layout
from blindcal.formats.sheet.question import InferredQuestion, InferredScheme
from blindcal.formats.sheet.requirements import read_requirements
from blindcal.formats.sheet.scores import SheetScores
from blindcal.messages import Message, message, plural
from blindcal.schemes.reply import fold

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
TOTALS_LEFT_OUT = message("sheet_totals_left_out", "Left out as a row of totals: {where}.")
SCORE_UNUSED = message(
    "sheet_score_unused",
    "The score was not used. "
    "It is only for measuring length bias, which needs a text or length column.",
)
SCORE_OF = message("sheet_score_of", "The score of {judge} is the column {column}.")
USED_ONCE = message("sheet_used_once", "Used only once, so check for a typo: {labels:commas}.")
COLUMN_EMPTY = message("sheet_column_empty", "The column {column} is empty. Leave it out.")
NO_LABELS = message(
    "sheet_no_human_labels",
    "The column {column} holds no label, so there is nothing to compare the judge with. "
    "To have people label a sample blind, upload the table in the browser (blindcal serve).",
)
ONLY_SCORES = message(
    "sheet_only_scores",
    "The column {column} holds scores, and no human label shows what people should choose from. "
    "Label a few rows with each label, or set up a study with these scores as recorded verdicts.",
)
UNLABELLED = plural(
    "sheet_rows_unlabelled",
    "{count:,} row has no human label. It counts only towards the rates of the labels. "
    "The corrected rates assume that the labelled rows are a random sample.",
    "{count:,} rows have no human label. They count only towards the rates of the labels. "
    "The corrected rates assume that the labelled rows are a random sample.",
)
GROUPED = message(
    "sheet_grouped", "Intervals treat rows with the same {column} as related, not as independent."
)


class Sheet:
    def __init__(self, source: Path | Table, layout: Layout) -> None:
        self.layout, self.table = layout, layout.read(source)
        self.columns = ChosenColumns(self.table, layout)
        rows = list(self.table.rows)
        self._totals = list(takewhile(self._is_a_total, reversed(rows)))[::-1]
        self.rows = rows[: len(rows) - len(self._totals)]
        self.labels, self.scored = self._read_cells()
        self.label_columns = [each for each in self.columns.raters if each not in self.scored.cells]
        self._question = InferredQuestion(self.labels, layout.kind, self._places_of)

    @cached_property
    def has_labels(self) -> bool:
        return bool(self.labels.of_people)

    @property
    def is_a_scale(self) -> bool:
        return self._question.is_a_scale

    @cached_property
    def scheme(self) -> InferredScheme:
        if self.layout.needs_labels and not self.has_labels:
            raise InputError(NO_LABELS(column=self.columns.humans[0]))
        for column in self.label_columns if self.has_labels else self.columns.judges:
            if not (own := self.labels.counts([column])):
                raise InputError(COLUMN_EMPTY(column=column))
            numbers = [float(label) for label in own if is_number(label)]
            is_continuous = len(numbers) > MOST_POINTS or any(each % 0.5 for each in numbers)
            if is_continuous and not self.has_labels:
                raise InputError(ONLY_SCORES(column=column))
        self.scored.check_failures()
        return self._question.scheme

    @property
    def requirements(self) -> dict[str, object]:
        given, has_scores = self.layout.requirements, bool(self.scored.cells)
        return read_requirements(given, self.scheme, self.labels, has_scores=has_scores)

    def label_in(self, row: Row, column: str) -> str:
        """As the question spells it. Empty where there is none."""
        label = self.labels.label(row.cells.get(column))
        return label and self.labels.spelt[label]

    def is_labelled(self, row: Row) -> bool:
        return any(self.label_in(row, column) for column in self.columns.humans)

    @property
    def assumptions(self) -> list[Message]:
        labels, counts = self.scheme["labels"], self.labels.counts()
        said = [
            plural(
                "sheet_read",
                "Read {count:,} row of {name} ({read_as}).",
                "Read {count:,} rows of {name} ({read_as}).",
                count=len(self.rows),
                name=self.table.name,
                read_as=self.table.read_as,
            ),
            AS_A_SCALE(labels=labels) if self.is_a_scale else AS_CHOICES(labels=labels),
            NAMED_BY_COLUMN(column=self.columns.id) if self.columns.id else NAMED_BY_ROW,
            *([MAJORITY] if len(self.columns.humans) > 1 else []),
            *(TOTALS_LEFT_OUT(where=self.table.where(row)) for row in self._totals),
            *self.labels.notes,
            *self.scored.notes(is_scale=self.is_a_scale),
            *(
                SCORE_OF(judge=judge, column=column)
                for judge, column in self.columns.scores.items()
            ),
        ]
        if self.columns.scores and not (self.columns.length or self.columns.text):
            said.append(SCORE_UNUSED)
        if self.columns.group:
            said.append(GROUPED(column=self.columns.group))
        if self.has_labels and (unlabelled := sum(not self.is_labelled(row) for row in self.rows)):
            said.append(UNLABELLED(count=unlabelled))
        rare = [self.labels.spelt[label] for label, count in counts.items() if count == 1]
        if rare and not self.is_a_scale:
            said.append(USED_ONCE(labels=rare))
        return said

    def _read_cells(self) -> tuple[LabelMatching, SheetScores]:
        layout = self.layout
        humans, judges = self._cells(self.columns.humans), self._cells(self.columns.judges)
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

    def _cells(self, columns: list[str]) -> dict[str, list[Any]]:
        return {column: [row.cells.get(column) for row in self.rows] for column in columns}

    def _is_a_total(self, row: Row) -> bool:
        captions = {self.columns.id, self.table.columns[0]} - {None, *self.columns.raters}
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
            for row in self.rows
            for column in self.label_columns
            if self.labels.label(row.cells.get(column)) in labels
        ]

    @cached_property
    def keys(self) -> list[str]:
        if not self.columns.id:
            return [str(number) for number in range(1, len(self.rows) + 1)]
        keys, problems = [as_text(row.cells.get(self.columns.id)).strip() for row in self.rows], []
        counts = Counter(keys)
        for key, row in zip(keys, self.rows, strict=True):
            if not key or counts[key] > 1:
                problems.append(
                    message(
                        "sheet_id",
                        "{where}: the {column} is “{key}”.",
                        where=self.table.where(row),
                        column=self.columns.id,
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
