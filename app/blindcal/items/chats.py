"""Conversations, in the forms that OpenAI, Anthropic, Gemini, LangChain and ShareGPT write."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blindcal.items.images import REFERENCE
from blindcal.items.literals import as_list

ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "model"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation"], "tool"),
}
SAID = ("content", "parts", "value")
THOUGHT = ("reasoning_content", "reasoning", "thinking")
CALLED = ("tool_calls", "function_call")


class ToolCall(NamedTuple):
    name: str
    arguments: str
    """JSON, unless the model wrote something else."""
    id: str = ""


class ToolResult(NamedTuple):
    text: str
    call_id: str = ""
    is_error: bool = False


@dataclass
class ChatTurn:
    role: str
    """As it was written. `speaker` says what it means."""
    name: str = ""
    text: str = ""
    """With a reference in the place of each image."""
    thinking: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    """Whatever else the message holds. A judge gets it too, so people must be able to see it."""

    @property
    def speaker(self) -> str:
        """system, user, assistant, tool or other. Anthropic sends tool results as the user."""
        if self.results and not self.text:
            return "tool"
        return ROLES.get(self.role.lower(), "other")


def turns_in(value: Any) -> list[ChatTurn]:
    """Empty unless the JSON value is a message, a list of them, or an object with such a list."""
    match value:
        case {"messages": list(messages), **rest} if turns := turns_in(messages):
            settings = _filled(rest)
            return [ChatTurn("system", extra=settings), *turns] if settings else turns
        case {"role": str(role)} if role.lower() in ROLES:
            return turns_in([value])
        case list() if all(map(_role_key, value)):
            return [_turn(each) for each in value]
    return []


def _role_key(given: Any) -> str | None:
    if not isinstance(given, dict) or not given.keys() & {*SAID, *CALLED}:
        return None
    if isinstance(given.get("role"), str):
        return "role"
    return next((key for key in ("from", "type") if str(given.get(key)).lower() in ROLES), None)


def _turn(given: dict[str, Any]) -> ChatTurn:
    rest = _filled(given)
    turn = ChatTurn(rest.pop(str(_role_key(given)), ""), name=_text(rest.pop("name", "")))
    turn.thinking = _joined(*(_text(rest.pop(key, "")) for key in THOUGHT))
    for key in (*SAID, "refusal", "images"):
        for part in as_list(rest.pop(key, [])):
            _add(turn, part)
    turn.calls += [_call(each) for key in CALLED for each in as_list(rest.pop(key, []))]
    if turn.speaker == "tool" and not turn.results:
        call_id = _text(rest.pop("tool_call_id", ""))
        turn.results, turn.text = [ToolResult(turn.text, call_id, "error" in rest)], ""
    elif turn.speaker == "assistant" and turn.text.lstrip().startswith("<think>"):
        thought, closed, said = turn.text.lstrip().removeprefix("<think>").partition("</think>")
        if closed:
            turn.thinking, turn.text = _joined(turn.thinking, thought.strip()), said.lstrip()
    turn.extra = rest
    return turn


def _add(turn: ChatTurn, part: Any) -> None:
    match part:
        case (
            {"type": "thinking", "thinking": str(thought)}
            | {"type": "reasoning", "reasoning": str(thought)}
            | {"thought": True, "text": str(thought)}
        ):
            turn.thinking = _joined(turn.thinking, thought)
        case {"type": "tool_use"}:
            turn.calls.append(_call(part))
        case {"functionCall": call} | {"function_call": call}:
            turn.calls.append(_call(call))
        case {"type": "tool_result"}:
            text = _joined(*map(_said, as_list(part.get("content"))))
            call_id = _text(part.get("tool_use_id"))
            turn.results.append(ToolResult(text, call_id, bool(part.get("is_error"))))
        case {"functionResponse": result} | {"function_response": result}:
            turn.results.append(ToolResult(_text(result)))
        case _:
            turn.text = _joined(turn.text, _said(part))


def _said(part: Any) -> str:
    """A part of a kind that is not known is kept as JSON."""
    match part:
        case {"text": str(text), **rest} | {"refusal": str(text), **rest} if _filled(
            rest
        ).keys() <= {"type", "cache_control"}:
            return text
        case (
            {"type": "image" | "image_url" | "input_image"} | {"inlineData": _} | {"inline_data": _}
        ) if found := REFERENCE.search(_text(part)):
            return found[0]
    return _text(part)


def _call(given: Any) -> ToolCall:
    if not isinstance(given, dict) or "name" not in (called := function_in(given)):
        return ToolCall("", _text(given))
    return ToolCall(_text(called["name"]), _text(called["arguments"]), _text(given.get("id")))


def function_in(call: dict[str, Any]) -> dict[str, Any]:
    """With `arguments` and, if the call has one, `name`, wherever its provider puts them."""
    inner = call.get("function") or call.get("custom") or call
    if not isinstance(inner, dict):  # Inspect has the name there, and the arguments beside it
        inner = call | {"name": inner}
    arguments = next((inner[key] for key in ("arguments", "input", "args") if key in inner), "")
    return inner | {"arguments": arguments}


def _filled(given: dict[Any, Any]) -> dict[str, Any]:
    """Parquet and the providers' libraries write every key of a message, most of them empty."""
    return {key: value for key, value in given.items() if value not in (None, "", [], {})}


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
