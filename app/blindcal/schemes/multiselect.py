"""Any number of labels from a list. The empty list is an answer: none applies."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field

from blindcal.items.content import Content
from blindcal.messages import between, message
from blindcal.schemes.labels import LabelledScheme, Labels, word_of
from blindcal.schemes.language_files import listed_words
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reply import ParsedReply, fold
from blindcal.schemes.votes import Rules, Verdict, Vote, carried

SEPARATOR = re.compile(r"[,;|、，；]")


class Multiselect(LabelledScheme):
    kind: ClassVar[str] = "multiselect"
    titles: ClassVar = {"multiselect": message("type_multiselect", "Any number of labels")}
    main_settings: ClassVar = ("labels",)
    answer_key: ClassVar[str] = "labels"

    annotation_type: Literal["multiselect"]
    labels: Labels = Field(min_length=1)

    def answer_instruction(self) -> str:
        return "a list of every label above that applies, empty if none does"

    def answer_schema(self) -> dict[str, object]:
        return {"type": "array", "items": {"type": "string", "enum": self.label_names}}

    def parse_answer(self, given: Any, content: Content) -> list[str]:
        if isinstance(given, str) and "#" in given:
            with suppress(ValueError):  # doccano's separator, unless it is part of a label
                return self._chosen(given, {})
            given = given.split("#")
        return self._chosen(given, {})

    def read_vote(self, reply: ParsedReply, content: Content, words: Mapping[str, str]) -> Vote:
        from blindcal.schemes.reading.reader import read  # slow to load

        interpret = partial(self._interpret, words)
        return read(reply, content, Vocabulary(interpret, self.answer_key, self.name, is_list=True))

    def reduce(self, votes: list[Vote], rules: Rules) -> Verdict:
        """Each label goes by its own majority; confidence is the share of votes for that set."""
        cast = [vote.label for vote in votes if vote.label is not None]
        if not cast:
            return Verdict(votes)
        counts = self._counts(cast)
        chosen = [name for name, n in counts.items() if carried(n, len(cast), rules.seed + name)]
        return Verdict(
            votes,
            chosen,
            cast.count(chosen) / len(votes),
            any(2 * count == len(cast) for count in counts.values()),
            {name: count / len(votes) for name, count in counts.items()},
        )

    def majority(self, answers: Sequence[list[str]]) -> list[str] | None:
        counts = self._counts(answers)
        if any(2 * count == len(answers) for count in counts.values()):
            return None
        return [name for name, count in counts.items() if 2 * count > len(answers)]

    def from_chosen(self, names: list[str]) -> list[str]:
        return names

    def closeness(self, first: list[str], second: list[str]) -> float:
        either = {*first, *second}
        return len(set(first) & set(second)) / len(either) if either else 1.0

    def labels_in(self, answer: list[str]) -> list[str]:
        return answer

    def category(self, answer: list[str]) -> str:
        return ", ".join(answer) or "(none)"

    def describe(self, answer: list[str], content: Content) -> str:
        return ", ".join(answer) or message("no_label_chosen", "(none)")

    def describe_as_shown(self, answer: list[str], content: Content) -> str:
        return between("commas").join(answer) or self.describe(answer, content)

    def _counts(self, answers: Sequence[list[str]]) -> dict[str, int]:
        return {name: sum(name in answer for answer in answers) for name in self.label_names}

    def _chosen(self, given: Any, words: Mapping[str, str]) -> list[str]:
        """From a list, a list as JSON, or names between commas or semicolons."""
        if not isinstance(given, list):
            text = str(given) if given is not None else ""
            given = [text] if word_of(text) in words else self._listed(text)
        chosen = {words.get(word_of(name)) or self.label_named(name) for name in given}
        return [name for name in self.label_names if name in chosen]

    def _listed(self, text: str) -> list[Any]:
        if fold(text) in self.spellings:
            return [text]
        if fold(text) in ("none", *listed_words("none")):
            return []
        with suppress(ValueError, RecursionError):
            if isinstance(listed := json.loads(text), list):
                return listed
        return [name.strip(" []'\"") for name in SEPARATOR.split(text)]

    def _interpret(self, words: Mapping[str, str], said: Any) -> list[str] | None:
        try:
            return self._chosen(said, words)
        except ValueError:
            return None
