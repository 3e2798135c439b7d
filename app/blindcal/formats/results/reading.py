"""Reads a tool's files once, and says what they hold. Outputs wait on disk, not in memory."""

import math
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Literal

from blindcal.errors import InputError
from blindcal.files.limits import ITEM_LENGTH, ROWS
from blindcal.files.table import as_text
from blindcal.formats.results import tools
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut, Tool
from blindcal.formats.results.metrics import Metric
from blindcal.messages import message, plural, sentences
from blindcal.text import one_line

MAX_METRICS, MAX_NAME_LENGTH = 500, 200

UnknownGraders = Literal["judge", "people"]

NO_FILE = message("results_file_missing", "Cannot find {path}.")
NOT_RECOGNISED = message(
    "results_not_recognised",
    "{name} is not a result file of {tools:commas}, or it is damaged. For a table of your own, "
    "use `blindcal audit` or the wizard.",
)
MIXED = message(
    "results_of_two_tools",
    "{name} is not from {tool}, as {first} is. Give the files of one tool at a time.",
)
EMPTY = message("results_empty", "No output was found in {names:commas}.")
LEFT_OUT = message("results_left_out", "Left out: {what}")
REPEATED = message(
    "results_id_repeated", "The output {id} is in these files twice. Give each file only once."
)
TOO_MANY_METRICS = message(
    "results_too_many_metrics", "These files have over {limit} metrics, which is the limit."
)
TOO_LONG = plural(
    "left_out_too_long",
    "{count:,} output is longer than the limit for one item.",
    "{count:,} outputs are longer than the limit for one item.",
)


@cache
def known_tools() -> list[Tool]:
    modules = iter_modules(tools.__path__, f"{tools.__name__}.")
    return [import_module(module.name).TOOL for module in modules]


def result_suffixes() -> list[str]:
    return list(dict.fromkeys(suffix for tool in known_tools() for suffix in tool.suffixes))


def tool_of(path: Path) -> Tool | None:
    able = (tool for tool in known_tools() if path.suffix.lower() in tool.suffixes)
    return next((tool for tool in able if tool.recognises(path)), None)


class Results:
    def __init__(
        self, paths: Sequence[Path], scratch: Path, unknown: UnknownGraders | None = None
    ) -> None:
        """`unknown` says who gave the grades of which the tool does not record that."""
        self.paths = list(dict.fromkeys(paths))
        self.tool = _one_tool_of(self.paths)
        self.left_out: LeftOut = Counter()
        self.metrics: dict[str, Metric] = {}
        self.systems: dict[str, None] = {}
        self.unattributed = 0
        """How many grades the tool does not put down to a judge or to a person."""
        self.count = 0
        self._unknown = unknown
        self._spool = scratch / "outputs"
        with self._spool.open("wb") as spool:
            for output in self._read():
                pickle.dump(output, spool)
        if not self.count:
            reasons = (LEFT_OUT(what=why(count=count)) for why, count in self.left_out.items())
            raise InputError(sentences(EMPTY(names=[each.name for each in self.paths]), *reasons))

    def outputs(self) -> Iterator[GradedOutput]:
        with self._spool.open("rb") as spool, suppress(EOFError):
            while True:
                yield pickle.load(spool)

    def _read(self) -> Iterator[GradedOutput]:
        ids = set()
        for output in self.tool.read(self.paths, self.left_out):
            if output.id in ids:
                raise InputError(REPEATED(id=output.id))
            ids.add(output.id)
            ROWS.check(self.paths[0].name, len(ids))
            if sum(len(as_text(each)) for each in output.shown.values()) > ITEM_LENGTH.most:
                self.left_out[TOO_LONG] += 1
                continue
            grades = list(filter(None, map(self._tidied, output.grades)))
            self._count(grades)
            self.systems |= dict.fromkeys(filter(None, [output.system]))
            self.count += 1
            yield replace(output, grades=grades)

    def _tidied(self, grade: Grade) -> Grade | None:
        if grade.grader == "unknown":
            self.unattributed += 1
            if not self._unknown:
                return None
            grade = replace(grade, grader="judge" if self._unknown == "judge" else "person")
        return replace(
            grade,
            metric=_as_a_name(grade.metric) or "score",
            by=_as_a_name(grade.by),
            label=without_variables(grade.label or "").strip() or None,
            score=grade.score if grade.score is not None and math.isfinite(grade.score) else None,
        )

    def _count(self, grades: list[Grade]) -> None:
        by_metric = defaultdict(list)
        for grade in grades:
            by_metric[grade.metric].append(grade)
        for name, own in by_metric.items():
            new = Metric(name, self.tool.label_sets, self.tool.questions.get(name))
            self.metrics.setdefault(name, new).add(own)
        if len(self.metrics) > MAX_METRICS:
            raise InputError(TOO_MANY_METRICS(limit=MAX_METRICS))


def without_variables(text: str) -> str:
    """In a config, `${NAME}` would be replaced by the server's variable of that name."""
    return text.replace("${", "$ {")


def _one_tool_of(paths: Sequence[Path]) -> Tool:
    for path in paths:
        if not path.is_file():
            raise InputError(NO_FILE(path=str(path)))
    found = {path: tool_of(path) for path in paths}
    first, tool = next(((path, tool) for path, tool in found.items() if tool), (paths[0], None))
    if tool is None:
        names = [each.name for each in known_tools()]
        raise InputError(NOT_RECOGNISED(name=first.name, tools=names))
    for path, other in found.items():
        if other is not tool:
            raise InputError(MIXED(name=path.name, tool=tool.name, first=first.name))
    return tool


def _as_a_name(text: str) -> str:
    return without_variables(one_line(text))[:MAX_NAME_LENGTH].strip()
