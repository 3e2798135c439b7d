"""An item as typed parts: the one parse behind every page, the report and a judge's request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from blindcal.items.chats import ChatTurn, turns_in
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Format, Formats
from blindcal.items.images import Image, split_at_images
from blindcal.items.literals import as_list, structure
from blindcal.items.passages import Passage, passages_in
from blindcal.items.style import Style

MARKUP = re.compile(
    r"^ {0,3}(?:```|~~~|> )"  # a fence or a quote
    r"|^[ |:]{0,9}-{1,80}[ :]{0,9}\|[ :]{0,9}(?:-|\r?$)"  # the line under a table's headings
    r"|`[^`\n]{1,200}`"
    r"|\]\((?:https?://|image:)",
    re.MULTILINE,
)
CODE_START = re.compile(
    r"#!/|#include [<\"]|<\?(?:xml|php)|diff --git |(?:async )?(?:def|function|func|fn) \w+\("
    r"|class \w+(?:\(| ?\{|:\n)|import [\w.]+(?: as \w+)?;?\r?\n|from [\w.]+ import \w"
)
LIST = re.compile(r"\s*\[\s*[\"'{]")
"""A cell that starts so and cannot be read is a damaged list, and not one passage."""


@dataclass(frozen=True, slots=True)
class Part:
    format: Format
    source: str
    """The cell as it is stored."""
    images: tuple[Image, ...] = ()
    """Those that the source refers to, in its order. Any format can hold some."""
    turns: list[ChatTurn] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)

    @property
    def judged_turn(self) -> ChatTurn | None:
        """The assistant's last turn."""
        return next((turn for turn in self.turns[::-1] if turn.speaker == "assistant"), None)


class Parts(NamedTuple):
    text: Part
    context: dict[str, Part]
    responses: tuple[Part, ...]


def parts_of(content: Content, formats: Formats = BY_SHAPE) -> Parts:
    images = content.images
    responses = [parse(text, formats.responses, images) for text in content.responses]
    if {each.format for each in responses} == {"text", "markdown"}:
        responses = [replace(each, format="markdown") for each in responses]
    return Parts(
        parse(content.text, formats.text, images),
        {
            name: parse(text, formats.context.get(name), images)
            for name, text in content.context.items()
        },
        tuple(responses),
    )


def parse(source: str, given: Format | None = None, images: Sequence[Image] = ()) -> Part:
    """A cell that lacks the shape of the format that it was given is text, and loses nothing."""
    pieces = list(split_at_images(source, images))
    own = tuple(each for each in pieces if isinstance(each, Image))
    if given in ("text", "markdown", "code"):
        return Part(given, source, own)
    if own and not "".join(each for each in pieces if isinstance(each, str)).strip("[]\"', \r\n"):
        return Part("image", source, own)
    value = structure(source)
    if given in (None, "chat") and (turns := turns_in(value)):
        return Part("chat", source, own, turns=turns)
    if given == "passages" and value is None and source.strip() and not LIST.match(source):
        value = [source]
    if given in (None, "passages") and (passages := passages_in(value)):
        return Part("passages", source, own, passages=passages)
    if given:
        return Part("text", source, own)
    return Part("code" if _holds_objects(value) else text_format(source), source, own)


def text_format(text: str) -> Format:
    """text, markdown or code. Code comes first, as its comments look like headings."""
    if not any(mark in text for mark in "\n#*`~>|]"):  # quick, for the many plain sentences
        return "text"
    if "\n" in text.strip() and "```" not in text and CODE_START.match(text.lstrip()):
        return "code"
    style = Style.of(text)
    is_marked_up = style.headings or style.bold or style.lists > 1 or MARKUP.search(text)
    return "markdown" if is_marked_up else "text"


def _holds_objects(value: Any) -> bool:
    return any(isinstance(each, dict) for each in as_list(value))
