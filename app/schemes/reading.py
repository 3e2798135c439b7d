"""Reads a vote from a judge's reply. A wrong vote is far worse than an unreadable one."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from app.schemes.labels import fold
from app.schemes.votes import Vote

THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
STATEMENT = re.compile(r"(?:\b(?:label|answer|verdict|grade)|结论)\W*?:\s*([^.\n]+)")
DECORATION = " .!。*_`\"'"


def read_choice(reply: str, spellings: Mapping[str, str]) -> Vote:
    text = THINKING.sub("", reply).strip()
    if not text:
        return Vote(unreadable="empty")
    stated = [str(found["label"]) for found in _json_objects(text) if "label" in found]
    stated = stated or STATEMENT.findall(fold(text)) or [text]
    named = {
        spellings.get(fold(said)) or spellings.get(fold(said).strip(DECORATION)) for said in stated
    }
    if len(named) > 1:
        return Vote(unreadable="conflicting answers")
    label = named.pop()
    return Vote(label) if label else Vote(unreadable="no label stated")


def _json_objects(text: str) -> Iterator[dict[str, Any]]:
    start = text.find("{")
    while start >= 0:
        try:
            found, end = json.JSONDecoder().raw_decode(text, start)
            yield found
        except (ValueError, RecursionError):
            end = start + 1
        start = text.find("{", end)
