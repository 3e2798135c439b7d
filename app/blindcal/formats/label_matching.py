"""Decides which of the labels in a table mean the same, and stops where that would be a guess."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from blindcal.errors import InputError
from blindcal.files.table import EMPTY_CELLS, as_number, as_text
from blindcal.formats.failure_marks import is_error_message, may_be_code, may_be_failure
from blindcal.messages import Message, message, plural, sentences
from blindcal.schemes.reply import fold

NO_LABEL = ""
SYNONYMS = {
    word: words[0]
    for words in (
        ("yes", "y", "true"),
        ("no", "n", "false"),
        ("pass", "passed", "passes", "passing"),
        ("fail", "failed", "fails", "failing"),
        ("accept", "accepted"),
        ("reject", "rejected"),
        ("approve", "approved"),
        ("positive", "pos"),
        ("negative", "neg"),
    )
    for word in words
}
BITS = {"1": "yes", "0": "no"}
LONGEST_QUOTE = 60
NOT_APPLICABLE = "n/a"
PLACEHOLDERS = {"na", "none", "-", "--", "?", "skip", "skipped", "unsure", "unknown", "tbd", "todo"}
"""Each could be a label, or could mean that there is none."""

MATCHED = message("labels_matched", "Matched {others:commas} to “{label}”.")
MAPPED = message("label_mapped", "Mapped “{written}” to “{label}”.")
DROPPED = plural(
    "label_means_none",
    "Treated “{written}” as no label, in {count:,} cell.",
    "Treated “{written}” as no label, in {count:,} cells.",
)
ERRORS_DROPPED = plural(
    "label_errors_dropped",
    "{count:,} cell holds the error message “{example}”. It counts as a missing verdict.",
    "{count:,} cells hold an error message, such as “{example}”. They count as missing verdicts.",
)
MAY_BE_FAILURES = plural(
    "labels_may_be_failures",
    "{labels:commas} may be a label, or may mean that no label was given.",
    "{labels:commas} may be labels, or may mean that no label was given.",
)
MAP_UNUSED = message("label_map_unused", "Nothing to map: no cell holds {labels:commas}.")
MAPPED_TWICE = message(
    "label_mapped_twice", "“{label}” is mapped to two labels. Keep only one mapping."
)
ONLY_PEOPLE = message(
    "labels_only_of_people",
    "No judge ever gave {labels:commas}. If it means another label or “no label”, map it.",
)
ONLY_JUDGES = message(
    "labels_only_of_judges",
    "No person ever gave {labels:commas}, so it counts as an error. "
    "If it means another label or “no label”, map it.",
)
PLACEHOLDERS_COUNTED = message(
    "placeholders_counted", "Counted as a label: {labels:commas}. If it means “no label”, map it."
)
NONE_SHARED = message("labels_none_shared", "The people and the judges have no label in common.")
UNCLEAR = message("labels_unclear", "It is not clear how to compare {labels:commas}.")
COLUMN_USES = message("labels_of_column", "  - {column} uses {labels:commas}")
WITH_LISTS = message("labels_with_lists", "{problem}\n{columns:lines}")
WITH_ADVICE = message("labels_with_advice", "{problem}\n{advice}")
QUOTED = message("quoted_label", "“{label}”")


class UnclearLabels(InputError):
    """Each interface adds its own way to map them."""

    def with_advice(self, advice: Message) -> InputError:
        return InputError(WITH_ADVICE(problem=self.message, advice=advice))


class PossibleFailures(UnclearLabels):
    """Values that may stand for a missing label, as they are written."""

    def __init__(self, values: Sequence[str], columns: Sequence[Message]) -> None:
        quoted = [QUOTED(label=value) for value in values]
        problem = MAY_BE_FAILURES(count=len(values), labels=quoted)
        super().__init__(WITH_LISTS(problem=problem, columns=list(columns)))
        self.values = values


class LabelMatching:
    """Labels are held in their `plain` form, and shown as they are most often written."""

    def __init__(
        self,
        humans: Mapping[str, Iterable[Any]],
        judges: Mapping[str, Iterable[Any]],
        given: Iterable[tuple[str, str]] = (),
        used_elsewhere: Iterable[str] = (),
    ) -> None:
        """Takes each column's cells, and the user's pairs of a label and what it means."""
        self._humans, self._judges, self._elsewhere = [*humans], [*judges], set(used_elsewhere)
        cells = {name: Counter(map(_written, own)) for name, own in {**humans, **judges}.items()}
        self._written: dict[str, Counter[str]] = {name: Counter() for name in cells}
        for name, counts in cells.items():
            for cell, count in counts.items():
                self._written[name][plain(cell)] += count
        self._given: dict[str, str] = {}
        spellings = [cell for cell, _ in sum(cells.values(), Counter[str]()).most_common()]
        self._spellings = tuple(spellings)
        for written, meant in given:
            if self._given.setdefault(plain(written), plain(meant)) != plain(meant):
                raise InputError(MAPPED_TWICE(label=written))
            spellings += [_written(meant), _written(written)]
        self.spelt = {
            plain(cell): plain(cell) if is_number(plain(cell)) else cell
            for cell in reversed(spellings)
        }
        self._kept = {label for label, meant in self._given.items() if label == meant}
        self._meanings = dict(self._given)
        self._match_equivalents()
        self._drop_empty_cells()
        self._errors = self._error_messages()
        self._meanings |= dict.fromkeys(self._errors, NO_LABEL)

    def label(self, cell: Any) -> str:
        return self._meant(plain(cell))

    def counts(self, columns: Iterable[str] | None = None) -> Counter[str]:
        counts = Counter[str]()
        for column in self._written if columns is None else columns:
            for written, count in self._written[column].items():
                counts[self._meant(written)] += count
        del counts[NO_LABEL]
        return counts

    @cached_property
    def of_people(self) -> set[str]:
        return set(self.counts(self._humans))

    @property
    def of_judges(self) -> set[str]:
        return set(self.counts(self._judges))

    @property
    def possible_failures(self) -> set[str]:
        """Labels that one side alone wrote, and that look like a mark for “no label”."""
        people, judges = self.of_people, self.of_judges
        ratings = {float(label) for label in people if is_number(label)}
        are_ratings = bool(people) and len(ratings) == len(people)
        numbers = {float(label) for label in people | judges if is_number(label)}
        words = {label for label in judges - people if not is_number(label)}
        found = {w for w in words if w in PLACEHOLDERS or may_be_failure(w, people)}
        if are_ratings and people & judges:
            found |= words
        for label in filter(is_number, people ^ judges):
            number = float(label)
            if label in people or not people:
                others = numbers - {number}
                is_code = len(others) > 2 and may_be_code(number, others, needs_gap=True)
            elif ratings:
                is_code = may_be_code(number, ratings if number <= 0 else numbers - {number})
            else:
                is_code = bool(people & judges)  # a number among words
            if is_code:
                found.add(label)
        return found - self._kept

    @property
    def unclear(self) -> set[str]:
        """Those that stop an audit of single choices until they are mapped."""
        return set(self._unclear()) - self._kept if self._judges and self.of_people else set()

    @cached_property
    def uses(self) -> dict[str, dict[str, int]]:
        """Each label as it is written, before any matching, with its count in each column."""
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for column, labels in self._written.items():
            for label in filter(None, labels):
                found[self.spelt[label]][column] = labels[label]
        order = sorted(found, key=lambda w: (as_number(w) if is_number(w) else math.inf, fold(w)))
        return {written: found[written] for written in order}

    @property
    def are_numbers(self) -> bool:
        """Whether most of each column is, so that a word is a slip and not another vocabulary."""
        by_column = (self.counts([column]) for column in self._written)
        return all(
            2 * sum(count for label, count in own.items() if is_number(label)) >= own.total()
            for own in by_column
        )

    @property
    def notes(self) -> list[Message]:
        totals = sum(self._written.values(), Counter[str]())
        said, matched = [], defaultdict(set)
        for written, count in totals.items():
            if (meant := self._meant(written)) == written or written in self._errors:
                continue
            if meant == NO_LABEL:
                said.append(DROPPED(written=self.spelt[written], count=count))
            elif written in self._given:
                said.append(MAPPED(written=self.spelt[written], label=self.spelt[meant]))
            else:
                matched[meant].add(self.spelt[written])
        for cell in self._spellings:
            label = plain(cell)
            is_own_word = label and self._meant(label) == label and not is_number(label)
            if is_own_word and cell != self.spelt[label]:
                matched[label].add(cell)
        for meant, others in matched.items():
            quoted = [QUOTED(label=each) for each in sorted(others)]
            said.append(MATCHED(others=quoted, label=self.spelt[meant]))
        if errors := Counter({each: totals[each] for each in self._errors}):
            example = self.spelt[errors.most_common(1)[0][0]][:LONGEST_QUOTE]
            said.append(ERRORS_DROPPED(count=errors.total(), example=example))
        if unused := self._given.keys() - totals.keys() - self.counts().keys() - self._elsewhere:
            said.append(MAP_UNUSED(labels=self._quoted(unused)))
        people, judges = self.of_people, self.of_judges
        if not (self._judges and people):
            return said
        if doubtful := (people & judges & PLACEHOLDERS) - self._kept:
            said.append(PLACEHOLDERS_COUNTED(labels=self._quoted(doubtful)))
        if people - judges and not self.are_numbers:
            said.append(ONLY_PEOPLE(labels=self._quoted(people - judges)))
        if (unshared := judges - people - self._kept) and not self.are_numbers:
            said.append(ONLY_JUDGES(labels=self._quoted(unshared)))
        return said

    def check(self) -> None:
        """A judge must not be blamed for writing a label another way."""
        if not (unclear := self.unclear):
            return
        problem = UNCLEAR(labels=self._quoted(unclear))
        if not self.counts(self._humans).keys() & self.counts(self._judges).keys():
            problem = sentences(NONE_SHARED, problem)
        raise UnclearLabels(WITH_LISTS(problem=problem, columns=self._lists()))

    def check_failures(self) -> None:
        """A failure is never a label."""
        if found := self.possible_failures:
            raise PossibleFailures([self.spelt[label] for label in sorted(found)], self._lists())

    def _lists(self) -> list[Message]:
        return [
            COLUMN_USES(column=column, labels=self._quoted(self.counts([column])))
            for column in self._written
        ]

    def _unclear(self) -> Iterator[str]:
        """Where each side has a label that the other lacks. One alone may be a real mistake."""
        used = {column: set(self.counts([column])) for column in self._written}
        people, judges = self.of_people, self.of_judges
        for column in self._judges:
            if people - used[column]:
                yield from used[column] - people
        for column in self._humans:
            others = set(self.counts(used.keys() - {column}))
            if others - used[column] - self._kept:
                yield from used[column] - others
        yield from (people ^ judges) & PLACEHOLDERS
        yield from people & judges & {NOT_APPLICABLE}

    def _match_equivalents(self) -> None:
        everyone, people = self.counts(), self.counts(self._humans)
        are_bits = set(filter(is_number, everyone)) <= BITS.keys()
        groups = defaultdict(list)
        for label in sorted(everyone, key=lambda each: (-people[each], -everyone[each])):
            if label not in self._kept:
                groups[BITS[label] if are_bits and label in BITS else _stem(label)].append(label)
        same = {label: group[0] for group in groups.values() for label in group}
        if are_bits and {is_number(same[bit]) for bit in BITS.keys() & same} == {True, False}:
            # One number and one word would be neither a scale nor choices.
            same |= {label: bit for bit in BITS for label in groups[BITS[bit]]}
        self._meanings = same | {old: same.get(new, new) for old, new in self._given.items()}

    def _drop_empty_cells(self) -> None:
        shared = self.counts(self._humans).keys() & self.counts(self._judges).keys()
        # Where both sides choose N/A among words, it may well be one of the choices.
        is_a_choice = NOT_APPLICABLE in shared and not self.are_numbers
        empty = (EMPTY_CELLS | (set() if is_a_choice else {NOT_APPLICABLE})) - self._kept
        self._meanings |= {old: NO_LABEL for old, new in self._meanings.items() if new in empty}

    def _error_messages(self) -> list[str]:
        people = self.of_people
        only_judges = self.of_judges - people - self._given.keys() - {*self._given.values()}
        errors = {label for label in only_judges if is_error_message(label, people)}
        return [written for written in self.spelt if self._meant(written) in errors]

    def _meant(self, label: str) -> str:
        return self._meanings.get(label, label)

    def _quoted(self, labels: Iterable[str]) -> list[Message]:
        return [QUOTED(label=self.spelt[label]) for label in sorted(labels)]


def plain(cell: Any) -> str:
    """One form for a label in any case or spacing, and for a number however it is written."""
    text = fold(_written(cell))
    return as_text(as_number(text)) if is_number(text) else text


def is_number(text: str) -> bool:
    try:
        as_number(text)
    except ValueError:
        return False
    return bool(text)


def _written(cell: Any) -> str:
    """After a stray space, a CSV's quotes stay in the cell."""
    return re.sub(r'^"(.*)"$', r"\1", as_text(cell).strip())


def _stem(label: str) -> str:
    """Without emphasis, a full stop or joining marks. Signs stay, since A- is not A+."""
    bare = re.sub(r"^([*`']*)(.*?[^\W_])[.!。]?\1[.!。]?$", r"\2", label)
    bare = re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", bare)
    return SYNONYMS.get(bare, bare)
