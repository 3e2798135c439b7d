"""Finds the scale that a reply says it rates on. A 4 out of 10 is not a 4 out of 5."""

import re
import unicodedata
from collections.abc import Collection

from blindcal.schemes.language_files import listed_pattern, listed_sentences, listed_words
from blindcal.schemes.reading.cues import SCORES
from blindcal.schemes.reading.vocabulary import Scale

NUMBERS = {
    **{"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7},
    **{"eight": 8, "nine": 9, "ten": 10, "twenty": 20, "hundred": 100},
    **{word: int(unicodedata.numeric(word)) for word in listed_words("scale_numerals")},
}
_N = rf"(?:\d{{1,3}}(?:\.0)?(?!\.?\d)|(?:{'|'.join(NUMBERS)})(?![a-z]))"
_LOW, _TOP = rf"(?P<low>-?{_N})(?: \([a-z ]{{1,20}}\))?", rf"(?:a |one )?(?P<top>{_N})"
_TO = rf"-|–|—|~|\.\.\.?|to|through|and|,{listed_pattern('up_to')}|à|a|bis"
_RANGE = rf"{_LOW} ?(?:{_TO}) ?{_TOP}"
_SCORE = "|".join(sorted({*SCORES, "grade", "rated?"}))
_MAXIMUM = r"max(?:imum)?(?:[ _]?(?:score|rating|points|value))?|out_?of|scale(?:_max)?"
# "2 out of 3 steps" counts something, so a top must end its phrase.
_ENDS = (
    rf"(?= ?(?:[^\w\s/]|$|points?|stars?{listed_pattern('points')}"
    r"|because|since|for\b|overall|on\b|as\b|i\b|is my))"
)
STATED = {
    "a scale of 1 to 10": r"(?:scale|range|échelle|escala|skala)[\W_]{0,5}"
    rf"(?:(?:of|from|is|runs|goes|de|von|between|ranging|here) ){{0,3}}{_RANGE}",
    "a 1-10 scale": rf"(?<![\w.]){_RANGE}[ -]?(?:(?:point|rating|likert) )?"
    rf"(?:scale{listed_pattern('after_a_range')})",
    "score (1-10)": rf"(?:{_SCORE})[\W_]{{0,4}}(?:\d{{1,3}} ?)?(?:[(\[]|from |between ){_RANGE}",
    "4 (1-10)": rf"\d ?[(\[]{_RANGE}[)\]]",
    "a ten-point scale": rf"(?<![a-z0-9.]){_TOP}"
    r"(?:[ -](?:point|star) (?:\w{1,9} )?(?:scale|system)"
    rf"{listed_pattern('after_a_top')}|点満点|점 만점)",
    "out of 10": r"(?:out of|scale (?:of|up to)|\d \(?(?:of|sur|von|sobre|de|из)) "
    rf"(?:a possible |a maximum of )?{_TOP}(?! ?[-–] ?\d){_ENDS}",
    "max: 10": rf"(?:(?:{_MAXIMUM})(?:\"?: ?\"?| is |\.? (?=\d+\)))"
    rf"{listed_pattern('before_a_top')})"
    rf"{_TOP}(?! ?(?:[-–]|to) ?\d)",
    "4/10": rf"(?<=[\d\](]) ?/ ?(?P<top>5|10|20|100)(?!\.?\d){_ENDS}",
    "10 points possible": rf"(?<![\w.]){_TOP} (?:points )?possible(?! \w)",
    '"score": 4, "total": 10': rf'\d,\s*"(?:total|possible)(?:_points)?": ?{_TOP}',
    "[[4]]/7": rf"(?:\]\]|\}}|>) ?/ ?{_TOP}",
    "10 is best": rf"(?<![\w.]){_TOP} ?(?:=|is|being|means|as) (?:the )?"
    r"(?:best|highest|top|maximum|perfect)",
}
"""Each way to state a scale, under an example of it."""
PATTERNS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (*STATED.values(), *listed_sentences("stated_scales", top=_TOP))
]


def states_another_scale(text: str, own: Collection[Scale]) -> bool:
    for pattern in PATTERNS:
        for match in pattern.finditer(text):
            top, low = _number(match["top"]), match.groupdict().get("low")
            if not any(top == high and (not low or _number(low) == least) for least, high in own):
                return True
    return False


def _number(written: str) -> float:
    return NUMBERS[written.lstrip("-")] if written.lstrip("-") in NUMBERS else float(written)
