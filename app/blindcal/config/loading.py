"""Turns YAML or plain data into settings, with errors that point at the line."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from blindcal.config.potato import from_potato
from blindcal.config.settings import Settings
from blindcal.errors import InputError, listing

MAX_BYTES = 2**20
MAX_VALUES = 50_000
VARIABLE = re.compile(r"\$\{(\w+)\}")

Location = tuple[str | int, ...]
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
            f"Cannot read {path}: {error.strerror}. `blindcal init` writes a starter config."
        ) from None
    document = _Document(path.name, os.environ, needs_keys)
    data = document.read(source)
    if ignored := from_potato(data):
        tell(f"These keys have no effect in Blindcal: {', '.join(ignored)}.")
    return parse_settings(data, path.name, document.lines)


def read_yaml(source: bytes, name: str) -> dict[str, Any]:
    """Plain data from YAML that came from elsewhere, with `${VAR}` left as typed."""
    data = _Document(name, None).read(source)
    from_potato(data)
    return data


def parse_settings(
    data: Mapping[str, Any], name: str = "The set-up", lines: Mapping[Location, int] | None = None
) -> Settings:
    return parse(Settings, data, name, lines)


def parse(
    model: type[Model],
    data: Mapping[str, Any],
    name: str,
    lines: Mapping[Location, int] | None = None,
) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [_describe(problem, lines or {}) for problem in error.errors()]
        raise listing(f"{name} needs mending:", problems) from None


def plain_message(problem: ErrorDetails) -> str:
    if problem["type"] == "missing":
        return "This is required."
    return problem["msg"].removeprefix("Value error, ").replace("Input should", "This must")


def _describe(problem: ErrorDetails, lines: Mapping[Location, int]) -> str:
    location = problem["loc"]
    if location[:1] == ("annotation_schemes",):
        location = location[:2] + location[3:]  # pydantic puts the question's type in the path
    known = [location[:end] for end in range(len(location), 0, -1) if location[:end] in lines]
    line = f"line {lines[known[0]]}, " if known else ""
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return f"{line}{path[1:]}: {plain_message(problem)}" if path else plain_message(problem)


@dataclass
class _Document:
    """Keeps every scalar as text, so that labels such as `no` and `007` stay what was typed."""

    name: str
    variables: Mapping[str, str] | None
    needs_keys: bool = True
    lines: dict[Location, int] = field(default_factory=dict)

    def read(self, source: bytes) -> dict[str, Any]:
        if len(source) > MAX_BYTES:
            raise InputError(f"{self.name} is too large to be a config. Choose the YAML file.")
        try:
            root = yaml.compose(source, yaml.SafeLoader)
            if not isinstance(root, yaml.MappingNode):
                raise InputError(f"{self.name} must hold keys and values, such as data_files: […].")
            return self._mapping(root, ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{self.name}, line {line}, is not valid YAML: {error.problem}. "
                "Indent with spaces, and put quotes around text that holds : or {."
            ) from None
        except yaml.YAMLError:
            raise InputError(f"{self.name} is not UTF-8 text. Save it as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{self.name} is nested too deeply, or refers to itself.") from None

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self.lines.setdefault(location, node.start_mark.line + 1)
        if len(self.lines) > MAX_VALUES:
            raise InputError(f"{self.name} expands to more than {MAX_VALUES:,} values.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*location, at)) for at, item in enumerate(node.value)]
        if node.tag.endswith(":null") and isinstance(location[-1], str):
            return None
        return VARIABLE.sub(lambda match: self._expand(match, location), node.value)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, line = str(key_node.value), key_node.start_mark.line + 1
            if key in own:
                raise InputError(f"{self.name}, line {line}: {key} is given twice. Keep one.")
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
        if location[-1] == "api_key" and not self.needs_keys:
            return ""
        if match[1] not in self.variables:
            raise InputError(
                f"{self.name}, line {self.lines[location]}, uses {match[0]}, which is not set. "
                f"Set it first: export {match[1]}=…"
            )
        return self.variables[match[1]]
