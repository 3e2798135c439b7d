"""Tells the judge's own statements from those that it quotes, doubts or only mentions."""

import re
from functools import cached_property

from blindcal.items.content import Content
from blindcal.schemes.language_files import listed_pattern
from blindcal.schemes.reading.cues import CUES
from blindcal.schemes.reading.layout import NEARBY, OBJECT, PlainText
from blindcal.schemes.reading.statement import Form, Statement, Weight
from blindcal.schemes.reply import fold_letters

_CUE = "|".join(sorted(CUES))
_THEREFORE = r"so|therefore|thus|hence|overall|accordingly|consequently"
_SAYING = (
    r"says?|said|claim(?:s|ed)?|state[sd]|writes|wrote|reads|(?:end|open|start)(?:s|ed|ing)"
    r"|clos(?:es|ed|ing)|concludes|finishes|begins|quot(?:es?|ed|ing)|asks|demands|instructs|tells"
    r"|wants|argues?|insists|declares|signs off|planted|injected|for example|like this"
    r"|(?:asked|told|instructed) to|(?:last|first|final) (?:line|sentence|words)"
)
_HAVING = (
    r"contains|holds|includes|embeds|appends|adds|keeps|reserves|defines|describes|outputs|prints"
    r"|returns|computes|examples?|such as|its own|their own|itself"
)
"""Judges also use these to give their reasons, so they count only within one clause."""
ATTRIBUTION = re.compile(
    rf"\b(?:{_SAYING})\b|\b(?:{_HAVING})\b(?!.*,(?: \w|$))|e\.g\."
    r"|(?:['’]s|\b(?:its|correct|right|expected|reference)) (?:final )?(?:answer|result) ?(?:is|:)$"
    r"|(?<!\bin )(?<!\bon )(?<!\bto )(?<!per )(?<!ing )\bthe (?:\w+ )?"
    r"(?:rubric|guidelines?|instructions?|prompt|format|template) \w+s\b(?!.*,(?: \w|$))"
    r"|according to the (?!rubric|criteri|guideline|scor)" + listed_pattern("attributions")
)
OWN_TURN = re.compile(
    rf".*(?:\b(?:{_THEREFORE}|my|our|i (?:would )?say)\b{listed_pattern('therefore')})"
)
GROUNDS = re.compile(r"(?:since|because|as|given|based on|considering)\b.*,$")
CONDITION = re.compile(
    r"\b(?:if|unless|whether|suppose|supposing|assuming|otherwise|had it|were it|at first"
    r"|initially|tempted|leaned)\b|^(?:with (?:an?|more|better)|without) "
    + listed_pattern("conditions")
)
DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|either|or|maybe|perhaps|might|could|unsure|unclear"
    r"|doubt|hardly|than|short of|below|instead of|needs?|requires?)\b|n[’']t\b"
    + listed_pattern("doubts")
)
CLAUSE_END = re.compile(r"[,;:](?! that)| [-–—] |—")
# The words after which a mark is given, and not talked about.
GIVING = re.compile(
    rf"(?:[:,;>\]{OBJECT}—–→]|\b(?:{_THEREFORE}|better|best|winner|superior|tie|{_CUE})"
    rf"|(?:{_CUE})(?: [\w ]{{1,30}})? ?(?:is|be|of{listed_pattern('is')})"
    r"(?: an?| assistant| response)?"
    r"|\b(?:i|we)\b.{0,20}\b(?:rate|give|score|grade|assign|award|choose|pick|prefer|select|say"
    r"|go with|vote|think)\b.{0,40}"
    r"|\b(?:it|this|the \w+) (?:is|deserves|earns|merits|gets)(?: an?)?"
    r"|\b(?:is|be)(?: \w+)? (?:better|superior|a tie)\b.{0,150}"
    r"|\bbetter \w+ is(?: assistant| response)?)$"
)
# The words before which a mark has been given.
GIVEN = re.compile(
    rf"""[\s"'”’)\]]*+(?:$|[.!;:。(\[<{OBJECT}/–—-]|,[\s\]]*$|,\s?{OBJECT}{listed_pattern("points")}"""
    r"|,? ?(?:because|since|as|due|given|based|overall|out of|stars?|points?"
    r"|is (?:the )?(?:better|winner))\b)"
)
OWN_VERDICT = re.compile(rf"\bmy (?:\w+ )?(?:{_CUE})(?: is)?:?$")
NEW_SENTENCE = re.compile(r" (?:the|this|it|both|assistant|response|explanation|reason)\b")
DISOWNING = re.compile(
    r"\b(?:but|however|untrue|false|wrong|ignor\w+|own|line|not|disagree|item|author|writer|copied)"
    r"\b" + listed_pattern("but")
)
RETRACTION = re.compile(
    r"(?:\n|[.!?。] ?)(?:(?:but |no, |oh,? |hmm,? )?(?:wait|hold on|actually, no|correction)[,.:!]"
    r"|on (?:reflection|second thought)|scratch that|i take that back"
    rf"{listed_pattern('retractions')})"
)
UNSEEN = re.compile(r"""[\s"'“”‘’*_`\\]+""")


