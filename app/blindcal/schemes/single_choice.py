"""Exactly one label from a list: `radio` and `select`, and the base of scales and pairs."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from blindcal.items.content import Content
from blindcal.messages import message
from blindcal.schemes.labels import LabelledScheme, Labels, word_of
from blindcal.schemes.language_files import listed_sentences, listed_words
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reply import ParsedReply, fold
from blindcal.schemes.votes import Rules, Verdict, Vote, break_tie, most_common
from blindcal.text import UNSPACED_LETTER

LIST_OF_ONE = re.compile(r"""\[(["']?)([^"']+)\1\]""")
YES_AND_NO = {word: words[0] for words in map(listed_words, ("yes", "no")) for word in words}


class OneLabel(LabelledScheme):
    has_one_label: ClassVar[bool] = True
    verdict_sentences: ClassVar[tuple[str, ...]] = ()

    def answer_instruction(self) -> str:
        return "exactly one of the labels above"

    def answer_schema(self) -> dict[str, object]:
        return {"type": "string", "enum": self.label_names}

    def parse_answer(self, given: Any, content: Content) -> str:
        return self.label_named(self._unlisted(given))

    def _unlisted(self, given: Any) -> Any:
        """Some tools store a single choice as a list of one, which a CSV holds as text."""
        if isinstance(given, list):
            return given[0] if len(given) == 1 else given
        listed = LIST_OF_ONE.fullmatch(str(given).strip())
        return listed[2] if listed and fold(str(given)) not in self.spellings else given

    def interpret(self, said: Any) -> str | None:
        """The label that a judge's word names."""
        if said is None:
            return None
        word = fold(str(said))
        named = self.spellings.get(word) or self.spellings.get(word_of(said))
        return named or self.spellings.get(YES_AND_NO.get(word, ""))

    @cached_property
    def _sentences(self) -> tuple[str, ...]:
        """A label of one character is also an everyday word, so no sentence is read for it."""
        names = [re.escape(e) for e in self.spellings if len(e) > 1 and UNSPACED_LETTER.search(e)]
        own = listed_sentences("label_sentences", labels="|".join(names)) if names else ()
        return self.verdict_sentences + own

    def translate(self, words: Mapping[str, str], said: Any) -> str | None:
        """As `interpret`, where the judge's own words win, however the reply dresses them."""
        if mapped := words.get(word_of(said)):
            return mapped
        label = self.interpret(said)
        return label and words.get(word_of(label), label)

    def vocabulary(self, words: Mapping[str, str]) -> Vocabulary:
        interpret = partial(self.translate, words) if words else self.interpret
        return Vocabulary(
            interpret,
            self.answer_key,
            self.name,
            labels=self.spellings,
            sentences=self._sentences,
            own_words=words,
        )

    def read_vote(self, reply: ParsedReply, content: Content, words: Mapping[str, str]) -> Vote:
        from blindcal.schemes.reading.reader import read  # slow to load

        return read(reply, content, self.vocabulary(words))

    def reduce(self, votes: list[Vote], rules: Rules) -> Verdict:
        cast = [vote.label for vote in votes if vote.label is not None]
        if not cast:
            return Verdict(votes)
        leaders = most_common(cast)
        label = break_tie(leaders, rules.seed)
        shares = {name: cast.count(name) / len(votes) for name in self.label_names}
        return Verdict(votes, label, shares[label], len(leaders) > 1, shares)

    def majority(self, answers: Sequence[str]) -> str | None:
        leaders = most_common(answers)
        return leaders[0] if len(leaders) == 1 else None


class SingleChoice(OneLabel):
    kind: ClassVar[str] = "single_choice"
    is_plain_choice: ClassVar[bool] = True
    titles: ClassVar = {
        "radio": message("type_radio", "One of a few labels"),
        "select": message("type_select", "One of a long list"),
    }
    main_settings: ClassVar = ("labels",)
    more_settings: ClassVar = ("failing_label",)

    annotation_type: Literal["radio", "select"]
    labels: Labels = Field(min_length=2)
    failing_label: str | None = None
    """The label that blocks an item, if the judge is used as a gate."""

    @property
    def failing(self) -> str | None:
        return self.label_named(self.failing_label) if self.failing_label else None

    @property
    def scores(self) -> dict[str, float] | None:
        names = self.label_names
        if failing := self.failing:
            return {name: float(name != failing) for name in names}
        return dict(zip(names, (0.0, 1.0), strict=True)) if self.is_binary else None

    def supports(self, requirement: str) -> bool:
        if requirement == "max_let_through":
            return bool(self.failing_label)
        return super().supports(requirement)

    def overruled(self, answer: Any, failed: Sequence[bool]) -> Any:
        return self.failing if self.failing and any(failed) else answer

    def favours_failure(self, answer: Any, failed: Sequence[bool]) -> bool:
        return answer is not None and self.overruled(answer, failed) != answer

    @model_validator(mode="after")
    def _failing_label_exists(self) -> Self:
        if self.failing_label:
            self.label_named(self.failing_label)
        return self
