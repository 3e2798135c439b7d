"""Refuses a config with too many values, before the slow work of building and checking it."""

from contextlib import suppress

import yaml

from blindcal.errors import InputError
from blindcal.messages import message

MAX_VALUES = 50_000
MAX_DEPTH = 100

_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def check_count(values: int, name: str) -> None:
    if values > MAX_VALUES:
        raise InputError(
            message(
                "config_too_many_values",
                "{name} expands to more than {limit:,} values, which is the limit.",
                name=name,
                limit=MAX_VALUES,
            )
        )


def check_data(data: object, name: str) -> None:
    values = [data]
    for value in values:  # which grows as it is read
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
            check_count(len(values) - 1, name)


def compose_within_limits(source: bytes, name: str) -> yaml.Node | None:
    """libyaml is far faster, but crashes on deep nesting and words its errors less well."""
    loader = _FAST_LOADER if _is_plain(source, name) else yaml.SafeLoader
    root: yaml.Node | None = yaml.compose(source, loader)
    return root


def _is_plain(source: bytes, name: str) -> bool:
    """Whether it is well formed and shallow. Its values are counted on the way."""
    halves, weights = 0, [0]
    with suppress(yaml.YAMLError):
        for event in yaml.parse(source, _FAST_LOADER):
            if isinstance(event, yaml.NodeEvent):
                halves += weights[-1]
                check_count(halves // 2, name)
            if isinstance(event, yaml.CollectionStartEvent):
                # In a mapping, a key and its value are one value between them.
                weights.append(1 if isinstance(event, yaml.MappingStartEvent) else 2)
            elif isinstance(event, yaml.CollectionEndEvent):
                weights.pop()
            if len(weights) > MAX_DEPTH:
                return False
        return True
    return False
