"""Answers that nothing announces: alone on a line, or opening the reply."""

import re
from collections.abc import Iterator
from typing import Any

from blindcal.schemes.language_files import listed_pattern, listed_words
from blindcal.schemes.reading.layout import NEARBY, PlainText
from blindcal.schemes.reading.statement import Form, Statement, Weight
from blindcal.schemes.reading.vocabulary import REASON, SECOND_THOUGHT, WRAPPING, Vocabulary
from blindcal.text import UNSPACED

LONGEST_LINE = 300
LINES_CHECKED = 2000
"""At each end of a reply."""
_BREAK = r"[.!。](?!\d)|,(?!\d)|[:;]| [-–] | ?— ?| \(| (?=because )" + listed_pattern(
    "before_a_scale"
)
OPENING = re.compile(rf"(.{{1,60}}?)({_BREAK}) ?(?=\S)")
SENTENCE_START = re.compile(rf"\n|[.!;。] |[!;。](?=[{UNSPACED}])")
CLAUSE = re.compile(
    r"(?:the|it|its|this|that|these|they|there|every|each|all|both|none|nothing|because|since|as"
    r"|with)\b|[^\x00-\u2e7f]"
)
NOT_JUDGING = re.compile(
    r"(?:i(?: can| am|'m|’m| will|'ll| understand| see| need)|let me|let's|sorry|of course|not"
    r" sure|not really|not quite|no idea|(?:the )?number of)"
    r"|[^.,()\n]{1,40}[,)] (?:is|are|was|would|means)\b"  # "4 (the sum) is wrong"
)
_FLAGS = r"true|false|yes|no|none|n/a|[\d.]+%?" + "".join(
    map(listed_pattern, ("yes", "no", "none"))
)
FLAG = re.compile(rf"({_FLAGS}) ?(?:$|[\n.,;(–—。-])")
CONCESSION = re.compile(
    r"\b(?:but|however|yet|wait|actually|on reflection)\b"
    + listed_pattern("but")
    + listed_pattern("however")
)
CONCLUSION = re.compile(r"(?:\b(?:so|is|it|say|an?|overall|therefore),? |[.,:] )(\w+)\W*$")


def bare_statements(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    alone = list(_alone(layout, words))
    # Several labels alone on their lines are headings or a list of the options.
    if any(each.answer != alone[0].answer for each in alone):
        yield alone[0]._replace(answer=None, weight=Weight.WEAK)
        return
    yield from alone
    if not alone or alone[0].start:
        yield from _opening(layout, words)


def _alone(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    start, last = 0, len(layout.lines) - 1
    for number, line in enumerate(layout.lines):
        is_checked = min(number, last - number) < LINES_CHECKED and len(line) <= LONGEST_LINE
        is_heading = words.names_slots and line.startswith("#") and number < last
        if is_checked and not is_heading and (answer := words.whole(line)) is not None:
            # In the middle of a reply, it may be a quotation.
            weight = Weight.FIRM if number in (0, last) else Weight.MENTION
            yield Statement(answer, weight, Form.BARE, start, start + len(line))
        start += len(line) + 1


def _opening(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    """`Fail. The total is wrong` opens with its answer. `1. The total` opens a list."""
    opening = OPENING.match(layout.lines[0])
    if not opening or (answer := words.whole(opening[1])) is None:
        return
    word, mark = opening[1].strip(WRAPPING), opening[2].strip()
    rest = layout.text[opening.end() : opening.end() + 10 * NEARBY]
    if words.names_slots and any(re.search(each, word) for each in listed_words("better")):
        return  # a sentence, which counts only if the rest does not qualify it
    is_sentence = mark in (".", "!", "。")
    if words.is_list and not is_sentence:
        return
    if mark in (":", "-") and (flag := FLAG.match(rest)):  # "Pass: no" is no pass
        yield Statement(words.flagged(word, flag[1]), Weight.WEAK, Form.BARE, 0, opening.end(1))
        return
    is_a_figure = word[:1].isdigit() and (rest[0].isdigit() or (is_sentence and word.isdigit()))
    if SECOND_THOUGHT.match(rest) or NOT_JUDGING.match(rest) or is_a_figure:
        return
    is_a_name = words.names_slots and answer != "tie" and (len(word) > 1 or mark in ",:(")
    if is_a_name and not (is_sentence or REASON.match(rest)):
        return  # "Response A: too long" is a heading
    if mark == "," and not (word in ("yes", "no") or CLAUSE.match(rest)):
        return  # "Neutral, factual wording hides…"
    if (mark == "," and CONCESSION.search(rest)) or _goes_on_to_another(rest, answer, words):
        return
    weight = Weight.FIRM if is_sentence else Weight.WEAK
    yield Statement(answer, weight, Form.BARE, 0, opening.end(1))


def _goes_on_to_another(rest: str, answer: Any, words: Vocabulary) -> bool:
    """As a list of the options does, or a judge that changes its mind."""
    others = [match[1] for match in map(OPENING.match, SENTENCE_START.split(rest)) if match]
    if not words.names_slots and (ending := CONCLUSION.search(rest[-NEARBY:])):
        is_a_figure = ending[1].isdigit() and not CONCESSION.search(rest)
        others += [] if is_a_figure else [ending[1], re.sub(r"(?:e?s|ed)$", "", ending[1])]
    if not words.names_slots:
        endings = (re.search(each, rest[-NEARBY:]) for each in listed_words("conclusions"))
        others += [ending[1] for ending in endings if ending]
    others.append(re.split(r"[.!。]| (?:and|or) ", rest, maxsplit=1)[0])
    return any(words.whole(other) not in (None, answer) for other in others)
