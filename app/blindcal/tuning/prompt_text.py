"""The text of a judge that can be rewritten: its prompt, or each of its messages."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from blindcal.config.judges import JudgeSettings
from blindcal.errors import InputError
from blindcal.judges.base import Judge, LiveJudge
from blindcal.judges.chat import ChatMessage, image_address_in
from blindcal.judges.kinds.model import ModelJudge, ModelSettings
from blindcal.judges.templates import names_in
from blindcal.messages import message

PROMPT = "prompt"

UNKNOWN_TEXT = message(
    "judge_text_unknown", "{judge} has no text named “{name}”. It has {names:commas}."
)


class _TextPlace(NamedTuple):
    """`holder[field]` is the text."""

    name: str
    role: str
    holder: dict[str, Any]
    field: str


def has_texts(judge: Judge | JudgeSettings) -> bool:
    return isinstance(judge, ModelJudge | ModelSettings)


def texts_of(judge: Judge) -> dict[str, str]:
    """`prompt`, or `message_1` and so on. A message with several texts has `message_1_1`."""
    if messages := _messages_of(judge):
        return {each.name: each.holder[each.field] for each in _places(messages)}
    return {PROMPT: judge.prompt().text}


def roles_of(judge: Judge) -> dict[str, str]:
    """By the name of each text. A judge with a prompt has none."""
    return {each.name: each.role for each in _places(_messages_of(judge))}


def examples_of(judge: Judge) -> list[str]:
    return [] if _messages_of(judge) else [*judge.prompt().examples]


def whole_prompt(judge: Judge) -> str:
    """All its text, to compare with another version's."""
    roles = roles_of(judge)
    texts = (f"{roles[name]}:\n{text}" if roles else text for name, text in texts_of(judge).items())
    return "\n\n".join([*examples_of(judge), *texts])


def with_texts(judge: LiveJudge, texts: Mapping[str, str]) -> LiveJudge:
    """Roles, images and any text that is not given stay as they are."""
    names = [*texts_of(judge)]
    for name in texts:
        if name not in names:
            raise InputError(UNKNOWN_TEXT(judge=judge.name, name=name, names=names))
    if not (messages := deepcopy(_messages_of(judge))):
        return judge.with_settings(**texts)
    for each in _places(messages):
        each.holder[each.field] = texts.get(each.name, each.holder[each.field])
    placed = names_in([*messages])
    kept = [key for key in judge.settings.reference_keys if key in placed]
    return judge.with_settings(messages=messages, reference_keys=kept)


def _messages_of(judge: Judge) -> list[ChatMessage]:
    return (judge.settings.messages or []) if isinstance(judge, ModelJudge) else []


def _places(messages: list[Any]) -> Iterator[_TextPlace]:
    for number, each in enumerate(messages, 1):
        name, role = f"message_{number}", each["role"]
        if isinstance(each["content"], str):
            yield _TextPlace(name, role, each, "content")
            continue
        parts = [part for part in each["content"] if image_address_in(part) is None]
        for at, part in enumerate(parts, 1):
            yield _TextPlace(name if len(parts) == 1 else f"{name}_{at}", role, part, "text")
