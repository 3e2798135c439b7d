"""A reply's tokens with their log-probabilities, in the small form in which they are stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import JsonValue

NOT_LISTED = -9000
"""Servers write -9999 where they have no value."""
NEGLIGIBLE = math.log(1e-6)
ROUNDING = 0.02
SPACE_MARKS = {"Ġ": " ", "▁": " ", "Ċ": "\n"}
SPECIAL_TOKEN_BYTES = 200


@dataclass(frozen=True)
class WrittenToken:
    written: bytes
    """Bytes, as a token can hold part of a character."""
    chance: float
    others: list[tuple[bytes, float]]
    """What else could have been written here, with its probability."""

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        own, *others = ((text.encode("latin-1"), math.exp(logprob)) for text, logprob in stored)
        return cls(*own, others)

    @property
    def unlisted(self) -> float:
        """The probability of all the tokens that the server did not list."""
        return max(1 - self.chance - sum(chance for _, chance in self.others), 0)

    @property
    def least_listed(self) -> float:
        """No unlisted token is likelier. The written one may be listed only for being written."""
        return min((chance for _, chance in self.others), default=1)


def stored_tokens(entries: Sequence[Any], text: str) -> list[JsonValue] | None:
    """From entries in OpenAI's form. None if their values say nothing, or are no probabilities."""
    room, kept = 2 * len(text.encode(errors="replace")) + SPECIAL_TOKEN_BYTES, []
    for entry in reversed(entries):  # what comes long before the reply's own text is thinking
        kept.append(_alternatives(entry))
        if (room := room - len(kept[-1][0][0])) < 0:
            break
    totals = (sum(math.exp(logprob) for _, logprob in token) for token in kept)
    if not all(total <= 1 + ROUNDING for total in totals):
        return None
    if all(len(token) == 1 and not NOT_LISTED < token[0][1] < 0 for token in kept):
        return None
    return [[[text, round(logprob, 6)] for text, logprob in token] for token in reversed(kept)]


def _alternatives(entry: Any) -> list[tuple[str, float]]:
    """The written token, then the others from the likeliest down to the first negligible one."""
    own = _spelling(entry), max(float(entry["logprob"]), NOT_LISTED)
    listed = [(_spelling(each), each["logprob"]) for each in entry.get("top_logprobs") or ()]
    others = [each for each in listed if each[1] is not None and each[1] > NOT_LISTED]
    others.sort(key=lambda each: -each[1])
    if twins := [each for each in others if each[0] == own[0]]:
        itself = min(twins, key=lambda each: abs(each[1] - own[1]))
        others.remove(itself)
        own = itself
    return [own, *others[: sum(logprob > NEGLIGIBLE for _, logprob in others) + 1]]


def _spelling(entry: Any) -> str:
    """One character for each byte, so that JSON can hold half of a character."""
    data = bytes(list(entry.get("bytes") or ())) or entry["token"].encode(errors="replace")
    for mark, meant in SPACE_MARKS.items():
        data = data.replace(mark.encode(), meant.encode())
    return data.decode("latin-1")
