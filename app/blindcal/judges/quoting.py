"""Writes an item's parts into a prompt, between tags that the item cannot close."""

import re
from collections.abc import Iterable, Mapping, Sequence

from blindcal.digest import digest
from blindcal.files.table import as_text
from blindcal.items.chats import ChatTurn, ToolCall, ToolResult
from blindcal.items.content import conversation
from blindcal.items.formats import Format, Formats
from blindcal.items.images import Image
from blindcal.items.parts import Part, parse
from blindcal.items.passages import Passage

CHANGE_A_PROMPT = ("chat", "passages", "text")
"""The other formats change only how a page looks."""


def for_prompts(formats: Formats) -> Formats:
    """Only the formats that can change a prompt."""
    return Formats(
        text=_kept(formats.text),
        context={name: given for name, given in formats.context.items() if _kept(given)},
        responses=_kept(formats.responses),
    )


def _kept(given: Format | None) -> Format | None:
    return given if given in CHANGE_A_PROMPT else None


def quoted(source: str, given: Format | None, images: Sequence[Image]) -> str:
    if _kept(given) or images:
        return _laid_out(parse(source, _kept(given), images))
    # Replies are stored under their prompt, so this must stay as the first release wrote it.
    return "\n".join(delimited(turn.role, turn.text) for turn in conversation(source)) or source


def delimited(name: str, text: str) -> str:
    tag = re.sub(r"\W", "_", name)
    if f"</{tag}".lower() in text.lower():
        tag = f"{tag}_{digest(text)[:8]}"  # an item cannot close a tag named after its own hash
    return f"<{tag}>\n{text}\n</{tag}>"


def _laid_out(part: Part) -> str:
    if part.format == "image":
        return _lines(each.reference for each in part.images)
    return _lines([*map(_turn, part.turns), *map(_passage, part.passages)]) or part.source


def _turn(turn: ChatTurn) -> str:
    said = [
        _facts({"name": turn.name}),
        turn.thinking and delimited("thinking", turn.thinking),
        *map(_result, turn.results),
        turn.text,
        *map(_call, turn.calls),
        _facts(turn.extra),
    ]
    return delimited(turn.role if turn.speaker == "other" else turn.speaker, _lines(said))


def _call(call: ToolCall) -> str:
    facts = {"name": call.name, "id": call.id, "arguments": call.arguments}
    return delimited("tool_call", _facts(facts))


def _result(result: ToolResult) -> str:
    facts = {"id": result.call_id, "is_error": result.is_error or None}
    return delimited("result", _lines([_facts(facts), result.text]))


def _passage(passage: Passage) -> str:
    facts = {"title": passage.title, "source": passage.source} | passage.extra
    return delimited(f"passage_{passage.number}", _lines([_facts(facts), passage.text]))


def _facts(facts: Mapping[str, object]) -> str:
    written = {name: as_text(fact) for name, fact in facts.items()}
    return _lines(f"{name}: {text}" for name, text in written.items() if text)


def _lines(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts))
