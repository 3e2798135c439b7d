"""Finds where a cell names images, and writes it again with references in those places."""

import json
import re
from collections.abc import Callable
from enum import Enum, auto
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import unquote

from blindcal.items.literals import structure

MAX_PATH_LENGTH = 1000
ACCEPTED = "png|jpe?g|jfif|webp|gif"
ENDS_AS_ACCEPTED = re.compile(rf"\.(?:{ACCEPTED})\Z", re.I)
# Types that are refused are here too, so that their names are not shown as text.
SUFFIX = rf"\.(?:{ACCEPTED}|svg|bmp|tiff?|hei[cf]|avif)"
ENDS_AS_AN_IMAGE = re.compile(rf"{SUFFIX}\Z", re.I)
MAY_HOLD_ONE = re.compile(rf"!\[|image|{SUFFIX}")
DATA_ADDRESS = re.compile(r"data:image/(?:svg\+xml[;,]|[\w.+-]+(?:;[\w=-]+)*,[\w+/%-]{32})", re.I)
BASE64 = re.compile(r"(?:iVBORw0KGg|/9j/|R0lGOD|UklGR)[\w+/]{20}")
WEB_ADDRESS = re.compile(r"(?!file:)[a-z][a-z0-9+.-]{1,20}://\S+$", re.I)
CODE_OR_IMAGE = re.compile(
    r"^[ \t]{0,8}(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]{0,8}(?P=fence)|\Z)|`[^`\n]{1,2000}`|\\!"
    r"|!\[(?P<alt>[^\[\]\n]{0,1000})\]\( ?"
    r"(?:<(?P<enclosed>[^<>\n]+)>|(?P<bare>data:[^\s()]++|(?:[^()\n\"]|\([^()\n]{0,99}\)){1,1000}?))"
    r"(?: +(?P<title>\"[^\"\n]{0,1000}\"|'[^'\n]{0,1000}'))? ?\)",
    re.MULTILINE,
)
SAID = ("messages", "content", "parts", "value", "text")


class ImagePlace(Enum):
    CELL = auto()
    """The whole cell, or an entry of the list that it holds."""
    CHAT = auto()
    MARKDOWN = auto()


Replace = Callable[[str, ImagePlace], str | None]
"""Gives the reference for a source, or None if it stays text."""


def with_references(cell: str, replace: Replace, *, is_image: bool, in_markdown: bool) -> str:
    """A cell in which nothing is replaced stays as it is, to the byte."""
    is_nested = cell.lstrip().startswith(("[", "{"))
    if is_nested and not (is_image or MAY_HOLD_ONE.search(cell.lower())):
        return cell  # parsing is slow
    value = structure(cell) if is_nested else None
    if value is None:
        if cell.strip() and (is_image or is_source(cell.strip())) and "![" not in cell:
            return replace(cell.strip(), ImagePlace.CELL) or cell
        return _in_markdown(cell, replace) if in_markdown else cell
    if source := _source_of_feature(value):
        return replace(source, ImagePlace.CELL) or cell
    if isinstance(value, list) and all(map(_is_entry, value)):
        changed: Any = []
        for entry in value:
            text = _source_of_feature(entry) or entry
            new = with_references(text, replace, is_image=is_image, in_markdown=in_markdown)
            changed.append(entry if new == text else new)
    else:
        changed = _in_chat(value, replace)
    return cell if changed == value else json.dumps(changed, ensure_ascii=False, default=str)


def names_an_image(cell: str) -> bool:
    """By its shape, whether or not there is such a file."""
    return with_references(cell, lambda *_: "image", is_image=False, in_markdown=True) != cell


def is_local_image(cell: str) -> bool:
    """By its shape: a path or a data address, a list of them, or a chat with one."""

    def replace(source: str, _place: ImagePlace) -> str | None:
        return None if WEB_ADDRESS.match(source) else "image"

    return with_references(cell, replace, is_image=False, in_markdown=False) != cell


def is_source(text: str) -> bool:
    """By its shape."""
    if DATA_ADDRESS.match(text):
        return not text.endswith(("...", "…"))  # an answer may give a shortened one as an example
    name = text.partition("?")[0] if WEB_ADDRESS.match(text) else text
    return is_image_name(name)


def is_image_name(name: str) -> bool:
    return (
        len(name) <= MAX_PATH_LENGTH
        and bool(ENDS_AS_AN_IMAGE.search(name[-5:]))
        and "\n" not in name
    )


def _is_entry(value: Any) -> bool:
    return isinstance(value, str) or bool(_source_of_feature(value))


def _source_of_feature(value: Any) -> str | None:
    """How Hugging Face's data sets hold an image."""
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        return next(filter(is_source, (str(value["bytes"]), str(value["path"]))), None)
    return None


def _in_chat(value: Any, replace: Replace) -> Any:
    """Only what is said is searched. The arguments of a tool call are the model's own text."""
    if isinstance(value, str):
        return _in_markdown(value, replace)
    if isinstance(value, list):
        return [_in_chat(each, replace) for each in value]
    if not isinstance(value, dict):
        return value
    if source := source_of_part(value):
        # The part's other keys can hold the file's name.
        reference = replace(source, ImagePlace.CHAT)
        return {"type": "image", "image": reference} if reference else value
    changed = {key: _in_chat(value[key], replace) for key in SAID if key in value}
    match value:
        case {"role": _, "images": list(images)} if all(isinstance(each, str) for each in images):
            changed["images"] = [replace(each, ImagePlace.CHAT) or each for each in images]
    return value | changed


def source_of_part(part: dict[Any, Any]) -> str | None:
    match part:
        case (
            {"type": "image_url" | "input_image", "image_url": str(source) | {"url": str(source)}}
            | {"type": "image", "image": str(source)}
            | {"type": "image", "url": str(source)}
            | {"type": "image", "path": str(source)}
            | {"type": "image", "source": {"url": str(source)}}
        ):
            return source
        case {"type": "image", "source": {"data": str(data)}} | {
            "type": "image",
            "data": str(data),
        }:
            return _address_of(data)
    for key in ("inlineData", "inline_data", "fileData", "file_data"):
        inner = part.get(key)
        if isinstance(inner, dict):
            if not str(inner.get("mimeType") or inner.get("mime_type")).startswith("image/"):
                return None
            if isinstance(inner.get("data"), str):
                return _address_of(inner["data"])
            return str(inner.get("fileUri") or inner.get("file_uri") or "")
    return None


def _address_of(data: str) -> str:
    return data if data.startswith("data:") else f"data:image/any;base64,{data}"


def _in_markdown(text: str, replace: Replace) -> str:
    def rewritten(found: re.Match[str]) -> str:
        source = (found["enclosed"] or found["bare"] or "").strip()
        if not (is_source(source) and (reference := replace(source, ImagePlace.MARKDOWN))):
            return found[0]
        alt, title = (_unless_named(found[part] or "", source) for part in ("alt", "title"))
        return f"![{alt}]({reference} {title})" if title else f"![{alt}]({reference})"

    return CODE_OR_IMAGE.sub(rewritten, text) if "![" in text else text


def _unless_named(words: str, source: str) -> str:
    """Editors fill an image's description in with the file's name, which can give the answer."""
    if DATA_ADDRESS.match(source):
        return "" if is_source(words.strip("\"'")) else words
    file, said = PureWindowsPath(unquote(source).casefold()), unquote(words).strip("\"'").casefold()
    return "" if file.name in said or PureWindowsPath(said).name == file.stem else words
