"""A reply as plain, folded lines, and where in them it quotes."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import groupby

from blindcal.schemes.reply import FENCE, ParsedReply, fold_letters

OBJECT = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands where a JSON object was."""
NEARBY = 200
"""How far around a statement is looked at."""

STYLING = re.compile(
    r"(?=[*_`<$\\])(?:\*\*+|__|`|(?<!\w)[*_](?=\w)|(?<=[\w:.])[*_](?!\w)"
    r"|</?(?:b|i|em|strong|p|h\d)>|\$\$|\\[\[\]()])"
)
CODE = re.compile(r"```(?!json|text|markdown|ya?ml|xml|plain)[a-z+#]++\n((?:[^`]++|`(?!``))*+)```")
QUOTATION = re.compile(
    r"""(?<![a-z0-9])"(?=\S)[^"]*+(?<=\S)"(?![a-z0-9])"""
    r"|(?<![a-z0-9])'(?=\S)(?:[^'\n]++|(?<=\w)'(?=\w))*+'"
    r"|‘(?:[^‘’\n]++|(?<=\w)’(?=\w))*+’|“[^“”]*+”|„[^„“”]*+[“”]|«[^«»]*+»|「[^「」]*+」|『[^『』]*+』"
    r"|^>.*+|<(?:blockquote|quote|q)>[^<]*+",
    re.MULTILINE,
)
SENTENCE_END = re.compile(r"""[.!?](?<!e\.g\.)["”’']?\s|[。\n]|</\w+>?""")


class PlainText:
    def __init__(self, reply: ParsedReply) -> None:
        text = fold_letters(OBJECT.join(piece.replace(OBJECT, "") for piece in reply.pieces))
        if "```" in text:  # a program's code is quoted, whatever it says
            text = FENCE.sub("\n", CODE.sub(lambda code: f"\n{code[1]}".replace("\n", "\n>"), text))
        spaced = (" ".join(line.split()) for line in STYLING.sub("", text).splitlines())
        # A model that is stuck in a loop says nothing new.
        self.lines = [
            line
            for same, run in groupby(filter(None, spaced))
            for line in (run if OBJECT in same else [same])
        ]
        self.text = "\n".join(self.lines)

    def lead(self, at: int) -> str:
        """The words that lead up to a place: its sentence so far, or a line that introduces it."""
        before = self.text[max(at - NEARBY, 0) : at].rstrip(" \"'“‘「«([{>#*•-")
        if before.endswith(":\n"):
            before = before[:-1]
        return SENTENCE_END.split(f"{before} ")[-1].strip()

    def sentence_before(self, at: int) -> str:
        return SENTENCE_END.split(self.text[max(at - NEARBY, 0) : at].rstrip(" \n>\"'“"))[-1]

    def rest_of_line(self, at: int) -> str:
        return self.text[at : at + NEARBY].partition("\n")[0]

    def is_on_first_line(self, at: int) -> bool:
        return at <= len(self.lines[0])

    def is_on_last_line(self, at: int) -> bool:
        return at >= len(self.text) - len(self.lines[-1])

    def quotation_around(self, start: int, end: int) -> tuple[int, int] | None:
        place = bisect_right(self._quotations, start, key=lambda span: span[0]) - 1
        return self._quotations[place] if place >= 0 and end <= self._quotations[place][1] else None

    @cached_property
    def _quotations(self) -> list[tuple[int, int]]:
        return [match.span() for match in QUOTATION.finditer(self.text)]
