"""Form controls, each of which shows one setting and writes it back."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any, ClassVar, Self, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import from_json

from blindcal.config.problems import Location
from blindcal.messages import Message, message, sentences
from blindcal.text import FULL_WIDTH
from blindcal.web.wizard.document import Document, forget, get, name_of, put

RANGE = message("hint_range", "From {low:g} to {high:g}.")
NO_LIMIT = message("hint_no_limit", "Leave it empty for no limit.")
NOT_JSON = message(
    "form_not_json",
    "This is not valid JSON: {cause}. Use double quotes, and write a line break in a text as \\n.",
)
NO_BRACKETS = message("form_json_scalar", "Give a JSON list or object, with its brackets.")


@dataclass(frozen=True)
class Control:
    """A line of text or a number. The settings model, not the form, decides what is valid."""

    widget: ClassVar[str] = "input"
    """Names the macro that draws it."""
    redraws: ClassVar[bool] = False

    key: str
    label: str
    hint: str | None = None
    placeholder: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    names_columns: bool = False
    """Its value must be among the columns of the items' files."""
    # `bind` fills these in.
    parent: Location = ()
    default: Any = None
    nullable: bool = False

    @property
    def at(self) -> Location:
        return (*self.parent, self.key)

    @property
    def name(self) -> str:
        return name_of(self.at)

    def hinting(self, hint: str | None) -> Self:
        return replace(self, hint=hint)

    def shown(self, document: Document) -> Any:
        value = get(document, self.at, self.default)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float):
            return str(value).removesuffix(".0")
        return "" if value is None else _unix_lines(str(value))

    def read(self, document: Document, sent: list[str]) -> None:
        # An untouched control writes nothing, so whatever it cannot show is kept.
        typed = _unix_lines(sent[-1])
        if typed != self.shown(document):
            self.write(document, typed)

    def write(self, document: Document, typed: str) -> None:
        if typed.strip():
            put(document, self.at, typed)
        elif self.nullable:
            put(document, self.at, None)
        else:
            forget(document, self.at)


@dataclass(frozen=True)
class Paragraph(Control):
    widget: ClassVar[str] = "textarea"

    rows: int = 3
    unset: str = ""
    """The text that applies, and is shown, while the setting is empty."""

    def shown(self, document: Document) -> Any:
        return super().shown(document) or self.unset


class Choice(Control):
    widget: ClassVar[str] = "select"

    def offered(self, document: Document) -> dict[str, str]:
        """The options, and the present value even if it is not among them."""
        value = self.shown(document)
        return ({} if value in self.options else {value: value}) | dict(self.options)


class Redrawing(Choice):
    """A choice that decides which other controls there are, so the page is drawn again."""

    redraws: ClassVar[bool] = True


class Switch(Control):
    widget: ClassVar[str] = "switch"

    def write(self, document: Document, typed: str) -> None:
        put(document, self.at, typed == "true")


class Several(Control):
    widget: ClassVar[str] = "checkboxes"

    def shown(self, document: Document) -> list[str]:
        return list(get(document, self.at, []))

    def offered(self, document: Document) -> dict[str, str]:
        return dict(self.options) | {value: value for value in self.shown(document)}

    def read(self, document: Document, sent: list[str]) -> None:
        chosen = [value for value in sent if value]
        if set(chosen) != set(self.shown(document)):
            put(document, self.at, chosen)


class Secret(Control):
    """Write-only. Its step encrypts what was typed before the draft is stored."""

    widget: ClassVar[str] = "secret"

    def shown(self, document: Document) -> str:
        return ""

    def read(self, document: Document, sent: list[str]) -> None:
        if sent[-1].strip():
            self.write(document, sent[-1])


class PartOfOptional(Control):
    """One field of a group that is either given or left out as a whole."""

    def write(self, document: Document, typed: str) -> None:
        super().write(document, typed)
        if not get(document, self.parent):
            put(document, self.parent, None)


