"""The vocabulary of a judge that answers with a score."""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from blindcal.schemes.labels import word_of
from blindcal.schemes.language_files import listed_pattern
from blindcal.schemes.reading.vocabulary import Vocabulary

# A comma before three digits could mark thousands. "8/10" is an 8, but "1/2" could be a half.
SCORE = re.compile(
    r"([-+]?(?:\d{1,20}(?:\.\d{1,30}|,\d{1,2})?|\.\d{1,30}|0,\d{1,30})(?:e[-+]?\d{1,3})?)"
    r"(?: ?(?:/|out of) ?(?:1|5|10|100)(?:\.0)?)?"
    rf"(?: ?(?:points?{listed_pattern('points')}))?"
)


def score_vocabulary(name: str, words: Mapping[str, str]) -> Vocabulary:
    return Vocabulary(partial(_score, words), "score", name, is_number=True)


def number_in(said: Any) -> float | None:
    written = SCORE.fullmatch(word_of(said).replace("\N{MINUS SIGN}", "-"))
    number = float(written[1].replace(",", ".")) if written else math.nan
    return number if math.isfinite(number) else None


def _score(words: Mapping[str, str], said: Any) -> float | None:
    return number_in(words.get(word_of(said), said) if words else said)
