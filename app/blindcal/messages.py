"""Messages for people: a code with parameters, which gettext turns into a sentence.

Only the code and the parameters are stored or compared.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from gettext import NullTranslations
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple, Self

from pydantic_core import CoreSchema, core_schema

from blindcal.number_formats import number, percent

AS_CODES = {"messages": "codes"}
"""The context in which a model is serialised for storage. Without it, messages become sentences."""

SETTING = re.compile(r"\{setting\.([\w.]+)\}")
"""In a template, `{setting.max_tokens}` is that config key, or on a page the label of its field."""

Labels = Callable[[str], "Message | None"]


class _Reader(NamedTuple):
    translations: NullTranslations
    label_of: Labels | None = None

    def with_keys(self) -> "_Reader":
        return self._replace(label_of=None)

    def name_of(self, setting: re.Match[str]) -> str:
        label = self.label_of(setting[1]) if self.label_of else None
        return _sentence(label.code, label.params, self) if label else setting[1]


_ENGLISH = _Reader(NullTranslations())
_reader = ContextVar("reader", default=_ENGLISH)
_templates: dict[str, tuple[str, ...]] = {}


class Message(str):
    """`str(message)` is the sentence in the reader's language.

    It is also a string that holds the English sentence, because released fields such as
    `Figure.note` are strings. Call a declared message to give it its parameters.
    """

    code: str
    params: Mapping[str, Any]

    def __new__(cls, code: str, params: Mapping[str, Any]) -> Self:
        self = super().__new__(cls, _sentence(code, params, _ENGLISH))
        self.code, self.params = code, params
        return self

    def __call__(self, **params: Any) -> "Message":
        return Message(self.code, params)

    def __str__(self) -> str:
        return _sentence(self.code, self.params, _reader.get())

    def with_keys(self) -> str:
        """The sentence for a JSON document, which names settings by key wherever it is made."""
        return _sentence(self.code, self.params, _reader.get().with_keys())

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.code, self.params)

    def to_json(self) -> dict[str, object]:
        return {"code": self.code, "params": {k: _to_json(v) for k, v in self.params.items()}}

    @classmethod
    def from_json(cls, stored: Any) -> "Message":
        """A plain sentence, as an earlier release stored it, is shown as it is."""
        if isinstance(stored, str):
            return stored if isinstance(stored, Message) else verbatim(stored)
        return cls(stored["code"], {k: _from_json(v) for k, v in stored["params"].items()})

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        def serialise(value: Message, info: core_schema.SerializationInfo) -> object:
            found = cls.from_json(value)
            return found.to_json() if info.context == AS_CODES else found.with_keys()

        return core_schema.no_info_plain_validator_function(
            cls.from_json,
            serialization=core_schema.plain_serializer_function_ser_schema(
                serialise, info_arg=True
            ),
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, str]:
        return {"type": "string"}


def message(code: str, template: str, /, **params: Any) -> Message:
    """Declare a message. Parameters are JSON values, other messages, or lists of those.

    Besides Python's own formats, a field may use `:number` or `:number3` (decimals), `:percent`,
    `:limit` (a required coefficient), for a list `:and`, `:commas`, `:sentences` or `:lines`, and
    `:keys` for a message about a config file, which names settings by key even on a page.
    """
    _templates[code] = (template,)
    return Message(code, params)


def plural(code: str, one: str, many: str, /, **params: Any) -> Message:
    """Declare a message whose form depends on its `count` parameter."""
    _templates[code] = (one, many)
    return Message(code, params)


def declared(code: str) -> Message | None:
    return None if _forms(code) == (code,) else Message(code, {})


def verbatim(text: str) -> Message:
    """Text that is not ours to translate, such as a server's own words."""
    return Message("verbatim", {"text": text})


def sentences(*parts: Message | None) -> Message:
    """Whole sentences, one after the other."""
    return Message("sentences", {"parts": [part for part in parts if part]})


@contextmanager
def translated_by(translations: NullTranslations, label_of: Labels | None = None) -> Iterator[None]:
    token = _reader.set(_Reader(translations, label_of))
    try:
        yield
    finally:
        _reader.reset(token)


