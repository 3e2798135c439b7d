"""Finds the one answer that a reply states. A wrong vote is far worse than an unreadable one.

A label counts only where the reply gives it as its answer: in JSON, after a cue such as `Verdict:`,
in `[[brackets]]`, in a verdict sentence, or alone. Statements that differ make it unreadable.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from blindcal.schemes.reply import ParsedReply, fold
from blindcal.schemes.votes import Vote

CUES = (
    *("label", "labels", "answer", "verdict", "grade", "rating", "score", "winner", "choice"),
    *("classification", "category", "decision", "judgment", "judgement", "result", "conclusion"),
    *("结论", "答案", "标签", "评分", "结果", "判定", "判断", "結論", "評価", "回答", "결론"),
)
FINAL = r"final|最终|最終"
CLAUSE_START = r"""(?:^|(?<=[.!;,。{]))[\s\-#>"']*"""
LEAD_IN = r"(?:(?:so|thus|therefore|hence|my|the|our|overall|correct),? )*"
WRAPPING = " \"'“”‘’「」[]()<>"
CLOSING = WRAPPING + ".!。,;}"
# Where an answer ends and its explanation begins. A decimal mark does not end one.
EXPLANATION = re.compile(
    r"[.,](?!\d)|(?<!\d)[.,]|[!;:。]| [-–—(]|—| (?:because|since|as it|with)\b"
)
DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|if|unless|whether|either|or|maybe|perhaps|might"
    r"|could|unsure|unclear|doubt|says?|claims?|argue)\b|n[’']t\b|不|如果|或|可能"
)
SENTENCE_END = re.compile(r"[.!?。]")
BRACKETS = r"\[\[([^\[\]]+)\]\]"
ANSWER_TAG = re.compile(r"<(answer|label|verdict|rating|score|grade)>\s*(.*?)\s*</\1>", re.DOTALL)
LONGEST_ANSWER = 300

NO_ANSWER = Vote(unreadable="no answer stated")
NOT_ON_OFFER = Vote(unreadable="answer not on offer")
CONFLICTING = Vote(unreadable="conflicting answers")


class Statement(NamedTuple):
    answer: Any
    """None where what is stated is no valid answer, or is put in doubt."""
    is_final: bool = False


@dataclass(frozen=True)
class Reader:
    interpret: Callable[[Any], Any]
    """The answer that a JSON value or a whole phrase names, or None."""
    answer_key: str
    name: str
    """The question's name, which a reply may use as its cue."""
    sentences: Sequence[str] = ()
    """Patterns of verdict sentences, each with the answer as its group."""
    is_list: bool = False
    """Commas then continue an answer, where otherwise they end it."""

    def read(self, reply: ParsedReply) -> Vote:
        lines = _lines(reply.prose)
        in_json = [self.interpret(value) for value in reply.values([self.answer_key], self._cues)]
        in_prose = list(self._statements(lines))
        final = [statement.answer for statement in in_prose if statement.is_final]
        stated = final or [statement.answer for statement in in_prose]
        alone = _distinct(self._alone(lines))
        # Several labels alone on their lines are headings or a list of the options.
        answers = _distinct([*in_json, *stated, *(alone if len(alone) == 1 and not final else [])])
        if not answers:
            return CONFLICTING if alone else NO_ANSWER
        if len(answers) > 1:
            return CONFLICTING
        if answers[0] is None:
            return NOT_ON_OFFER
        return Vote(answers[0]) if in_json or stated or self._leads_or_ends(lines) else NO_ANSWER

    @cached_property
    def _cues(self) -> set[str]:
        name = fold(self.name)
        return {*CUES, name, name.replace("_", " "), *(f"final_{cue}" for cue in CUES)}

    @cached_property
    def _cue_pattern(self) -> re.Pattern[str]:
        cues = "|".join(map(re.escape, sorted(self._cues, key=len, reverse=True)))
        cue = rf"{LEAD_IN}(?:(?P<final>{FINAL}) ?(?:{cues})?|(?:{cues}))"
        link = r"""["']?(?: ?\([^()]{0,20}\))?(?: ?[:=]| is:?(?= )|是:?|为:?)"""
        return re.compile(
            rf"{CLAUSE_START}{cue}{link}\s*(?=(?P<said>[^\n]{{1,{LONGEST_ANSWER}}}))", re.M
        )

    def _statements(self, lines: list[str]) -> Iterator[Statement]:
        text = "\n".join(lines)
        for match in self._cue_pattern.finditer(text):
            said = match["said"].lstrip("- ") if "\n" in match[0] else match["said"]
            answer = self._opening(said)
            # "Answer: the reply is long" states nothing; "Rating: 4.5" and "Label: a or b" do.
            if answer is not None or self._begins_like_an_answer(said):
                yield Statement(answer, bool(match["final"]))
        for match in ANSWER_TAG.finditer(text):
            yield Statement(self._whole(match[2]))
        for line in lines:
            for pattern in (BRACKETS, *self.sentences):
                for match in re.finditer(pattern, line):
                    before = SENTENCE_END.split(line[max(match.start() - 200, 0) : match.start()])[
                        -1
                    ]
                    doubted = DOUBT.search(before) or line[match.end() :].startswith("?")
                    answer = None if doubted else self._whole(match[1])
                    yield Statement(answer, bool(re.search(FINAL, before)))

    def _whole(self, phrase: str) -> Any:
        """Tried as typed first, because a label may itself end in a full stop or a bracket."""
        unwrapped = phrase.lstrip(WRAPPING + "-•")
        for attempt in (phrase, phrase.rstrip(".!。"), phrase.strip(CLOSING)):
            if (answer := self.interpret(attempt)) is not None:
                return answer
        is_bullet = phrase.startswith(("- ", "• "))
        return self.interpret(unwrapped.rstrip(CLOSING)) if is_bullet else None

    def _opening(self, said: str) -> Any:
        """The answer that a phrase opens with, unless it goes straight on to another."""
        whole = self._whole(said)
        if whole is not None:
            return whole
        for end in reversed(list(EXPLANATION.finditer(said))):
            answer = self._whole(said[: end.start()])
            if answer is not None and not (self.is_list and end[0] in ",;"):
                return None if self._takes_back(said[end.end() :], answer) else answer
        return None

    def _takes_back(self, rest: str, answer: Any) -> bool:
        rest = rest.lstrip(WRAPPING)
        if re.match(r"(?:or|but|wait|actually)\b|no[,.]|或", rest):
            return True
        following = self._whole(EXPLANATION.split(rest)[0])
        return following is not None and following != answer

    def _begins_like_an_answer(self, said: str) -> bool:
        words = said.lstrip(WRAPPING).removeprefix("not ").split()
        return bool(words) and (
            words[0][0].isdigit() or self._whole(words[0].rstrip("?")) is not None
        )

    def _alone(self, lines: list[str]) -> list[Any]:
        answers = [self._whole(line) for line in lines if len(line) <= LONGEST_ANSWER]
        # "Positive. The writer…" opens with its answer, but "1. The writer…" opens a list.
        if lines and answers[:1] in ([], [None]) and not lines[0][0].isdigit():
            opening = re.match(r"([^.!。]{1,60})[.!。] ?(?=\D)", lines[0])
            if opening and not DOUBT.search(lines[0][opening.end() :][:40]):
                answers.insert(0, self._whole(opening[1]))
        return [answer for answer in answers if answer is not None]

    def _leads_or_ends(self, lines: list[str]) -> bool:
        """A label alone in the middle of a reply may be a quotation."""
        return bool(self._alone(lines[:1])) or self._whole(lines[-1]) is not None


def _lines(prose: str) -> list[str]:
    plain = re.sub(r"\*\*|__|`|(?<!\w)[*_](?=\w)|(?<=\w)[*_](?!\w)", "", prose)
    return [line for line in map(fold, plain.splitlines()) if line]


def _distinct(answers: Sequence[Any]) -> list[Any]:
    return [answer for at, answer in enumerate(answers) if answer not in answers[:at]]
