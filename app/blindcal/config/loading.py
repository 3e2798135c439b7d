"""Turns YAML or plain data into settings, with errors that point at the line."""

import json
import logging
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from blindcal.config import size
from blindcal.config.potato import from_potato
from blindcal.config.problems import Location, message_of, problems_of
from blindcal.config.settings import Settings
from blindcal.errors import InputError, cause_of, listing
from blindcal.messages import Message, message

MAX_BYTES = 2**20
VARIABLE = re.compile(r"\$\{(\w+)\}")
JSON_SCALAR = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|true|false|null", re.IGNORECASE)
PRACTICE = ("judge_calibration", "human", "practice")
SPAN_OFFSETS = [(key,) for key in ("start", "end", "start_offset", "end_offset", 0, 1)]
SENT_AS_WRITTEN = ("messages", "extra_body", "body")
ALWAYS_TEXT = ("role", "content", "text", "name")
SETUP = message("the_setup", "The set-up")
CONFIG = message("the_config", "The config")
IGNORED_KEYS = message(
    "config_keys_ignored", "These keys have no effect in Blindcal: {keys:commas}."
)

Model = TypeVar("Model", bound=BaseModel)

log = logging.getLogger(__name__)


def load_config(
    path: Path, tell: Callable[[str], object] = log.info, *, needs_keys: bool = True
) -> Settings:
    """Read a config file on disk: the only place where `${VAR}` expands."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(
            message(
                "config_unreadable",
                "Cannot read {path}: {cause}. `blindcal init` writes a starter config.",
                path=str(path),
                cause=cause_of(error),
            )
        ) from None
    document = _Document(path.name, os.environ, needs_keys)
    return _settings_from(document.read(source), tell, path.name, document.lines)


def load_mapping(config: Mapping[str, object], tell: Callable[[str], object]) -> Settings:
    """A config that a program built. Paths may stand for strings."""
    return _settings_from(to_jsonable_python(config, fallback=str), tell, CONFIG, {})


def _settings_from(
    data: dict[str, object], tell: Callable[[str], object], name: str, lines: Mapping[Location, int]
) -> Settings:
    if ignored := from_potato(data):
        tell(IGNORED_KEYS(keys=list(ignored)))
    return parse_settings(data, name, lines)


def read_yaml(source: bytes, name: str) -> dict[str, object]:
    """Plain data from YAML that came from elsewhere, with `${VAR}` left as typed."""
    data = _Document(name, None).read(source)
    from_potato(data)
    return data


def parse_settings(
    data: Mapping[str, object], name: str = SETUP, lines: Mapping[Location, int] | None = None
) -> Settings:
    return parse(Settings, data, name, lines)


def parse(
    model: type[Model],
    data: Mapping[str, object],
    name: str,
    lines: Mapping[Location, int] | None = None,
) -> Model:
    if issubclass(model, Settings):
        size.check_data(data, name)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [
            _describe(each["loc"], message_of(each), lines or {}) for each in problems_of(error)
        ]
        raise listing(
            message("settings_invalid", "{name} needs fixing:", name=name), problems
        ) from None


def _describe(location: Location, reason: Message, lines: Mapping[Location, int]) -> Message:
    if not location:
        return reason
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)[1:]
    known = [location[:end] for end in range(len(location), 0, -1) if location[:end] in lines]
    if not known:
        return message("problem_at_key", "{key}: {reason:keys}", key=key, reason=reason)
    return message(
        "problem_at_line",
        "line {line}, {key}: {reason:keys}",
        line=lines[known[0]],
        key=key,
        reason=reason,
    )


def is_sent_as_written(location: Location) -> bool:
    """Whether a value is inside a judge's own JSON."""
    if location[:2] == ("judge_calibration", "optimizer"):
        return len(location) > 3 and location[2] == "extra_body"
    is_of_a_judge = location[:2] == ("judge_calibration", "models")
    return is_of_a_judge and len(location) > 4 and location[3] in SENT_AS_WRITTEN


