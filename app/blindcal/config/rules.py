"""Checks that need no judge: required points, forbidden phrases and a length cap."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.items.plain import judged_texts
from blindcal.messages import Message, message
from blindcal.strict import StrictModel
from blindcal.text import UNSPACED, without_optional_spaces

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _entries(given: Any) -> Any:
    """A list, which a cell holds as JSON or between semicolons or line breaks."""
    if not isinstance(given, str):
        return given
    if given.lstrip().startswith(('["', "[[", "[]")):
        try:
            return json.loads(given)
        except json.JSONDecodeError:
            raise ValueError(
                message(
                    "rule_list_invalid",
                    "This starts like a JSON list, but is not valid JSON. "
                    "Check its quotes and brackets.",
                )
            ) from None
    return [entry for entry in re.split(r"[;；\n]", given) if entry.strip()]


def _phrasings(given: Any) -> Any:
    return given if isinstance(given, list) else re.split("[|\uff5c]", str(given))


Point = Annotated[list[Phrase], BeforeValidator(_phrasings, list[str] | str), Field(min_length=1)]


class Checks(StrictModel):
    required: Annotated[list[Point], BeforeValidator(_entries)] = Field(default_factory=list)
    forbidden: Annotated[list[Phrase], BeforeValidator(_entries)] = Field(default_factory=list)
    max_length: int | None = Field(None, ge=1)

    def failures(self, text: str) -> Iterator[Message]:
        plain = _plain(text)
        for point in self.required:
            if not any(_pattern(phrase).search(plain) for phrase in point):
                yield message("rule_point_missing", "lacks “{phrase}”", phrase=point[0])
        for phrase in self.forbidden:
            if _pattern(phrase).search(plain):
                yield message("rule_phrase_forbidden", "says “{phrase}”", phrase=phrase)
        if self.max_length and len(text) > self.max_length:
            yield message(
                "rule_text_too_long", "is over {limit:,} characters", limit=self.max_length
            )


class RuleSet(Checks):
    """The study's own checks, and the columns that add an item's."""

    required_key: str | None = None
    forbidden_key: str | None = None
    max_length_key: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        named = {name: getattr(self, f"{name}_key") for name in Checks.model_fields}
        return {name: column for name, column in named.items() if column}

    @property
    def is_set(self) -> bool:
        return self != RuleSet()

    def of_item(self, fields: Mapping[str, str]) -> Checks:
        """Raises ValueError for a cell that is not a valid rule."""
        cells = {name: fields[key] for name, key in self.columns.items() if fields[key]}
        return Checks.model_validate(cells)

    def broken_by(
        self, content: Content, fields: Mapping[str, str], formats: Formats = BY_SHAPE
    ) -> list[list[Message]]:
        """What is wrong with each answer of a pair, or the one text: of a chat, its judged turn."""
        own, texts = self.of_item(fields), judged_texts(content, formats)
        return [[*self.failures(text), *own.failures(text)] for text in texts]


def _plain(text: str) -> str:
    words = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()
    return without_optional_spaces(" ".join(words))


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words, in scripts that put spaces between them: "no" is not in "know"."""
    letter = r"[0-9a-z\u00c0-\u052f]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    edge += r"(?!(?<=\d)[.,]\d|(?<=\d[.,])\d)"  # nor is 5 in 5,000 or 2.5
    pieces = (re.findall(f"[{UNSPACED}]|[^{UNSPACED}]+", e) for e in _plain(phrase).split(" "))
    words = ("[*_`]*".join(map(re.escape, each)) for each in pieces)
    return re.compile(edge + r"[*_`]* [*_`]*".join(words) + edge)  # Markdown may fall between
