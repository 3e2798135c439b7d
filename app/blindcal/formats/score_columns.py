"""Tells a judge's column of scores from a column of labels, and reads its cells."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from blindcal.files.table import as_number, as_text
from blindcal.formats.label_matching import NO_LABEL, SYNONYMS, LabelMatching, is_number, plain

MOST_POINTS = 21
NEARLY_ALL = 0.9
USUALLY_HIGH = {"yes", "pass", "accept", "approve", "positive", "good", "correct"}

Cells = Mapping[str, Sequence[Any]]
"""By column."""


def score_in(cell: Any) -> float | None:
    """None for NaN, an empty cell or text. 85% is 0.85, as in a spreadsheet."""
    text = as_text(cell).strip().strip('"')
    digits = text.removesuffix("%").strip()
    if not is_number(digits):
        return None
    return as_number(digits) if digits == text else float(f"{as_number(digits) / 100:.12g}")


def holds_scores(
    cells: Sequence[Any],
    humans: Cells,
    mapping: Iterable[tuple[str, str]],
    *,
    is_scale: bool,
    is_expected: bool,
) -> bool:
    """`is_expected` says that the user has named a positive label or a threshold."""
    matching = LabelMatching(humans, {"": cells}, mapping)
    people, given = set(matching.counts(humans)), matching.counts([""])
    codes = {label for label in matching.possible_failures if label.lstrip("-").isdecimal()}
    if people & given.keys() and len(codes) == 1 and given.keys() - people == codes:
        return False  # -1 beside 0 and 1 does not make them scores
    numbers = Counter({label: n for label, n in given.items() if score_in(label) is not None})
    others = numbers.keys() - people
    in_words = sum(given[label] for label in people - numbers.keys())
    is_varied = len(numbers) > 2 and numbers.total() > in_words
    if not (others and people and (is_varied or 2 * numbers.total() >= given.total())):
        return False
    shared = 1 - sum(numbers[label] for label in others) / numbers.total()
    values = [score_in(label) or 0 for label in others]
    are_whole = all(float(value).is_integer() for value in values)
    points = [as_number(label) for label in people if is_number(label)]
    if is_scale or (len(people) > 2 and 2 * len(points) > len(people)):
        if shared > NEARLY_ALL or not points:
            return False  # a few slips, which the scale lists
        are_halves = all(min(points) < v < max(points) and v % 0.5 == 0 for v in values)
        return len(numbers.keys() | people) > MOST_POINTS or not (are_whole or are_halves)
    if not are_whole or is_expected:
        return True
    # A stray 11 among 0 and 1 is a slip, and 0 and 1 against words are labels to map.
    return len(people) == 2 and shared <= NEARLY_ALL and len(numbers) > 2


def usually_high(labels: Sequence[str]) -> str | None:
    """By convention and never by the data, which would make a useless score look good."""
    if all(map(is_number, labels)):
        return max(labels, key=as_number)
    found = [each for each in labels if SYNONYMS.get(plain(each), plain(each)) in USUALLY_HIGH]
    return found[0] if len(found) == 1 else None


def mapped_score(cell: Any, mapping: Mapping[str, str]) -> str:
    """A mapping may drop a code such as −1, or give a word a number. It makes no score a label."""
    meant = mapping.get(plain(cell)) if mapping else None
    is_usable = meant is not None and (meant == NO_LABEL or is_number(meant))
    return str(meant) if is_usable else as_text(cell).strip()