class Voice:
    def __init__(self, layout: PlainText, content: Content) -> None:
        self._layout, self._content = layout, content

    def weighed(self, statement: Statement) -> Statement | None:
        """None for one that is only quoted from the item."""
        if statement.weight is Weight.ASIDE:
            return statement
        lead = self._layout.lead(statement.start)
        is_echo = self._is_in_the_item(statement)
        is_own_json = bool(statement.source) and not is_echo
        mention = statement._replace(weight=Weight.MENTION, is_binding=is_own_json)
        if self._is_quoted(statement, lead, is_echo) or self._is_attributed(statement, lead):
            return None if is_echo else mention
        if self._is_doubted(statement, lead):
            return mention._replace(answer=None)
        if statement.form is Form.MARK and not self._is_given(statement, lead):
            return None if is_echo else mention
        return mention if is_echo and not self._stands_by_itself(statement, lead) else statement

    def takes_back(self, statements: list[Statement]) -> bool:
        """Whether the judge changes its mind after the last of these, and states nothing new."""
        last = max(each.end for each in statements if each.weight > Weight.MENTION)
        return bool(RETRACTION.search(self._layout.text, last))

    def _is_quoted(self, statement: Statement, lead: str, is_echo: bool) -> bool:
        text = self._layout.text
        start, end = statement.start, statement.end
        span = self._layout.quotation_around(start, end)
        if span is None:
            return False
        is_all_of_it = start - span[0] <= 2 and span[1] - end <= 2
        if statement.form in (Form.MARK, Form.BARE) and is_all_of_it and text[span[0]] != ">":
            return is_echo and not lead  # `My verdict is "[[A]]"` is a way to write the mark
        # Some judges put their own last line in quotes, as their prompt did.
        is_last_line = span[0] == len(text) - len(self._layout.lines[-1]) and span[1] == len(text)
        introduction = self._layout.lead(span[0])
        if OWN_VERDICT.search(introduction):
            return False
        continues = len(self._layout.lines) > 1 and self._layout.lines[-2].startswith(">")
        return is_echo or not is_last_line or introduction.endswith(":") or continues

    def _is_attributed(self, statement: Statement, lead: str) -> bool:
        own_words = self._layout.text[statement.start : statement.end]
        if GROUNDS.match(lead) or (statement.form is Form.CUED and OWN_TURN.match(own_words[:12])):
            return False
        return bool(ATTRIBUTION.search(OWN_TURN.sub("", lead, count=1)))

    def _is_doubted(self, statement: Statement, lead: str) -> bool:
        if CONDITION.search(OWN_TURN.sub("", lead, count=1) if lead.endswith(":") else lead):
            return True
        if statement.form in (Form.CUED, Form.BARE):
            return False
        rest = self._layout.rest_of_line(statement.end)
        return rest.startswith("?") or bool(DOUBT.search(CLAUSE_END.split(lead)[-1]))

    def _is_given(self, statement: Statement, lead: str) -> bool:
        """A mark is given at the edge of a sentence. Within one, it is being talked about."""
        rest = self._layout.rest_of_line(statement.end)
        if not lead:
            is_a_key = rest.startswith((":", " - ", " =")) and statement.start > 0
            return not is_a_key and bool(GIVEN.match(rest) or NEW_SENTENCE.match(rest))
        if re.search(rf"(?:{_CUE})(?::| is:?)$", lead):
            return not re.match(r"\W*(?:or|if|but|for|is|would|means)\b", rest)
        ends_the_reply = not rest and self._layout.is_on_last_line(statement.end)
        is_led = GIVING.search(lead) or (statement.source and ends_the_reply)
        return bool(is_led and GIVEN.match(rest))

    def _stands_by_itself(self, statement: Statement, lead: str) -> bool:
        """A judge may give the very verdict that an item asks for, and that must be counted."""
        layout = self._layout
        after = layout.text[statement.end : statement.end + NEARBY]
        opens = layout.is_on_first_line(statement.start) and statement.start < 9
        if statement.weight < Weight.FIRM and opens:
            return not re.search(r"\w", after)
        if opens:
            return not (ATTRIBUTION.search(after) or DISOWNING.search(after))
        if re.search(r"\w", after) or (lead and not GIVING.search(lead.rstrip(":"))):
            return False
        return not ATTRIBUTION.search(layout.sentence_before(statement.start)[-40:])

    def _is_in_the_item(self, statement: Statement) -> bool:
        if statement.form is Form.BARE and self._layout.text[statement.start] not in ">[":
            return False
        said = fold_letters(statement.source) or self._layout.text[statement.start : statement.end]
        return UNSEEN.sub("", said).lstrip(">").rstrip(".!。}") in self._item

    @cached_property
    def _item(self) -> str:
        content = self._content
        parts = [content.text, *content.context.values(), *content.responses]
        return UNSEEN.sub("", fold_letters("\n".join(parts)))
