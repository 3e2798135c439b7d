"""Turns the values that tools store into the parts of a `GradedOutput`."""

import ast
import hashlib
import json
import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from blindcal.errors import InputError
from blindcal.files.limits import CELL_LENGTH, NESTING
from blindcal.files.table import as_text
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut
from blindcal.messages import message, plural

APP_FAILED = plural(
    "results_app_failed",
    "{count:,} case has no output, because the app under test failed.",
    "{count:,} cases have no output, because the app under test failed.",
)
NOT_A_VERDICT = plural(
    "results_not_a_verdict",
    "{count:,} grade is neither a label nor a number.",
    "{count:,} grades are neither labels nor numbers.",
)
REPEATED = plural(
    "results_repeated",
    "{count:,} output is a second copy. Its grades were added to the first.",
    "{count:,} outputs are second copies. Their grades were added to the first.",
)
JUDGES_OWN = plural(
    "results_judges_own",
    "{count:,} trace is of a judge's own call.",
    "{count:,} traces are of judges' own calls.",
)
UNKNOWN_VERSION = message(
    "results_unknown_version",
    "{name} is in version {version} of {tool}'s format, and Blindcal reads version {known}. "
    "Export it with a current release of {tool}, or upgrade Blindcal.",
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


def decoded(cell: Any, where: str) -> Any:
    """What a text of JSON or a Python literal stands for. Any other value is returned as it is."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{", '"')):
        return cell
    try:
        found = json.loads(cell, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        if len(cell) > CELL_LENGTH.most:  # Python's parser needs far more memory than JSON's
            return cell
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
        and value == value  # not NaN
        and 0 < len(text := as_text(value)) <= LONGEST_METADATA
        and not is_about_a_grade(key, grades)
    }


def digest_of(*inputs: Any) -> str:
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


class Rubrics:
    """Gives each rubric a metric of its own. `note` every grade before asking for a `metric`.

    A rubric that was written for just one input is that input's criteria, like a reference answer.
    Those share a metric, in which people see each item's own criteria.
    """

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._of_group: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._names = Names()

    def note(self, name: str, rubric: str, group: str) -> None:
        self._groups[name, rubric].add(group)
        self._of_group[name, group][rubric] = None

    def metric(self, name: str, rubric: str, group: str, if_shared: str = "") -> str:
        if len(self._groups[name, rubric]) > 1:
            return self._names.of(if_shared or name, rubric)
        own = [each for each in self._of_group[name, group] if len(self._groups[name, each]) == 1]
        return self._names.of(name, own.index(rubric))


def distinct(
    outputs: Iterable[tuple[Hashable, GradedOutput]], left_out: LeftOut
) -> Iterator[GradedOutput]:
    """Each with an id of its own. Outputs with one key are copies, perhaps graded differently."""
    found: dict[Hashable, GradedOutput] = {}
    ids = Names()
    for key, output in outputs:
        if first := found.get(key):
            left_out[REPEATED] += 1
            further = Counter(output.grades) - Counter(first.grades)
            found[key] = replace(first, grades=[*first.grades, *further.elements()])
        else:
            found[key] = replace(output, id=ids.of(output.id, key))
    return iter(found.values())
