"""What a page shows of a table before its report. It never pairs a verdict with a label."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from blindcal.files.table import Table, as_text
from blindcal.formats.label_matching import plain
from blindcal.formats.score_columns import MOST_POINTS, score_in
from blindcal.formats.sheet.sheet import Sheet
from blindcal.schemes.labels import MAX_LABELS

MOST_SHOWN = 6
SHORT = 24
"""A longer value may be a reason, which tells both its item and its verdict."""


@dataclass(frozen=True)
class Values:
    """A column in brief: its common values, or the range of its numbers, or else one example."""

    distinct: int
    empty: int
    common: list[tuple[str, int]] = field(default_factory=list)
    span: tuple[float, float] | None = None
    example: str = ""


@dataclass(frozen=True)
class Word:
    """A value that raters wrote, and what it counts as."""

    written: str
    uses: dict[str, int]
    """By column."""
    meant: str
    is_unclear: bool


@dataclass(frozen=True)
class Counts:
    compared: int
    """Rows with a human label and a verdict."""
    judge_only: int
    people_only: int
    neither: int
    by_label: dict[str, dict[str, int]]
    """Then by column. The empty label counts the rows without one."""


def values_in(table: Table) -> dict[str, Values]:
    counts = {path: Counter[str]() for path in table.paths if table.column(path)}
    for row in table.rows:
        for path, own in counts.items():
            own[as_text(row.cells.get(path)).strip()] += 1
    return {path: _in_brief(own) for path, own in counts.items()}


def words_of(sheet: Sheet) -> list[Word]:
    """Empty where there are too many to be labels."""
    labels = sheet.labels
    unshared = set() if labels.are_numbers else labels.unclear
    # It is usually the judge's words that need mapping, so people's are marked last.
    unclear = labels.possible_failures | (unshared - labels.of_people or unshared)
    words = [
        Word(written, uses, labels.spelt.get(meant := labels.label(written), ""), meant in unclear)
        for written, uses in labels.uses.items()
    ]
    words.sort(key=lambda word: word.uses.keys().isdisjoint(sheet.columns.humans))
    mapping = {plain(written): meant for written, meant in sheet.layout.mapping}
    for column, codes in sheet.scored.codes.items():
        cells = Counter(map(plain, sheet.scored.cells[column])) if codes else Counter[str]()
        words += [
            Word(code, {column: cells[code]}, mapping.get(code, code), code not in mapping)
            for code in codes
            if code not in labels.uses
        ]
    return words if len(words) <= MAX_LABELS else []


def counts_of(sheet: Sheet) -> Counts:
    by_label = {label: Counter[str]() for label in [*sheet.scheme["labels"], ""]}
    sides = Counter[tuple[bool, bool]]()
    judges = [judge for judge in sheet.columns.judges if judge in sheet.label_columns]
    for at, row in enumerate(sheet.rows):
        given = {column: sheet.label_in(row, column) for column in sheet.label_columns}
        for column, label in given.items():
            by_label[label][column] += 1
        is_scored = any(score_in(own[at]) is not None for own in sheet.scored.written.values())
        is_judged = is_scored or any(given[judge] for judge in judges)
        sides[any(given[human] for human in sheet.columns.humans), is_judged] += 1
    return Counts(
        compared=sides[True, True],
        judge_only=sides[False, True],
        people_only=sides[True, False],
        neither=sides[False, False],
        by_label={label: dict(own) for label, own in by_label.items()},
    )


def keys_given_away(sheet: Sheet, listed: Collection[str]) -> list[str]:
    """The items whose verdict a reader of the page may know.

    `listed` are the columns whose every value was shown, as they were chosen as a rater's.
    """
    columns = sheet.columns
    if any(len(sheet.labels.counts([j])) == 1 for j in columns.judges if j in sheet.label_columns):
        return sheet.keys  # the judge's one verdict is that of every item
    values = values_in(sheet.table)
    telling = values.keys() - {columns.id, columns.text}
    quoted = {column: values[column].example for column in telling if values[column].example}
    in_full = telling & set(listed)

    def tells(column: str, cell: str) -> bool:
        is_a_reason = column in in_full and len(cell) > SHORT and not _is_a_label(sheet, cell)
        return cell == quoted.get(column) or is_a_reason

    return [
        key
        for key, row in zip(sheet.keys, sheet.rows, strict=True)
        if any(tells(each, as_text(row.cells.get(each)).strip()) for each in {*quoted, *in_full})
    ]


def _is_a_label(sheet: Sheet, cell: str) -> bool:
    return sheet.labels.label(cell) in sheet.labels.of_people


def _in_brief(counts: Counter[str]) -> Values:
    """Only a value that several rows share is listed, so that it points to no row."""
    empty = counts.pop("", 0)
    numbers = [number for text in counts if (number := score_in(text)) is not None]
    if len(numbers) > MOST_POINTS and 2 * len(numbers) > len(counts):
        return Values(len(counts), empty, span=(min(numbers), max(numbers)))
    shared = [(text, n) for text, n in counts.most_common() if n > 1 and len(text) <= SHORT]
    if shared:
        common = sorted(shared[:MOST_SHOWN], key=lambda pair: (score_in(pair[0]) or 0, -pair[1]))
        return Values(len(counts), empty, common)
    return Values(len(counts), empty, example=next(iter(counts), ""))
