"""The answers in a reply's JSON objects."""

import re
from collections.abc import Iterator
from typing import Any

from blindcal.schemes.reading.cues import CUES, FINAL, LOOSE, OVERALL, SCORES, TOTALS
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reply import fold

WRAPPERS = CUES | {
    *("results", "output", "response", "data", "json", "properties", "arguments", "answers"),
    *("verdicts", "scores", "ratings", "grades", "evaluations", "metrics"),
}
"""Under any other key, an object may answer another question."""
SUMMING_UP = re.compile(rf"(?:{FINAL}|{OVERALL}) ?(.+)")
DEEPEST = 4


def answers_in(found: dict[str, Any], words: Vocabulary, depth: int = 0) -> list[Any]:
    """Under the most telling keys that the object has. None stands for an invalid answer."""
    name = spaced(fold(words.name))
    ranked: dict[int, list[Any]] = {}
    for key, value in found.items():
        key = spaced(key)
        if not isinstance(value, dict):
            for rank, answer in _readings(key, value, name, words):
                ranked.setdefault(rank, []).append(answer)
        elif depth < DEEPEST and (key == name or key in WRAPPERS):
            inner = {words.answer_key: value["value"]} if "value" in value else value
            if answers := answers_in(inner, words, depth + 1):
                ranked.setdefault(0 if key == name else 2, []).extend(answers)
    return ranked[min(ranked)] if ranked else []


def spaced(key: str) -> str:
    return key.replace("_", " ").replace("-", " ")


def _readings(key: str, value: Any, name: str, words: Vocabulary) -> Iterator[tuple[int, Any]]:
    """A field's answer, and its rank. A lower rank is more telling."""
    if key == words.answer_key:
        yield 0, words.value(value)
    elif key in (name, f"is {name}") or (key.startswith(name) and key[len(name) :].strip() in CUES):
        answer = words.value(value, answers_the_name=True)
        # Words under the question's name may be the judge's remarks on it.
        yield 4 if answer is None and not _is_number(value) else 0, answer
    elif (flagged := words.flagged(key, value)) is not None:
        yield 2, flagged
    else:
        summed = SUMMING_UP.fullmatch(key)
        cue = summed[1] if summed else key
        if cue in CUES:
            is_score = cue in SCORES or cue in TOTALS
            answer = words.value(value)
            if is_score and words.names_slots and _is_number(value):
                answer = None
            # A number beside a label, or a word beside a rating, is something else.
            if answer is None and is_score != words.is_number:
                yield 4, None
            else:
                yield 3 if cue in LOOSE else 1 if summed else 2, answer


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