def current_translations() -> NullTranslations:
    return _reader.get().translations


def filled(template: str, params: Mapping[str, Any], quote: Callable[[str], str]) -> str:
    """A translated template with its parameters, each of which passes through `quote`."""
    return _Filler(_reader.get(), quote).vformat(template, (), params) if params else template


class _Filler(Formatter):
    def __init__(self, reader: _Reader, quote: Callable[[str], str] = str) -> None:
        self._reader, self._quote = reader, quote

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list | tuple):
            return self._joined([self.format_field(each, "") for each in value], format_spec)
        return self._quote(self._formatted(value, format_spec))

    def _formatted(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            reader = self._reader.with_keys() if format_spec == "keys" else self._reader
            return _sentence(value.code, value.params, reader)
        if isinstance(value, str) and not format_spec:
            return value  # `format` would turn markup into plain text
        if value is None and format_spec.startswith(("number", "percent")):
            return self._formatted(UNDEFINED, "")
        if format_spec == "limit":  # two decimals, unless the user set it more finely
            return number(value) if round(value, 2) == value else f"{value:g}"
        if format_spec.startswith("number"):
            return number(value, int(format_spec.removeprefix("number") or 2))
        return percent(value) if format_spec == "percent" else format(value, format_spec)

    def _joined(self, parts: Sequence[str], how: str) -> str:
        if how != "and":
            return _between(how, self._reader.translations).join(parts)
        if len(parts) < 2:
            return "".join(parts)
        both = {"others": self._joined(parts[:-1], "commas"), "last": parts[-1]}
        return _sentence(_AND.code, both, self._reader)


def between(how: str) -> str:
    """What the reader's language puts between `commas` or `sentences`."""
    return _between(how, current_translations())


@lru_cache(64)  # each call of a template's macro asks
def _between(how: str, translations: NullTranslations) -> str:
    if how == "lines":
        return "\n"
    code = _PAIRS[how].code
    return translations.pgettext(code, *_forms(code)).format(first="", second="")


def _sentence(code: str, params: Mapping[str, Any], reader: _Reader) -> str:
    forms, translations = _forms(code), reader.translations
    if len(forms) == 1:
        template = translations.pgettext(code, forms[0])
    else:
        template = translations.npgettext(code, forms[0], forms[1], params.get("count", 0))
    template = SETTING.sub(reader.name_of, template)
    return _Filler(reader).vformat(template, (), params) if params else template


def _forms(code: str) -> tuple[str, ...]:
    return _templates.get(code) or _templates.setdefault(code, _declared_in_source(code))


def _declared_in_source(code: str) -> tuple[str, ...]:
    """A stored code may come from a declaration that this process has not run."""
    for path in Path(__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if f'"{code}"' in source else ():
            match node:
                case ast.Call(ast.Name("message" | "plural"), [ast.Constant(found), *forms]):
                    if found == code:
                        return tuple(map(ast.literal_eval, forms))
    return (code,)


def in_words(stored: Any) -> Any:
    """Stored JSON, with a sentence in place of each message."""
    match stored:
        case {"code": str(), "params": dict()}:
            return Message.from_json(stored).with_keys()
        case dict():
            return {key: in_words(value) for key, value in stored.items()}
        case list():
            return [in_words(each) for each in stored]
    return stored


def _to_json(value: Any) -> object:
    if isinstance(value, Message):
        return value.to_json()
    return [_to_json(each) for each in value] if isinstance(value, list | tuple) else value


def _from_json(stored: Any) -> object:
    if isinstance(stored, dict):
        return Message.from_json(stored)
    return [_from_json(each) for each in stored] if isinstance(stored, list) else stored


_templates |= {"verbatim": ("{text}",), "sentences": ("{parts:sentences}",)}
UNDEFINED = message("undefined_number", "undefined")
_AND = message("list_with_and", "{others} and {last}")
# Pairs, because gettext takes an empty translation for a missing one.
_PAIRS = {
    "commas": message("between_list_items", "{first}, {second}"),
    "sentences": message("between_sentences", "{first} {second}"),
}
