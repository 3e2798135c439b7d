"""The test runs that DeepEval saves as JSON."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blindcal.files.table import as_text
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut, Tool
from blindcal.formats.results.peeking import first_keys
from blindcal.formats.results.showing import shown
from blindcal.formats.results.streaming import Cursor, json_file
from blindcal.formats.results.values import (
    APP_FAILED,
    Record,
    Rubrics,
    checked,
    decoded,
    digest_of,
    distinct,
    pass_or_fail,
    users_own,
)

LISTS = ("testCases", "conversationalTestCases")
WRAPPER = "testRunData"
LONGEST_SETTING = 40
SECTION = re.compile(r"\s*\n \n")


class MetricData(Record):
    name: str
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: str = ""
    error: str = ""
    evaluationModel: str = ""
    verboseLogs: str = ""

    @property
    def has_failed(self) -> bool:
        return bool(self.error) or self.score is None

    @property
    def rubric(self) -> str:
        """G-Eval's criteria or else its steps. The rest of the log holds the score."""
        if self.has_failed or not self.verboseLogs.startswith("Criteria:\n"):
            return ""  # after a failure, the log can be the previous case's
        criteria, _, rest = self.verboseLogs.partition("Evaluation Steps:\n")
        if (criteria := criteria.removeprefix("Criteria:\n").strip()) != "None":
            return criteria if rest else ""
        steps = decoded(SECTION.split(rest)[0], self.name)
        return "\n".join(map(as_text, steps)) if isinstance(steps, list) else as_text(steps)


class DeepEvalTurn(Record):
    role: str
    content: str = ""
    retrievalContext: list[Any] = []
    toolsCalled: list[dict[str, Any]] = []


class DeepEvalCase(Record):
    name: str
    order: int | None = None
    runDuration: float | None = None
    input: Any = None
    scenario: str = ""
    actualOutput: Any = None
    turns: list[DeepEvalTurn] = []
    expectedOutput: str = ""
    expectedOutcome: str = ""
    context: list[Any] = []
    retrievalContext: list[Any] = []
    toolsCalled: list[dict[str, Any]] = []
    metricsData: list[MetricData] = []
    metadata: dict[str, Any] = {}
    additionalMetadata: dict[str, Any] = {}

    @property
    def group(self) -> str:
        opening = [turn.content for turn in self.turns if turn.role == "user"][:1]
        return digest_of(self.input, self.scenario or opening)


class DeepEvalRun(Record):
    testCases: list[DeepEvalCase] = []
    conversationalTestCases: list[DeepEvalCase] = []
    hyperparameters: dict[str, Any] = {}

    @property
    def cases(self) -> list[DeepEvalCase]:
        return [*self.testCases, *self.conversationalTestCases]


class DeepEval(Tool):
    name = "DeepEval"
    suffixes = (".json",)

    def recognises(self, path: Path) -> bool:
        keys = first_keys(path)
        is_a_run = {*LISTS} <= keys or bool({f"{each}.metricsData" for each in LISTS} & keys)
        return is_a_run or f"{WRAPPER}.testCases" in keys

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        return distinct(_outputs(paths, left_out), left_out)


def _outputs(paths: Sequence[Path], left_out: LeftOut) -> Iterator[tuple[Hashable, GradedOutput]]:
    runs, rubrics = {path: _run(path) for path in paths}, Rubrics()
    for run in runs.values():
        for case, pairs in zip(run.cases, _with_rubrics(run), strict=True):
            for each, rubric in pairs:
                rubrics.note(each.name, rubric, case.group)
    for path, run in runs.items():
        settings = {name: as_text(value) for name, value in run.hyperparameters.items()}
        system = " ".join(f"{name}={_short(value)}" for name, value in sorted(settings.items()))
        for number, (case, pairs) in enumerate(zip(run.cases, _with_rubrics(run), strict=True)):
            if case.actualOutput is None and not case.turns:
                left_out[APP_FAILED] += 1
                continue
            grades = [
                _grade(each, rubrics.metric(each.name, rubric, case.group), rubric)
                for each, rubric in pairs
            ]
            output = GradedOutput(
                id=f"{path.stem}/{case.name}" if len(paths) > 1 else case.name,
                shown=_shown(case, left_out),
                grades=grades,
                system=system or (path.stem if len(paths) > 1 else ""),
                group=case.group,
                metadata=users_own(case.additionalMetadata | case.metadata, grades),
            )
            # A run is saved in two places. Only its copy has the very same durations.
            yield (number, case.runDuration or path, case.group, system), output


def _short(setting: str) -> str:
    """A setting can be a whole prompt."""
    return setting if len(setting) <= LONGEST_SETTING else digest_of(setting)


def _run(path: Path) -> DeepEvalRun:
    def fields(cursor: Cursor, is_wrapped: bool = False) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key in cursor.members():
            if key == WRAPPER and not is_wrapped:
                found |= fields(cursor, is_wrapped=True)
            elif key in LISTS:
                found[key] = [cursor.picked(DeepEvalCase.model_fields) for _ in cursor.elements()]
            elif key == "hyperparameters":
                found[key] = cursor.value()
        return found

    with json_file(path) as cursor:
        found, *_ = [fields(cursor) for _ in cursor.documents()]
    return checked(DeepEvalRun, found, path.name, TOOL.name)


def _with_rubrics(run: DeepEvalRun) -> Iterator[list[tuple[MetricData, str]]]:
    """For each case. A failed call takes the usual rubric of the metric with its name and place."""
    seen: dict[tuple[int, str], Counter[str]] = {}
    for case in run.cases:
        for place, each in enumerate(case.metricsData):
            if not each.has_failed:
                seen.setdefault((place, each.name), Counter())[each.rubric] += 1
    usual = {
        key: rubric for key, found in seen.items() for rubric, n in found.most_common(1) if n > 1
    }
    for case in run.cases:
        yield [
            (each, usual.get((place, each.name), "") if each.has_failed else each.rubric)
            for place, each in enumerate(case.metricsData)
        ]


def _grade(given: MetricData, metric: str, rubric: str) -> Grade:
    grader = given.evaluationModel
    grade = Grade(metric, "judge" if grader else "code", grader, question=rubric)
    if given.has_failed:
        return replace(grade, reason=given.error)
    # Some metrics once passed at a low score, so the verdict is never worked out from the score.
    label = None if given.success is None else pass_or_fail(given.success)
    return replace(
        grade, label=label, score=given.score, threshold=given.threshold, reason=given.reason
    )


def _shown(case: DeepEvalCase, left_out: LeftOut) -> dict[str, Any]:
    retrieved = [each for turn in case.turns for each in turn.retrievalContext]
    passages = dict.fromkeys(map(as_text, [*case.context, *case.retrievalContext, *retrieved]))
    turns = [each for turn in case.turns for each in _messages(turn)]
    return shown(
        left_out,
        input=case.input or case.scenario,
        context=[*passages, *(f"Tool call: {as_text(each)}" for each in case.toolsCalled)],
        reference=case.expectedOutput or case.expectedOutcome,
        output=turns or case.actualOutput,
    )


def _messages(turn: DeepEvalTurn) -> Iterator[dict[str, Any]]:
    """A turn's tool calls and their results come before what it says."""
    for call in turn.toolsCalled:
        function = {"name": call.get("name"), "arguments": call.get("inputParameters", "")}
        yield {"role": turn.role, "tool_calls": [function], "reasoning": call.get("reasoning")}
        if "output" in call:
            yield {"role": "tool", "name": call.get("name"), "content": as_text(call["output"])}
    yield {"role": turn.role, "content": turn.content}


TOOL = DeepEval()