def _as_json(node: yaml.Node, location: Location) -> object:
    """Numbers, booleans and null keep their type. `${VAR}` stays, as this is not kept secret."""
    text = node.value
    if getattr(node, "style", None) or (location[3] == "messages" and location[-1] in ALWAYS_TEXT):
        return text
    if node.tag.endswith(":null"):
        return None
    written = re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", text)
    return json.loads(written.lower()) if JSON_SCALAR.fullmatch(written) else text


@dataclass
class _Document:
    """Keeps every scalar as text, so that labels such as `no` and `007` stay what was typed."""

    name: str
    variables: Mapping[str, str] | None
    needs_keys: bool = True
    lines: dict[Location, int] = field(default_factory=dict)

    def read(self, source: bytes) -> dict[str, object]:
        if len(source) > MAX_BYTES:
            raise InputError(
                message(
                    "config_too_large",
                    "{name} is too large to be a config. Choose the YAML file.",
                    name=self.name,
                )
            )
        try:
            root = size.compose_within_limits(source, self.name)
            if not isinstance(root, yaml.MappingNode):
                raise InputError(
                    message(
                        "config_not_mapping",
                        "{name} must hold keys and values, such as data_files: […].",
                        name=self.name,
                    )
                )
            return self._mapping(root, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                message(
                    "yaml_invalid",
                    "{name}, line {line}, is not valid YAML: {cause}. "
                    "Indent with spaces, and put quotes around text that holds : or {brace}.",
                    name=self.name,
                    line=line,
                    cause=error.problem,
                    brace="{",
                )
            ) from None
        except yaml.YAMLError:
            raise InputError(
                message(
                    "config_not_utf8", "{name} is not UTF-8 text. Save it as UTF-8.", name=self.name
                )
            ) from None
        except RecursionError:
            raise InputError(
                message(
                    "config_too_deep",
                    "{name} is nested too deeply, or refers to itself.",
                    name=self.name,
                )
            ) from None

    def _value(self, node: yaml.Node, location: Location) -> object:
        self.lines.setdefault(location, node.start_mark.line + 1)
        size.check_count(len(self.lines), self.name)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*location, at)) for at, item in enumerate(node.value)]
        if is_sent_as_written(location):
            return _as_json(node, location)
        if node.tag.endswith(":null") and isinstance(location[-1], str):
            return None
        if location[:3] == PRACTICE:  # annotators are shown it, so no variable is filled in
            is_offset = location[4:5] == ("answers",) and location[7:] in SPAN_OFFSETS
            return _as_json(node, location) if is_offset else node.value
        return VARIABLE.sub(lambda match: self._expand(match, location), node.value)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, object]:
        inherited: dict[str, object] = {}
        own: dict[str, object] = {}
        for key_node, value_node in node.value:
            key, line = str(key_node.value), key_node.start_mark.line + 1
            if key in own:
                raise InputError(
                    message(
                        "config_key_repeated",
                        "{name}, line {line}: {key} is given twice. Remove one of the two.",
                        name=self.name,
                        line=line,
                        key=key,
                    )
                )
            self.lines[(*location, key)] = line
            value = self._value(value_node, (*location, key))
            if key == "<<" and isinstance(value, dict):
                inherited = value
            else:
                own[key] = value
        return inherited | own

    def _expand(self, match: re.Match[str], location: Location) -> str:
        if self.variables is None:
            return match[0]
        if not self.needs_keys and (location[-1] == "api_key" or "extra_headers" in location):
            return ""
        if match[1] not in self.variables:
            raise InputError(
                message(
                    "variable_not_set",
                    "{name}, line {line}, uses {reference}, which is not set. "
                    "Set it first: export {variable}=…",
                    name=self.name,
                    line=self.lines[location],
                    reference=match[0],
                    variable=match[1],
                )
            )
        return self.variables[match[1]]