class Lines(Paragraph):
    """An entry a line. An entry that is itself a list has | between its parts."""

    def shown(self, document: Document) -> str:
        entries = get(document, self.at, [])
        return "\n".join(each if isinstance(each, str) else " | ".join(each) for each in entries)

    def write(self, document: Document, typed: str) -> None:
        put(document, self.at, [line for line in typed.split("\n") if line.strip()])


class Pairs(Paragraph):
    """A mapping, as a line of `key = value` for each entry."""

    def shown(self, document: Document) -> str:
        pairs = get(document, self.at) or {}
        return "\n".join(f"{key} = {value}" for key, value in pairs.items())

    def write(self, document: Document, typed: str) -> None:
        pairs = (_split(line, "=") for line in typed.split("\n") if line.strip())
        written = {key.strip(): value.strip() for key, _, value in pairs}
        put(document, self.at, written or (None if self.nullable else {}))


class Json(Paragraph):
    """Text that is not yet JSON is stored as it was typed, so that nothing is lost."""

    widget: ClassVar[str] = "code"

    def shown(self, document: Document) -> str:
        value = get(document, self.at) or ""
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)

    def write(self, document: Document, typed: str) -> None:
        try:
            value = from_json(typed, allow_inf_nan=False)
        except ValueError:
            value = None
        if isinstance(value, dict | list):
            put(document, self.at, value)
        else:
            super().write(document, typed)

    def problem(self, document: Document) -> Message | None:
        if not isinstance(typed := get(document, self.at), str):
            return None
        try:
            from_json(typed, allow_inf_nan=False)
        except ValueError as error:
            return NOT_JSON(cause=str(error))
        return NO_BRACKETS


class LabelList(Paragraph):
    """A label a line, as `name` or `name: meaning`. One line with commas is a list too."""

    def shown(self, document: Document) -> str:
        return "\n".join(_line(label) for label in get(document, self.at, []))

    def write(self, document: Document, typed: str) -> None:
        before = get(document, self.at, [])
        by_line = {_line(label): label for label in before}
        by_name = {label["name"]: label for label in before}
        lines = [line for line in typed.split("\n") if line.strip()]
        if len(lines) == 1 and not _split(lines[0], ": ")[1]:
            lines = [part for part in re.split("[,\uff0c\u3001]", lines[0]) if part.strip()]
        labels = []
        for line in lines:
            name, _, meaning = (part.strip() for part in _split(line, ": "))
            edited = by_name.get(name, {}) | {"name": name, "tooltip": meaning}
            labels.append(by_line.get(line, edited))
        put(document, self.at, labels)


def column_choice(key: str, label: str, options: Mapping[str, str], hint: str = "") -> Control:
    return Choice(key, label, hint, options=options, names_columns=True)


def column_boxes(key: str, label: str, options: Mapping[str, str], hint: str = "") -> Control:
    return Several(key, label, hint, options=options, names_columns=True)


def bind(model: type[BaseModel], parent: Location, *controls: Control) -> list[Control]:
    """Tie controls to the part of the settings at `parent`, whose model gives their defaults."""
    bound = []
    for control in controls:
        info = model.model_fields[control.key]
        default = None if info.is_required() else info.get_default(call_default_factory=True)
        nullable = NoneType in get_args(info.annotation)
        hint = control.hint or _range_of(info, nullable)
        bound.append(replace(control, hint=hint, parent=parent, default=default, nullable=nullable))
    return bound


def _range_of(info: FieldInfo, nullable: bool) -> Message | None:
    """The hint for a number that has none of its own."""
    limits = {
        name: limit
        for each in info.metadata
        for name in ("ge", "gt", "le")
        if (limit := getattr(each, name, None)) is not None
    }
    low, high = limits.get("ge", limits.get("gt")), limits.get("le")
    if low is None or high is None:
        return None
    return sentences(RANGE(low=low, high=high), NO_LIMIT if nullable else None)


def _line(label: Mapping[str, str]) -> str:
    meaning = " ".join(label.get("tooltip", "").split())
    return f"{label['name']}: {meaning}" if meaning else label["name"]


def _split(line: str, mark: str) -> tuple[str, str, str]:
    """At the mark, or else at its fullwidth form."""
    return line.partition(mark if mark in line else FULL_WIDTH[mark[0]])


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
