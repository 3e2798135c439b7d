"""Two versions of an output, compared value by value."""

import math
from dataclasses import dataclass, field

OF_THE_MOMENT = {"built_at", "canary", "started_at", "version"}
"""Keys of a report's `run` whose values differ between two runs. Their types must not."""

SENTENCES = {
    "action",
    "by",
    "description",
    "enforced",
    "methods",
    "not_ruled_out",
    "note",
    "reason",
    "reasons",
    "warnings",
    "why",
}
"""Keys whose text may be reworded. Any other text is a value, such as a status or a label."""

ROUNDING = 1e-12
"""The last digits of a fitted figure depend on the processor and on NumPy's number of threads."""


@dataclass
class Comparison:
    compared: int = 0
    rounded: int = 0
    breaks: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def compare(before, after):
    found = Comparison()
    _compare(before, after, (), found)
    return found


def _compare(before, after, path, found):
    if type(before) is not type(after):
        types = f"{type(before).__name__} became {type(after).__name__}"
        found.breaks.append(f"{_name(path)}: {types}: {before!r:.80} -> {after!r:.80}")
    elif isinstance(before, dict):
        found.added += [_name((*path, key)) for key in after if key not in before]
        for key, part in before.items():
            if key in after:
                _compare(part, after[key], (*path, key), found)
            else:
                found.breaks.append(f"{_name((*path, key))}: missing")
    elif isinstance(before, list):
        if len(before) != len(after):
            found.breaks.append(f"{_name(path)}: {len(before)} entries became {len(after)}")
        for index, (old, new) in enumerate(zip(before, after, strict=False)):
            _compare(old, new, (*path, index), found)
    elif not (path[-2:-1] == ("run",) and path[-1] in OF_THE_MOMENT):
        found.compared += 1
        if before == after:
            return
        if isinstance(before, float) and math.isclose(before, after, rel_tol=ROUNDING):
            found.rounded += 1
        else:
            key = next(part for part in reversed(path) if isinstance(part, str))
            is_sentence = key in SENTENCES and isinstance(before, str)
            changes = found.sentences if is_sentence else found.breaks
            changes.append(f"{_name(path)}: {before!r} -> {after!r}")


def _name(path):
    return "/".join(map(str, path))
