"""Langfuse's table exports (scores, with traces or observations), and single downloaded traces."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blindcal.errors import InputError, reason_of
from blindcal.files.reading import JSON, read_table
from blindcal.files.table import as_number, as_text
from blindcal.formats.results.base import Grade, GradedOutput, Grader, LeftOut, Tool
from blindcal.formats.results.peeking import first_columns, first_keys
from blindcal.formats.results.showing import shown, unwrapped
from blindcal.formats.results.streaming import json_file
from blindcal.formats.results.values import (
    APP_FAILED,
    JUDGES_OWN,
    NOT_A_VERDICT,
    Record,
    checked,
    decoded,
    digest_of,
    distinct,
    users_own,
    with_value,
)
from blindcal.messages import message, plural

GRADERS: dict[str, Grader] = {"EVAL": "judge", "ANNOTATION": "person"}
TRACE_COLUMNS = {
    *("session_id", "user_id", "release", "version", "tags", "bookmarked", "public"),
    *("environment", "project_id", "comments"),
}
OBSERVATION_COLUMNS = {
    *("provided_model_name", "prompt_name", "prompt_version", "level", "status_message"),
    "parent_observation_id",
}
UNMATCHED = plural(
    "langfuse_unmatched",
    "{count:,} score is for a trace, observation or session that is not in these files.",
    "{count:,} scores are for traces, observations or sessions that are not in these files.",
)
NOT_A_NUMBER = message("langfuse_not_a_number", "In the score {id}, {problem}.")
NO_SCORES = message(
    "langfuse_no_scores",
    "Langfuse's scores are missing. Export its Scores table too, and give both files. The score "
    "columns in {name} are not used, because they mix judges' scores with people's.",
)
NO_TRACES = message(
    "langfuse_no_traces",
    "{name} has only Langfuse's scores. Export its Traces or Observations table too, and give "
    "both files.",
)


class LangfuseScore(Record):
    id: str = ""
    trace_id: str = ""
    observation_id: str = ""
    name: str
    source: str
    data_type: str = "NUMERIC"
    value: Any = None
    string_value: str = ""
    comment: str = ""
    author_user_name: str = ""
    author_user_id: str = ""


class Traced(Record):
    """A trace or, where it has a `trace_id` of another, an observation."""

    id: str
    trace_id: str = ""
    parent_observation_id: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    level: str = ""
    environment: str = ""
    release: str = ""
    version: str = ""
    model: str = ""
    provided_model_name: str = ""
    prompt_name: str = ""
    prompt_version: str = ""

    @property
    def system(self) -> str:
        prompt = f"{self.prompt_name} {self.prompt_version}".strip()
        parts = (self.provided_model_name or self.model, prompt, self.release, self.version)
        return ", ".join(filter(None, parts))


class Langfuse(Tool):
    name = "Langfuse"
    suffixes = (".csv", ".json", ".jsonl", ".parquet")

    def recognises(self, path: Path) -> bool:
        if path.suffix.lower() in JSON and {"trace.id", "observations"} <= first_keys(path):
            return True
        columns = set(map(_snake_case, first_columns(path)))
        if _are_scores(columns):
            return True
        own = OBSERVATION_COLUMNS if "trace_id" in columns else TRACE_COLUMNS
        is_its_own = len(columns & own) >= 4 or re.search(r"-lf-\w+-export-", path.name)
        return {"id", "input", "output"} <= columns and bool(is_its_own)

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        return distinct(_outputs(paths, left_out), left_out)


def _outputs(paths: Sequence[Path], left_out: LeftOut) -> Iterator[tuple[Hashable, GradedOutput]]:
    scores: dict[Hashable, LangfuseScore] = {}
    traced: dict[tuple[str, str], Traced] = {}
    roots = defaultdict(set)
    for path in paths:
        for row in _rows(path):
            given = {key: cell for key, cell in row.items() if cell != ""}
            if _are_scores(row):
                score = checked(LangfuseScore, given, path.name, TOOL.name)
                scores[score.id or len(scores)] = score
                continue
            each = checked(Traced, given, path.name, TOOL.name)
            key = (each.trace_id, each.id) if each.trace_id else (each.id, "")
            traced[key] = each
            if "parent_observation_id" in row and not each.parent_observation_id:
                roots[each.trace_id].add(key)
    if not scores or not traced:
        raise InputError((NO_TRACES if scores else NO_SCORES)(name=paths[0].name))
    grades = defaultdict(list)
    for score in scores.values():
        key = (score.trace_id, score.observation_id)
        if key not in traced and not score.observation_id and len(roots[score.trace_id]) == 1:
            [key] = roots[score.trace_id]  # since version 4, a trace is its first observation
        if key not in traced:
            left_out[UNMATCHED] += 1
        elif grade := _grade(score):
            grades[key].append(grade)
        else:
            left_out[NOT_A_VERDICT] += 1
    for key, each in traced.items():
        if each.trace_id and key not in grades:
            continue  # a step that nobody graded is no output
        if each.environment.startswith("langfuse-llm-as-a-judge"):
            left_out[JUDGES_OWN] += 1
        elif each.level == "ERROR" or each.output in (None, "null"):
            left_out[APP_FAILED] += 1
        else:
            yield key, _output(each, grades[key], left_out)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    for record in _records(path):
        rows = [record]
        if isinstance(trace := record.get("trace"), dict):
            lists = (trace.get("scores"), record.get("scores"), record.get("observations"))
            within = (each for found in lists if isinstance(found, list) for each in found)
            in_trace = {"traceId": trace.get("id")}
            rows = [trace, *(in_trace | each for each in within if isinstance(each, dict))]
        for row in rows:
            # A score's own column may have any name, so an earlier column wins.
            yield {_snake_case(key): cell for key, cell in reversed(row.items())}


def _records(path: Path) -> Iterator[dict[str, Any]]:
    if path.suffix.lower() not in JSON:
        yield from (row.cells for row in read_table(path).rows)
        return
    with json_file(path) as cursor:
        yield from ({key: cursor.value() for key in cursor.members()} for _ in cursor.records())


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _are_scores(columns: Collection[str]) -> bool:
    has_value = "data_type" in columns or "string_value" in columns
    return has_value and all(name in columns for name in ("trace_id", "name", "source"))


def _grade(score: LangfuseScore) -> Grade | None:
    grader = GRADERS.get(score.source, "unknown")
    by = "" if grader == "judge" else score.author_user_name or score.author_user_id
    grade = Grade(score.name, grader, by, reason=score.comment)
    if score.data_type == "CATEGORICAL":
        return replace(grade, label=score.string_value or None)
    if score.data_type not in ("NUMERIC", "BOOLEAN"):
        return None
    if isinstance(score.value, bool):
        return with_value(grade, score.value)
    try:
        number = as_number(as_text(score.value))
    except ValueError as error:
        raise InputError(
            NOT_A_NUMBER(id=score.id or score.name, problem=reason_of(error))
        ) from None
    is_boolean = score.data_type == "BOOLEAN" and number in (0, 1)
    return with_value(grade, number == 1 if is_boolean else number)


def _output(traced: Traced, grades: list[Grade], left_out: LeftOut) -> GradedOutput:
    request, response, metadata = (
        # Exports can hold JSON in a string in a string.
        decoded(decoded(each, traced.id), traced.id)
        for each in (traced.input, traced.output, traced.metadata)
    )
    return GradedOutput(
        id=traced.id,
        shown=shown(left_out, input=unwrapped(request), output=unwrapped(response)),
        grades=grades,
        system=traced.system,
        group=digest_of(as_text(request) or traced.id),
        metadata=users_own(metadata, grades) if isinstance(metadata, dict) else {},
    )


TOOL = Langfuse()
