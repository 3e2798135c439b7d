"""Turns the values that tools store into the parts of an `Output`."""

import ast
import hashlib
import json
import math
import re
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from blindcal.errors import InputError
from blindcal.files.limits import CELL_LENGTH, NESTING
from blindcal.files.table import as_text
from blindcal.formats.results.base import Grade, LeftOut, Output
from blindcal.messages import Message, message, plural

APP_FAILED = plural(
    "results_app_failed",
    "{count:,} case in which the app under test failed or gave no output",
    "{count:,} cases in which the app under test failed or gave no output",
)
NOT_A_VERDICT = plural(
    "results_not_a_verdict",
    "{count:,} grade that is neither a label nor a number",
    "{count:,} grades that are neither a label nor a number",
)
REPEATED = plural(
    "results_repeated",
    "{count:,} second copy of an output (its grades were kept)",
    "{count:,} second copies of outputs (their grades were kept)",
)
UNKNOWN_VERSION = message(
    "results_unknown_version",
    "{name} is in version {version} of {tool}'s format, and Blindcal reads version {known}. "
    "Upgrade Blindcal, or export the results as a table.",
)
LONGEST_METADATA = 200
_ABOUT_A_GRADE = re.compile(
    r"(?<![a-z])(scor(e|er|ing)|verdict|grad(e|ed|er|ing)|rating|reason(ing)?|rationale|explanation"
    r"|judge?(ment)?|feedback|assessment|critique|label|pass(ed)?|fail(ed)?|success|correct)"
    r"s?(?![a-z])"
)


class Record(BaseModel):
    """The part of a tool's record that is read. A null is the same as a missing field."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given


R = TypeVar("R", bound=Record)


def checked(model: type[R], given: Any, where: str, tool: str) -> R:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            message(
                "results_unknown_layout",
                "{where} is not laid out as {tool} writes it ({field}: {problem}). "
                "Export it again, and do not edit it.",
                where=where,
                tool=tool,
                field=".".join(map(str, first["loc"])) or "record",
                problem=first["msg"],
            )
        ) from None


def decoded(cell: Any, where: str | Message) -> Any:
    """What a text of JSON or a Python literal stands for. Any other value is returned as it is."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{", '"')):
        return cell
    CELL_LENGTH.check(where, len(cell))
    try:
        found = json.loads(cell, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes in the user's text
                tree = _NotFiniteAsNone().visit(ast.parse(cell.strip(), mode="eval"))
            found = ast.literal_eval(tree)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell
    return _as_json(found, where, 0)


class _NotFiniteAsNone(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id in ("nan", "inf") else node


def _as_json(value: Any, where: str, depth: int) -> Any:
    NESTING.check(where, depth)
    if isinstance(value, dict):
        return {_as_json(str(k), where, 0): _as_json(v, where, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each, where, depth + 1) for each in value]
    if value is None or isinstance(value, int | float):
        return value
    return str(value).encode(errors="replace").decode()  # half an emoji could never be stored


def with_value(grade: Grade, value: Any) -> Grade | None:
    """The grade with a label or a score, as suits the value. None for a list or an object."""
    if isinstance(value, dict | list):
        return None
    if isinstance(value, bool):
        return replace(grade, label="yes" if value else "no")
    text = "" if value is None else str(value).strip()
    try:
        number = float(text)
    except ValueError:
        return replace(grade, label=text or None)
    return replace(grade, score=number if math.isfinite(number) else None)


def graded(grade: Grade, value: Any, left_out: LeftOut) -> Iterator[Grade]:
    """An object gives a metric for each of its keys."""
    parts = value.items() if isinstance(value, dict) else [("", value)]
    for key, part in parts:
        named = replace(grade, metric=f"{grade.metric}/{key}") if key else grade
        if found := with_value(named, part):
            yield found
        else:
            left_out[NOT_A_VERDICT] += 1


def pass_or_fail(has_passed: bool) -> str:
    return "pass" if has_passed else "fail"


def is_about_a_grade(key: str, grades: Iterable[Grade] = ()) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", key).lower()
    return bool(_ABOUT_A_GRADE.search(words)) or any(key == each.metric for each in grades)


def users_own(metadata: Mapping[str, Any], grades: Iterable[Grade] = ()) -> dict[str, str]:
    """Short values only. Users' own graders often write their results into metadata."""
    return {
        key: text
        for key, value in metadata.items()
        if isinstance(value, str | int | float)
        and 0 < len(text := as_text(value)) <= LONGEST_METADATA
        and not is_about_a_grade(key, grades)
    }


def group_of(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:12]


class Names:
    """Gives different things with one name the names `name`, `name (2)` and so on."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, Hashable], str] = {}
        self._taken: set[str] = set()
        self._uses: Counter[str] = Counter()

    def of(self, name: str, thing: Hashable) -> str:
        while (name, thing) not in self._given:
            self._uses[name] += 1
            unique = name if self._uses[name] == 1 else f"{name} ({self._uses[name]})"
            if unique not in self._taken:
                self._taken.add(unique)
                self._given[name, thing] = unique
        return self._given[name, thing]


def distinct(outputs: Iterable[tuple[Hashable, Output]], left_out: LeftOut) -> Iterator[Output]:
    """Each with an id of its own. Outputs with one key are copies, perhaps graded differently."""
    found: dict[Hashable, Output] = {}
    ids = Names()
    for key, output in outputs:
        if first := found.get(key):
            left_out[REPEATED] += 1
            further = Counter(output.grades) - Counter(first.grades)
            found[key] = replace(first, grades=[*first.grades, *further.elements()])
        else:
            found[key] = replace(output, id=ids.of(output.id, key))
    return iter(found.values())
