"""What people see of an output: text, and conversations as OpenAI chat messages."""

import json
from typing import Any

from pydantic import JsonValue

from blindcal.errors import InputError
from blindcal.files.table import as_text
from blindcal.formats.images.cells import source_of_part
from blindcal.formats.images.checking import checked
from blindcal.formats.images.reader import decoded
from blindcal.formats.results.base import LeftOut
from blindcal.items.chats import THOUGHT, function_in
from blindcal.items.literals import as_list
from blindcal.items.passages import passages_in
from blindcal.messages import plural

NOT_TEXT = plural(
    "results_not_text",
    "{count:,} image, recording or file is replaced by a placeholder.",
    "{count:,} images, recordings or files are replaced by placeholders.",
)
CHAT_KEYS = {
    *("messages", "tools", "functions", "tool_choice", "parallel_tool_calls", "response_format"),
    *("model", "temperature", "top_p", "seed", "max_tokens", "max_completion_tokens", "stream"),
}
_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_MEDIA_PARTS = {
    **dict.fromkeys(["image", "image_url", "input_image"], "[image]"),
    **dict.fromkeys(["audio", "input_audio"], "[audio]"),
    **dict.fromkeys(["file", "input_file", "document"], "[file]"),
    "video": "[video]",
}
_THINKING_PARTS = ("reasoning", "thinking", "redacted_thinking")


def shown(
    left_out: LeftOut, *, input: Any = None, context: Any = None, reference: Any = None, output: Any
) -> dict[str, JsonValue]:
    parts: dict[str, JsonValue] = {
        "input": _text_or_chat(input, left_out),
        "context": [_passage(each) for each in as_list(context) if as_text(each)],
        "reference": "\n".join(filter(None, map(as_text, as_list(reference)))),
    }
    given = {key: value for key, value in parts.items() if value}
    return given | {"output": _text_or_chat(output, left_out)}


def unwrapped(value: Any) -> Any:
    """The text or the messages in a traced function's arguments, or in what it returned."""
    match value:
        case {"choices": [{"message": {"role": str()} as reply}]}:
            return [reply]
        case {"role": str()}:
            return [value]
        case {"messages": messages, **rest} if is_chat(messages) and rest.keys() <= CHAT_KEYS:
            return messages
        case {"args": [only], "kwargs": named} if not named:
            return unwrapped(only)
        case {"args": [], "kwargs": named}:
            return unwrapped(named)
        case dict() if len(value) == 1:
            [only] = value.values()
            return only if isinstance(only, str) or is_chat(only) else value
    return value


def is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, dict) and isinstance(each.get("role"), str) for each in value)
    )


def _passage(given: Any) -> JsonValue:
    return given if isinstance(given, dict) and passages_in([given]) else as_text(given)


def _text_or_chat(value: Any, left_out: LeftOut) -> JsonValue:
    if not is_chat(value):
        return as_text(value)
    turns: list[Any] = [_turn(each, left_out) for each in value]
    # A lone reply was graded by what it says, so its thinking does not make it a chat.
    is_plain = len(turns) == 1 and set(turns[0]) <= {"role", "content", "reasoning_content"}
    return turns[0]["content"] if is_plain and isinstance(turns[0]["content"], str) else turns


def _turn(given: dict[str, Any], left_out: LeftOut) -> dict[str, Any]:
    """Only known keys are kept, since a tool may store anything beside them."""
    parts = [*as_list(given.get("content")), given.get("refusal")]
    turn: dict[str, Any] = {"role": given["role"], "content": _content(parts, left_out)}
    thoughts = [*(given.get(key) for key in THOUGHT), *map(_thought, parts)]
    if thinking := "\n\n".join(each for each in thoughts if each and isinstance(each, str)):
        turn["reasoning_content"] = thinking
    calls = given.get("tool_calls") or given.get("function_call") or []
    if calls := [_call(each) for each in as_list(calls)]:
        turn["tool_calls"] = calls
    for key in ("name", "tool_call_id"):
        if isinstance(given.get(key), str):
            turn[key] = given[key]
    if given["role"] == "tool" and given.get("error"):
        turn["error"] = given["error"]
    return turn


def _content(parts: list[Any], left_out: LeftOut) -> JsonValue:
    """One text, unless it holds an image or Anthropic's tool calls and results."""
    kept = [part for each in parts if (part := _part(each, left_out))]
    if all(isinstance(each, str) for each in kept):
        return "\n".join(kept)
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in kept]


def _part(part: Any, left_out: LeftOut) -> Any:
    kind = as_text(part.get("type")) if isinstance(part, dict) else ""
    if kind in _TEXT_PARTS:
        return as_text(part.get(_TEXT_PARTS[kind]))
    if kind in _MEDIA_PARTS:
        if address := _inline_image(part):
            return {"type": "image_url", "image_url": {"url": address}}
        left_out[NOT_TEXT] += 1
        return _MEDIA_PARTS[kind]
    if kind == "tool_use" and "input" in part:
        return {key: part[key] for key in ("type", "id", "name", "input") if key in part}
    if kind == "tool_result":
        known = {key: part[key] for key in ("type", "tool_use_id", "is_error") if key in part}
        return known | {"content": _content(as_list(part.get("content")), left_out)}
    return "" if kind in _THINKING_PARTS else as_text(part)


def _thought(part: Any) -> Any:
    """Redacted thinking is encrypted, so there is nothing to read."""
    kind = part.get("type") if isinstance(part, dict) and not part.get("redacted") else None
    return part.get(kind) if kind in _THINKING_PARTS else None


def _inline_image(part: dict[str, Any]) -> str | None:
    """Its data address. An image that a study would refuse gets a placeholder instead."""
    address = source_of_part(part) or ""
    if not address.startswith("data:"):
        return None
    try:
        checked(decoded(address))
    except InputError:
        return None
    return address


def _call(call: Any) -> Any:
    if not isinstance(call, dict):
        return call
    called = function_in(call)
    given = called["arguments"]
    arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    named = {"id": call["id"]} if call.get("id") else {}
    function = {"name": as_text(called.get("name")), "arguments": arguments}
    return named | {"type": "function", "function": function}
