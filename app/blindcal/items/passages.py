"""Retrieved passages: a list of texts, or of documents as retrievers return them."""

import json
from typing import Any, NamedTuple

TEXT_KEYS = ("text", "page_content", "content", "passage", "chunk", "snippet", "body")
SOURCE_KEYS = ("source", "url", "uri", "doc_uri")


class Passage(NamedTuple):
    number: int
    """From 1, as answers cite them."""
    text: str
    title: str
    source: str
    extra: dict[str, str]
    """Whatever else the document holds. A judge gets it too, so people must be able to see it."""


def passages_in(value: Any) -> list[Passage]:
    """Empty unless the JSON value is a list of texts or of documents."""
    if not isinstance(value, list):
        return []
    found = [_passage(number, each) for number, each in enumerate(value, 1)]
    return [each for each in found if each] if all(found) else []


def _passage(number: int, given: Any) -> Passage | None:
    if isinstance(given, str):
        return Passage(number, given, "", "", {})
    if not isinstance(given, dict):
        return None
    text_key = next((key for key in TEXT_KEYS if isinstance(given.get(key), str)), None)
    if text_key is None:
        return None
    rest = {key: value for key, value in given.items() if key != text_key}
    if isinstance(inner := rest.get("metadata"), dict) and not inner.keys() & rest.keys():
        rest |= rest.pop("metadata")
    extra = {
        str(key): value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
        for key, value in rest.items()
        if value not in (None, "", [], {})
    }
    source = next((extra.pop(key) for key in SOURCE_KEYS if key in extra), "")
    return Passage(number, given[text_key], extra.pop("title", ""), source, extra)
