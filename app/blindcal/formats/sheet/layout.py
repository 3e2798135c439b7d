"""What the user says about a table, and the columns that it names."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from blindcal.errors import InputError
from blindcal.files.reading import read_table
from blindcal.files.table import Table
from blindcal.languages import ENGLISH, NOT_OFFERED, offered
from blindcal.messages import Message, message

LIKELY_IDS = ("id", "item_id", "case_id", "instance_id", "uid")

NEEDS_COLUMNS = message(
    "sheet_needs_columns",
    "Choose at least one column of human labels and one column of a judge's labels.",
)
UNKNOWN_TYPE = message("sheet_type_unknown", "The type must be radio or likert, not “{given}”.")
CHOSEN_TWICE = message(
    "sheet_column_repeated",
    "A column is chosen twice. Each column must belong to one person or one judge.",
)
SCORES_UNMATCHED = message(
    "sheet_scores_unmatched",
    "Give one score column for each judge, in the same order as the judges, or "
    "give no score columns.",
)
REASONS_UNMATCHED = message(
    "sheet_reasons_unmatched",
    "Give one reason column for each judge, in the same order as the judges. "
    "For a judge without reasons, give an empty name.",
)
TEXT_GIVES_AWAY = message(
    "sheet_text_gives_away",
    "The column {column} cannot be the judged text, because it holds labels, scores or reasons. "
    "Choose another column for the text.",
)
SYSTEM_TAKEN = message(
    "sheet_system_taken",
    "The column {column} cannot name the system, because it is also the id, the group, the text "
    "or a column of labels. Choose the column that says who wrote each text.",
)
NOT_A_FILE = message(
    "sheet_part_of_no_file", "A sheet or a path to the rows can be chosen only in a file."
)

Pairs = tuple[tuple[str, str], ...]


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
    mapping: Pairs = ()
    """Pairs of a label and the label that it means. An empty one means no label."""
    positive: str | None = None
    """For judges whose columns hold scores: the label that a high score means."""
    threshold: float | str | None = None
    reasons: tuple[str, ...] = ()
    """Like `scores`."""
    group: str | None = None
    slices: tuple[str, ...] = ()
    requirements: Pairs = ()
    """Pairs of a key and its value, as typed."""
    sheet: str | None = None
    """Of a workbook."""
    rows: str | None = None
    """The dotted path to the list in a JSON file."""
    needs_labels: bool = True
    """False where people can still label the items."""
    system: str | None = None
    language: str = ENGLISH
    """Of the report."""

    def read(self, source: Path | Table) -> Table:
        if self.language not in offered():
            raise InputError(NOT_OFFERED(code=self.language, codes=offered()))
        if not self.judges or (self.needs_labels and not self.humans):
            raise InputError(NEEDS_COLUMNS)
        if self.kind not in (None, "radio", "likert"):
            raise InputError(UNKNOWN_TYPE(given=str(self.kind)))
        if isinstance(source, Path):
            expected = [*self.humans, *self.judges]
            return read_table(source, expected, sheet=self.sheet, rows=self.rows)
        if self.sheet or self.rows:
            raise InputError(NOT_A_FILE)
        return source


class ChosenColumns:
    """A layout's columns, as the table spells them."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._table = table
        self.humans = table.require(*layout.humans)
        self.judges = table.require(*layout.judges)
        self.raters = [*self.humans, *self.judges]
        if len(set(self.raters)) < len(self.raters):
            raise InputError(CHOSEN_TWICE)
        self.scores = self._by_judge(layout.scores, SCORES_UNMATCHED)
        self.reasons = self._by_judge(layout.reasons, REASONS_UNMATCHED)
        # Where systems answered the same inputs, a column named id may well be the input's.
        paired_by = self._chosen(layout.group) if layout.system else None
        likely = [name for name in LIKELY_IDS if table.column(name) != paired_by]
        self.id = self._chosen(layout.id) or self._first_of(likely)
        self.text = self._chosen(layout.text) or self._first_of(["text"])
        if self.text and self._holds_answers(self.text):
            if layout.text:
                raise InputError(TEXT_GIVES_AWAY(column=self.text))
            self.text = None
        self.length, self.group = self._chosen(layout.length), self._chosen(layout.group)
        self.system = self._chosen(layout.system)
        if self.system and self.system in (*self.raters, self.text, self.group, self.id):
            raise InputError(SYSTEM_TAKEN(column=self.system))
        self.slices = list(dict.fromkeys(table.require(*layout.slices)))

    def _by_judge(self, names: tuple[str, ...], unmatched: Message) -> dict[str, str]:
        if len(names) not in (0, len(self.judges)):
            raise InputError(unmatched)
        pairs = zip(self.judges, names, strict=False)
        return {judge: column for judge, name in pairs if (column := self._chosen(name))}

    def _chosen(self, name: str | None) -> str | None:
        return self._table.require(name)[0] if name else None

    def _first_of(self, names: Iterable[str]) -> str | None:
        return next(filter(None, map(self._table.column, names)), None)

    def _holds_answers(self, column: str) -> bool:
        """Also where one is nested inside it."""
        answers = [*self.raters, *self.scores.values(), *self.reasons.values()]
        return any(f"{each}.".casefold().startswith(f"{column}.".casefold()) for each in answers)
