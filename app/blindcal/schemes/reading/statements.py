"""The answers in a reply's prose: after a cue, in a mark, or in a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from blindcal.schemes.language_files import listed_pattern, listed_words
from blindcal.schemes.reading.cues import (
    CUES,
    FINAL,
    LOOSE,
    OF_THE_TASK,
    OVERALL,
    SCORES,
    TOTALS,
    VERDICTS,
)
from blindcal.schemes.reading.fields import spaced
from blindcal.schemes.reading.layout import OBJECT, PlainText
from blindcal.schemes.reading.statement import Form, Statement, Weight
from blindcal.schemes.reading.vocabulary import WRAPPING, Vocabulary
from blindcal.schemes.reply import fold
from blindcal.text import UNSPACED

LONGEST_ANSWER = 300
CLAUSE_START = r"""(?:^|(?<=[.!?;,。{])|(?<=^\d\)))[ \-#>*•"'“|✅❌]{0,9}+"""
LEAD_IN = (
    r"(?:(?:so|thus|therefore|hence|my|the|our|correct|revised|updated),? "
    rf"{listed_pattern('my')}{listed_pattern('therefore')}){{0,4}}"
)
LINK = (
    r" ?(?:->|=>|→|[:=])| [-–—|](?= )|(?P<verb> (?:is|would be|should be):?(?= )"
    rf"{''.join(f'|{verb}:?' for verb in listed_words('is'))})|(?=\n)"
)
BRACKETS = re.compile(r"(?<![a-z0-9_\])])\[\[ ?([^\[\]\n]{1,100}?) ?\]\]")
RESULT = re.compile(
    rf"[\[【](?:result|verdict|score|rating{listed_pattern('bracketed_cues')})[\]】]"
    r":?\s?(?:score:? )?(?=([^\n]{1,100}))"
)
BOXED = re.compile(r"\$?\\boxed\{(?:\\[a-z]{1,9}\{)?([^{}\n]{1,100})\}{1,2}\$?")
TAG = re.compile(r"<([\w -]{1,60})>([^<]{0,300}+(?:<(?!/)[^<]{0,9}+){0,2})</\1>")
# What the task that is being judged may well have had as its own answer.
TASK_ANSWER = re.compile(r"\W*(?:[\d.]|(?:[a-z]|yes|no|true|false)\b)")
EXPLAINS = re.compile(r"\W*(?:because|since|reason(?:ing)?|explanation|rationale|justification)\b")
LIST_ITEM = re.compile(r"\d+[.)] \D")
APPROVAL = re.compile(r"(?:justified|fair|appropriate|deserved|warranted|final|clear|high|low)\b")


def statements_in(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    yield from _after_cues(layout, words)
    yield from _in_marks(layout, words)
    for pattern in words.sentences:
        for match in re.finditer(pattern, layout.text):
            weight = Weight.WEAK_FINAL if _is_final(layout, match.start()) else Weight.WEAK
            yield Statement(words.whole(match[1]), weight, Form.SENTENCE, *match.span())


@lru_cache(maxsize=256)
def _cue_pattern(name: str) -> re.Pattern[str]:
    cues = "|".join(map(re.escape, sorted(CUES, key=len, reverse=True)))
    own = "[ _-]".join(map(re.escape, spaced(fold(name)).split(" ")))
    cue = (
        rf"(?:(?P<final>{FINAL})[ _]?)?(?:(?P<overall>{OVERALL}),?[ _]?(?:the |my )?)?"
        rf"(?:(?P<named>{own}(?:[ _]?(?:{cues}))?|(?:{cues}) (?:for|on) {own})"
        rf"|(?P<cue>{cues})(?P<last> finale?)?|(?(final)|(?!)))"
    )
    choices = r"[^()\[\]\n]{0,20}?(?:\d|/| or )[^()\[\]\n]{0,20}"
    # Chinese models write JSON with curly quotes.
    closing = rf"""(?:["']|(?<=[{UNSPACED}])”|”(?=: ?“?[{UNSPACED}]))?"""
    scale = rf"""{closing}(?: ?[(\[](?:{own}|final|{choices})[)\]]| out of \d{{1,3}})?"""
    return re.compile(
        rf"{CLAUSE_START}(?P<all>{LEAD_IN}(?P<core>{cue}){scale}(?:{LINK}))"
        rf"(?P<gap>\s?)(?=(?P<said>[^\n]{{1,{LONGEST_ANSWER}}}))",
        re.MULTILINE,
    )


def _after_cues(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    for match in _cue_pattern(words.name).finditer(layout.text):
        said, cue = match["said"], match["cue"] or match["core"]
        answer, length = words.opening(said)
        if answer is None and (truth := said[:length].strip(WRAPPING)) in ("true", "false"):
            answer = words.value(truth, answers_the_name=bool(match["named"]))
        start, end = match.start("all"), match.start("said") + length
        if answer is None and _is_stated_otherwise(said, words):
            weight, cue = Weight.ASIDE, "(a heading)"
        elif _is_something_else(match, answer, words):
            answer, weight = None, Weight.ASIDE
        elif answer is None and not words.begins_like_an_answer(said):
            weight = _weight_of_other_words(match, said[:length], words)
        elif cue in LOOSE and TASK_ANSWER.match(said):
            weight = _weight_of_a_loose_cue(match, answer, end, layout)
        else:
            is_final = match["final"] or match["last"] or match["overall"] or cue in TOTALS
            weight = Weight.FINAL if is_final else Weight.FIRM
        # An overall score does not overrule the one for this very question.
        is_binding = bool(match["named"]) and answer is not None and words.is_number
        yield Statement(answer, weight, Form.CUED, start, end, cue, is_binding)


def _is_stated_otherwise(said: str, words: Vocabulary) -> bool:
    """Whether the cue leads to a mark or a sentence, which is then found in its own right."""
    patterns = (BRACKETS, RESULT, BOXED, TAG, *map(re.compile, words.sentences))
    return OBJECT in said or any(pattern.search(said) for pattern in patterns)


def _is_something_else(match: re.Match[str], answer: Any, words: Vocabulary) -> bool:
    said, cue = match["said"], match["cue"]
    heads_lines = match["gap"] == "\n"
    if (heads_lines or cue in LOOSE) and words.whole(said) is None:
        is_heading = words.names_slots and words.whole(said.partition(":")[0]) is not None
        if LIST_ITEM.match(said) or is_heading or (heads_lines and answer is None):
            return True
    if heads_lines and said.endswith(":"):
        return True
    is_a_score = (cue in SCORES or cue in TOTALS) and said.lstrip(WRAPPING)[:1].isdigit()
    return is_a_score and not words.is_number and (answer is None or words.names_slots)


def _weight_of_other_words(match: re.Match[str], phrase: str, words: Vocabulary) -> Weight:
    """`Grade: P` is a verdict that is not on offer. `Conclusion: it is long` is none."""
    is_short = len(phrase.split()) <= 3
    if match["verb"] and not match["final"]:
        is_a_verdict = is_short and match["cue"] not in LOOSE and not APPROVAL.match(phrase)
    elif match["cue"] in LOOSE or match["cue"] in TOTALS or match["named"]:
        is_a_verdict = is_short and bool(match["final"])
    else:
        is_a_verdict = bool(match["final"]) or (match["cue"] in VERDICTS) != words.is_number
    return Weight.MENTION if is_a_verdict else Weight.ASIDE


def _weight_of_a_loose_cue(
    match: re.Match[str], answer: Any, end: int, layout: PlainText
) -> Weight:
    """`Answer: 3` may be the judge solving the task. As a verdict, it ends the reply or is
    explained."""
    if answer is None and not match["final"]:
        return Weight.ASIDE
    if match["cue"] in OF_THE_TASK:
        rest = layout.text[end : end + 40]
        is_a_word = re.match(r"\W*(?:yes|no|true|false)\b", match["said"])
        opens = is_a_word and layout.is_on_first_line(end)
        if "correct" in match["all"] or not (
            opens or EXPLAINS.match(rest) or not re.search(r"\w", rest)
        ):
            return Weight.MENTION if match["final"] else Weight.ASIDE
    return Weight.WEAK_FINAL if match["final"] else Weight.WEAK


def _in_marks(layout: PlainText, words: Vocabulary) -> Iterator[Statement]:
    def stated(match: re.Match[str], answer: Any, is_weak: bool = False) -> Statement:
        ordinary, final = (
            (Weight.WEAK, Weight.WEAK_FINAL) if is_weak else (Weight.FIRM, Weight.FINAL)
        )
        weight = final if _is_final(layout, match.start()) else ordinary
        return Statement(answer, weight, Form.MARK, *match.span())

    for match in BRACKETS.finditer(layout.text):
        found = stated(match, words.whole(match[1]))
        if found.answer is None and not words.begins_like_an_answer(match[1]):
            found = found._replace(weight=Weight.MENTION)
        is_a_matrix = found.answer is None and ", " in match[1]
        yield found._replace(weight=Weight.ASIDE) if is_a_matrix else found
    for match in RESULT.finditer(layout.text):
        answer, length = words.opening(match[1])
        if answer is not None or not _is_stated_otherwise(match[1], words):
            yield stated(match, answer)._replace(form=Form.CUED, end=match.end() + length)
    for match in BOXED.finditer(layout.text):
        found = stated(match, words.whole(match[1]), is_weak=True)
        ends_the_reply = not re.search(r"\w", layout.text[match.end() : match.end() + 40])
        yield found if ends_the_reply else found._replace(weight=Weight.ASIDE)
    name = spaced(fold(words.name))
    for match in TAG.finditer(layout.text):
        tag = re.sub(rf"^(?:{FINAL}|{OVERALL}) ", "", spaced(match[1]))
        said = match[2].strip()
        if tag == name or tag in CUES:
            answer = words.opening(said)[0]
            is_beside = tag in LOOSE or (tag in SCORES) != words.is_number
            if answer is not None and not (tag in SCORES and words.names_slots and said.isdigit()):
                yield stated(match, answer, tag in LOOSE and bool(TASK_ANSWER.match(said)))
            elif not _is_stated_otherwise(said, words):
                weight = Weight.ASIDE if is_beside else Weight.FIRM
                yield Statement(None, weight, Form.MARK, *match.span())


def _is_final(layout: PlainText, at: int) -> bool:
    return bool(re.search(rf"(?:{FINAL})(?!ly)", layout.lead(at)))
