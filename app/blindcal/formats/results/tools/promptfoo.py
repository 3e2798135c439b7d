"""The JSON that `promptfoo eval -o` and `promptfoo export eval` write."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from blindcal.errors import InputError
from blindcal.files.table import as_text
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut, Tool
from blindcal.formats.results.peeking import first_keys
from blindcal.formats.results.showing import is_chat, shown
from blindcal.formats.results.streaming import json_file
from blindcal.formats.results.values import (
    APP_FAILED,
    UNKNOWN_VERSION,
    Record,
    Rubrics,
    checked,
    decoded,
    digest_of,
    distinct,
    pass_or_fail,
    users_own,
)
from blindcal.messages import message

VERSIONS = (2, 3)
ERROR = 2
"""A `failureReason`. The field `error` is also set for an assertion that merely failed."""
JUDGES = re.compile(
    r"(llm|agent|search)-rubric|factuality|g-eval|(answer|conversation)-relevance|select-best"
    r"|model-graded-.*|context-.*|trajectory:goal-success|promptfoo:redteam:.*"
)
WITH_A_REFERENCE = ("factuality", "model-graded-factuality", "context-recall")
JUDGE_FAILED = re.compile(
    r"API (call |response )?error\b|Rate limit|Request (timed out|failed)"
    r"|Factuality checker output did not|No output$|Could not extract JSON|Error parsing output"
    r"|\S+ produced (a )?malformed response|Model grader produced a malformed response"
    r"|Invalid (category|JSON response|response format)|Could not perform remote grading"
)
"""How promptfoo words a failed call. Older versions, and some types, set no `graderError`."""
ALWAYS_WORDED = {
    "model-graded-closedqa": "The submission (meets|does not meet) the criterion",
    "answer-relevance": r"Relevance -?\d",
    "context-relevance": r"(Context r|R)elevance \d",
    "context-recall": r"Recall \d",
    "context-faithfulness": r"Faithfulness \d",
}
"""How the reason for a verdict starts. Any other reason is the text of an error."""
MANUAL = "Manual result (overrides"
WHOLE_TEST = "Manual rating"
NAME_LENGTH = 60
STRIPPED = message(
    "promptfoo_stripped",
    "{name} was written without its outputs. Unset the PROMPTFOO_STRIP_ variables, and export it "
    "again.",
)


class Assertion(Record):
    type: str = ""
    value: Any = None
    metric: str = ""
    threshold: float | None = None
    provider: Any = None
    inner: list["Assertion"] = Field([], alias="assert")

    @property
    def kind(self) -> str:
        return self.type.removeprefix("not-")

    @property
    def is_judge(self) -> bool:
        return bool(JUDGES.fullmatch(self.kind))

    @property
    def name(self) -> str:
        return self.metric or self.type

    @property
    def rubric(self) -> str:
        """Before its variables are filled in."""
        return f"{self.type}: {'' if self.kind in WITH_A_REFERENCE else as_text(self.value)}"


class GradingDetails(Record):
    graderError: bool = False
    renderedAssertionValue: Any = None


class GradingResult(Record):
    passed: bool | None = Field(None, alias="pass")
    score: float | None = None
    reason: str = ""
    comment: str = ""
    assertion: Assertion = Assertion()
    metadata: GradingDetails = GradingDetails()
    tokensUsed: dict[str, Any] = {}
    componentResults: list["GradingResult"] = []

    @property
    def value(self) -> str:
        return as_text(self.metadata.renderedAssertionValue or self.assertion.value)

    @property
    def has_used_tokens(self) -> bool:
        return bool(self.tokensUsed.get("total") or self.tokensUsed.get("cached"))

    def has_failed(self, judge_counts_tokens: bool) -> bool:
        kind = self.assertion.kind
        if self.metadata.graderError or self.passed is None:
            return True
        if self.score or not self.assertion.is_judge:
            return False
        if kind in ALWAYS_WORDED:
            return not re.match(ALWAYS_WORDED[kind], self.reason)
        # Nothing else marks the failure of a factuality check. A judge may start with "Error" too.
        is_suspect = "factuality" in kind or self.reason.startswith("Error")
        was_not_answered = is_suspect and judge_counts_tokens and not self.has_used_tokens
        return was_not_answered or bool(JUDGE_FAILED.match(self.reason))


class PromptfooCase(Record):
    options: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    assertions: list[Assertion] = Field([], alias="assert")


class PromptfooRow(Record):
    id: str = ""
    testIdx: int | None = None
    promptIdx: int = 0
    provider: dict[str, Any]
    prompt: dict[str, Any] = {}
    vars: dict[str, Any] = {}
    response: dict[str, Any] = {}
    testCase: PromptfooCase = PromptfooCase()
    gradingResult: GradingResult = GradingResult()
    failureReason: int = 0

    @property
    def group(self) -> str:
        return digest_of(self.vars or self.prompt.get("raw"))

    def judge_of(self, result: GradingResult) -> str:
        return _name_of(result.assertion.provider or self.testCase.options.get("provider"))

    @property
    def results(self) -> list[GradingResult]:
        """A set is followed by its members, and its own result only blends theirs."""
        found = self.gradingResult.componentResults or [self.gradingResult]
        found = [each for each in found if each.assertion.type not in ("", "assert-set", "human")]
        if found or self.failureReason != ERROR:
            return found
        # There is an output, so it was an assertion that raised.
        asked = [each for outer in self.testCase.assertions for each in outer.inner or [outer]]
        failure = GradingDetails(graderError=True)
        return [GradingResult.model_validate({"assertion": a, "metadata": failure}) for a in asked]


class Promptfoo(Tool):
    name = "promptfoo"
    suffixes = (".json", ".jsonl")

    def recognises(self, path: Path) -> bool:
        keys = first_keys(path)
        is_a_run = "results.version" in keys and keys & {"evalId", "results.results"}
        return bool(is_a_run) or {"promptIdx", "testIdx", "provider"} <= keys

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        return distinct(_outputs(paths, left_out), left_out)


def _outputs(paths: Sequence[Path], left_out: LeftOut) -> Iterator[tuple[Hashable, GradedOutput]]:
    rows, rubrics = [], Rubrics()
    for path in paths:
        in_order = sorted(_rows(path), key=lambda row: (row.testIdx or 0, row.promptIdx))
        for number, row in enumerate(in_order):
            if row.response.get("output") == "[output stripped]":
                raise InputError(STRIPPED(name=path.name))
            if row.response.get("output") is None or row.response.get("error"):
                left_out[APP_FAILED] += 1
                continue
            rows.append((path, number, row))
            for each in row.results:
                rubrics.note(each.assertion.name, each.assertion.rubric, row.group)
    prompts = list(dict.fromkeys(as_text(row.prompt.get("label")) for *_, row in rows))
    with_tokens = {row.judge_of(r) for *_, row in rows for r in row.results if r.has_used_tokens}
    for path, number, row in rows:
        grades = [_grade(row, result, rubrics, with_tokens) for result in row.results]
        grades += _rating(row, grades)
        cell = f"test-{number if row.testIdx is None else row.testIdx}/prompt-{row.promptIdx}"
        yield (
            row.id or (path, number),
            GradedOutput(
                id=f"{path.stem}/{cell}" if len(paths) > 1 else cell,
                shown=_shown(row, left_out),
                grades=grades,
                system=_system(row, prompts),
                group=row.group,
                metadata=users_own(row.testCase.metadata, grades),
            ),
        )


def _rows(path: Path) -> Iterator[PromptfooRow]:
    """JSON Lines has only the rows."""
    fields = PromptfooRow.model_fields
    with json_file(path) as cursor:
        for _ in cursor.records():
            line = {}
            for key in cursor.members():
                if key in fields:
                    line[key] = cursor.value()
                for inner in cursor.members() if key == "results" else ():
                    if inner == "version" and (version := cursor.value()) not in VERSIONS:
                        found = {"version": str(version), "known": VERSIONS[-1]}
                        raise InputError(UNKNOWN_VERSION(name=path.name, tool=TOOL.name, **found))
                    for _ in cursor.elements() if inner == "results" else ():
                        yield checked(PromptfooRow, cursor.picked(fields), path.name, TOOL.name)
            if "provider" in line:
                yield checked(PromptfooRow, line, path.name, TOOL.name)


def _system(row: PromptfooRow, prompts: list[str]) -> str:
    """A prompt that has no label of its own is labelled with its whole text."""
    provider, label = _name_of(row.provider), as_text(row.prompt.get("label"))
    if len(prompts) == 1:
        return provider
    is_a_name = 0 < len(label) <= NAME_LENGTH and "{" not in label
    return f"{provider} with {label if is_a_name else f'prompt {prompts.index(label) + 1}'}"


def _shown(row: PromptfooRow, left_out: LeftOut) -> dict[str, Any]:
    prompt = row.prompt.get("raw")
    if prompt in (None, "[prompt stripped]"):
        prompt = "\n".join(f"{name}: {as_text(value)}" for name, value in row.vars.items())
    messages, results = decoded(prompt, TOOL.name), row.results
    uses_context = any(each.assertion.kind.startswith("context-") for each in results)
    references = (each.value for each in results if each.assertion.kind in WITH_A_REFERENCE)
    return shown(
        left_out,
        input=messages if is_chat(messages) else prompt,
        context=row.vars.get("context") if uses_context else None,
        reference=list(dict.fromkeys(references)),
        output=row.response["output"],
    )


def _grade(
    row: PromptfooRow, result: GradingResult, rubrics: Rubrics, with_tokens: set[str]
) -> Grade:
    assertion = result.assertion
    has_rubric = assertion.value is not None and assertion.kind not in WITH_A_REFERENCE
    described = _short(assertion.rubric) if has_rubric and not assertion.metric else ""
    metric = rubrics.metric(assertion.name, assertion.rubric, row.group, described)
    question = result.value if has_rubric else ""
    if not assertion.is_judge:
        grade = Grade(metric, "code", question=question and f"{assertion.type}: {question}")
    else:
        if assertion.type != assertion.kind and question:
            question = f"The output passes if it does NOT meet this: {question}"
        grade = Grade(metric, "judge", row.judge_of(result), question=question)
    if result.has_failed(judge_counts_tokens=grade.by in with_tokens):
        return replace(grade, reason=result.reason)
    return replace(
        grade,
        label=pass_or_fail(bool(result.passed)),
        score=result.score,
        threshold=assertion.threshold if assertion.type == assertion.kind else None,
        reason=result.reason,
    )


def _rating(row: PromptfooRow, grades: list[Grade]) -> list[Grade]:
    """A person rates a whole test. That overrides a judge only where the test has just one."""
    judged = {each.metric for each in grades if each.grader == "judge"}
    metric, overall = judged.pop() if len(judged) == 1 else WHOLE_TEST, row.gradingResult
    for each in overall.componentResults:
        if each.assertion.type == "human" and each.passed is not None:
            label, comment = pass_or_fail(each.passed), each.comment or overall.comment
            return [Grade(metric, "person", label=label, score=each.score, reason=comment)]
    if overall.reason.startswith(MANUAL):  # only the score was changed
        return [Grade(metric, "person", score=overall.score, reason=overall.comment)]
    return []


def _name_of(provider: Any) -> str:
    """Never its config, which can hold a key."""
    if not isinstance(provider, dict):
        return provider if isinstance(provider, str) else ""
    named = (provider.get(key) for key in ("label", "id", "modelName", "text"))
    return _name_of(next(filter(None, named), None))


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= NAME_LENGTH else line[: NAME_LENGTH - 1] + "…"


TOOL = Promptfoo()
