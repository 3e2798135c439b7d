"""A part as plain words: to measure it, to sum it up in a line, or to compare it with another."""

import re
from collections.abc import Iterable, Iterator

from blindcal.items.content import Content
from blindcal.items.formats import Format, Formats
from blindcal.items.images import REFERENCE, Image
from blindcal.items.parts import Part, parse

PICTURE = re.compile(rf"!\[[^\]\n]{{0,500}}\]\(({REFERENCE.pattern})\)|({REFERENCE.pattern})")


def judged_texts(content: Content, formats: Formats) -> list[str]:
    """What a pair's two answers say, or what the one text says. An image says nothing."""
    given = formats.responses if content.responses else formats.text
    return [_judged(text, given, content.images) for text in content.responses or [content.text]]


def _judged(source: str, given: Format | None, images: tuple[Image, ...]) -> str:
    if not images and not _may_be_structured(source):  # most items, which need no parse
        return source
    return without_images(words_of(parse(source, given, images)), images)


def words_of(part: Part) -> str:
    """Of a chat, those of the judged turn. References to images stay in their places."""
    if part.turns:
        return (part.judged_turn or part.turns[-1]).text
    if part.passages:
        return "\n\n".join(each.text for each in part.passages)
    if part.format == "image":
        return "".join(each.reference for each in part.images)
    return part.source


def without_images(text: str, images: Iterable[Image], stand_in: str = "") -> str:
    known = {each.reference for each in images}
    return PICTURE.sub(
        lambda found: stand_in if (found[1] or found[2]) in known else found[0], text
    )


def gist(content: Content, formats: Formats) -> str:
    """The same for two items with the same text, however a chat's JSON is written.

    "Describe this picture" is another text beside each picture, so the context's images count.
    """
    said = [content.text]
    if _may_be_structured(content.text):
        said = list(_all_said(parse(content.text, formats.text, content.images))) or said
    context = " ".join(content.context.values()) if content.images else ""
    return " ".join([*said, *(e.reference for e in content.images if e.reference in context)])


def _all_said(part: Part) -> Iterator[str]:
    """Without the ids of calls and the thinking, which differ each time that a chat is run."""
    for turn in part.turns:
        yield from (turn.speaker, turn.text)
        yield from (f"{call.name} {call.arguments}" for call in turn.calls)
        yield from (result.text for result in turn.results)


def _may_be_structured(source: str) -> bool:
    return source.lstrip().startswith(("[", "{"))
