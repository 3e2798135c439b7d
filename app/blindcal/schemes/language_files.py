"""What a language has beside its catalogue: phrases for prompts, and words found in data."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1] / "translations"


@cache
def _files(name: str) -> dict[str, dict[str, Any]]:
    paths = sorted(FOLDER.glob(f"*/{name}.toml"))
    return {path.parent.name: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def prompt_languages() -> list[str]:
    return ["en", *_files("prompts")]


def prompt_language_of(language: str) -> str:
    return language if language in prompt_languages() else "en"


@dataclass(frozen=True)
class PromptPhrases:
    """Not gettext: a request must not depend on who is reading, or on a better translation."""

    language: str = "en"

    def __call__(self, english: str, /, **values: object) -> str:
        phrase: str = _files("prompts").get(self.language, {}).get(english, english)
        return phrase.format(**values) if values else phrase


IN_ENGLISH = PromptPhrases()


def listed_words(kind: str) -> list[str]:
    """Of every language, as data need not be in the language of its study."""
    return [word for words in _files("words").values() for word in words.get(kind, ())]


def listed_pairs(kind: str) -> list[tuple[str, str]]:
    return [(first, second) for first, second in map(str.split, listed_words(kind))]


def listed_pattern(kind: str) -> str:
    """Alternatives to end a regular expression with, each after a `|`."""
    return "".join(f"|{pattern}" for pattern in listed_words(kind))


def listed_sentences(kind: str, **parts: str) -> tuple[str, ...]:
    """Regular expressions, with these parts and their language's own in place of `{name}`."""
    found = []
    for words in _files("words").values():
        own = {
            key.removeprefix("sentence_"): "".join(pieces)
            for key, pieces in reversed(words.items())  # a part may use those above it
            if key.startswith("sentence_")
        }
        for pattern in words.get(kind, ()):
            for name, part in (own | parts).items():
                pattern = pattern.replace(f"{{{name}}}", part)
            found.append(pattern)
    return tuple(found)
