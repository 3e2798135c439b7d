"""MLflow's traces: as `Trace.to_json()` writes them, or as the table of `search_traces()`."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from blindcal.errors import InputError
from blindcal.files.reading import read_table
from blindcal.files.table import as_text
from blindcal.formats.results.base import Grade, GradedOutput, Grader, LeftOut, Tool
from blindcal.formats.results.peeking import first_columns, first_keys
from blindcal.formats.results.showing import shown, unwrapped
from blindcal.formats.results.streaming import json_records
from blindcal.formats.results.values import (
    APP_FAILED,
    JUDGES_OWN,
    UNKNOWN_VERSION,
    Record,
    Rubrics,
    checked,
    decoded,
    digest_of,
    distinct,
    graded,
    is_about_a_grade,
    users_own,
)
from blindcal.items.literals import as_list
from blindcal.messages import message, plural

VERSIONS = ("3", "4")
COLUMNS = {"trace_id", "request", "response", "assessments"}
GRADERS: dict[str, Grader] = {
    "LLM_JUDGE": "judge",
    "AI_JUDGE": "judge",
    "HUMAN": "person",
    "CODE": "code",
}
SYSTEM_KEYS = ("mlflow.modelId", "model", "model_name", "app_version", "version", "variant")
INPUTS, OUTPUTS = "mlflow.spanInputs", "mlflow.spanOutputs"
OF_A_PART = plural(
    "mlflow_of_a_part",
    "{count:,} assessment is of one passage or step, and not of the output.",
    "{count:,} assessments are of one passage or step, and not of the output.",
)
NO_SPANS = message(
    "mlflow_no_spans",
    "{name} has a trace without its spans, which hold the input and the output. Export it again "
    "with include_spans=True.",
)


class AssessmentSource(Record):
    source_type: str = ""
    source_id: str = ""


class TraceAssessment(Record):
    assessment_id: str = ""
    assessment_name: str
    source: AssessmentSource = AssessmentSource()
    feedback: dict[str, Any] | None = None
    expectation: dict[str, Any] | None = None
    rationale: str = ""
    metadata: dict[str, Any] = {}
    span_id: str = ""
    overrides: str = ""
    valid: bool = True

    @property
    def grader(self) -> Grader:
        grader = GRADERS.get(self.source.source_type, "unknown")
        # An override that names no source is stored as code's.
        return "unknown" if self.overrides and grader == "code" else grader

    @property
    def rubric(self) -> str:
        return as_text(self.metadata.get("guideline"))


class TraceInfo(Record):
    trace_id: str = Field(validation_alias=AliasChoices("trace_id", "request_id"))
    state: str = ""
    assessments: list[TraceAssessment] = []
    tags: dict[str, Any] = {}
    trace_metadata: dict[str, Any] = Field(
        {}, validation_alias=AliasChoices("trace_metadata", "request_metadata")
    )


class TraceSpan(Record):
    parent_span_id: str = ""
    attributes: dict[str, Any] = {}


class TraceData(Record):
    spans: list[TraceSpan] = []


class Trace(Record):
    info: TraceInfo
    data: TraceData = TraceData()


class MLflow(Tool):
    name = "MLflow"
    suffixes = (".json", ".jsonl", ".csv")

    def recognises(self, path: Path) -> bool:
        if path.suffix.lower() == ".csv":
            return first_columns(path) >= COLUMNS
        keys = first_keys(path)
        has_id = keys & {"info.trace_id", "info.request_id"}
        return bool(has_id and keys & {"data.spans", "info.trace_location"}) or keys >= COLUMNS

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        return distinct(_outputs(paths, left_out), left_out)


def _outputs(paths: Sequence[Path], left_out: LeftOut) -> Iterator[tuple[Hashable, GradedOutput]]:
    traces, rubrics = [], Rubrics()
    for info, given in (_trace(each, path.name) for path in paths for each in _records(path)):
        if "mlflow.trace.sourceScorer" in info.tags | info.trace_metadata:
            left_out[JUDGES_OWN] += 1
        elif info.state.removeprefix("TraceState.") == "ERROR" or given["output"] in (None, ""):
            left_out[APP_FAILED] += 1
        else:
            traces.append((info, given, group := digest_of(given["input"])))
            for each in (each for each in info.assessments if each.rubric):
                rubrics.note(each.assessment_name, each.rubric, group)
    for info, given, group in traces:
        grades = list(_grades(info, group, rubrics, left_out))
        fields = info.trace_metadata | info.tags
        own = {key: value for key, value in fields.items() if not key.startswith("mlflow.")}
        output = GradedOutput(
            id=info.trace_id,
            shown=shown(left_out, reference=_references(info), **given),
            grades=grades,
            system=", ".join(as_text(fields[key]) for key in SYSTEM_KEYS if fields.get(key)),
            group=group,
            metadata=users_own(own, grades),
        )
        yield info.trace_id, output


def _records(path: Path) -> Iterator[Any]:
    if path.suffix.lower() == ".csv":
        return (row.cells for row in read_table(path).rows)
    return json_records(path)


def _trace(record: Any, name: str) -> tuple[TraceInfo, dict[str, Any]]:
    """With its input, context and output. The previews in `info` are cut, so they are not used."""
    is_a_row = isinstance(record, dict) and "info" not in record
    if is_a_row and isinstance(whole := decoded(record.get("trace"), name), dict):
        record, is_a_row = whole, False
    if is_a_row:
        row = {key: decoded(cell, name) for key, cell in record.items() if cell != ""}
        record = {"info": row, "data": row}
    trace = checked(Trace, record, name, TOOL.name)
    version = as_text(trace.info.trace_metadata.get("mlflow.trace_schema.version", VERSIONS[0]))
    if version not in VERSIONS:
        known = VERSIONS[0]
        raise InputError(UNKNOWN_VERSION(name=name, tool=TOOL.name, version=version, known=known))
    spans = [span.attributes for span in trace.data.spans]
    if roots := [span.attributes for span in trace.data.spans if not span.parent_span_id]:
        request, response = (decoded(roots[0].get(key), name) for key in (INPUTS, OUTPUTS))
        response = None if roots[0].get(OUTPUTS) == "null" else response
    elif is_a_row:
        request, response = row.get("request"), row.get("response")
    elif trace.info.state == "IN_PROGRESS":
        request = response = None
    else:
        raise InputError(NO_SPANS(name=name))
    retrievers = (s for s in spans if decoded(s.get("mlflow.spanType"), name) == "RETRIEVER")
    context = [text for each in retrievers for text in _passages(decoded(each.get(OUTPUTS), name))]
    parts = {"input": unwrapped(request), "context": context, "output": unwrapped(response)}
    return trace.info, parts


def _passages(documents: Any) -> Iterator[Any]:
    for each in documents if isinstance(documents, list) else ():
        yield each.get("page_content") or each.get("content") if isinstance(each, dict) else each


def _references(info: TraceInfo) -> list[Any]:
    """Not an expectation that is a boolean or is named like a grade: that is a verdict."""
    metrics = {each.assessment_name for each in info.assessments if each.feedback is not None}
    found: list[Any] = []
    for each in info.assessments:
        if each.expectation and each.valid and each.assessment_name not in metrics:
            value = each.expectation.get("value")
            if isinstance(stored := each.expectation.get("serialized_value"), dict):
                value = decoded(stored.get("value"), info.trace_id)
            if not isinstance(value, bool) and not is_about_a_grade(each.assessment_name):
                found += as_list(value)
    return found


def _grades(info: TraceInfo, group: str, rubrics: Rubrics, left_out: LeftOut) -> Iterator[Grade]:
    feedback = [each for each in info.assessments if each.feedback is not None]
    # What a person overrode is `valid: false`, and is kept: it is where people disagreed.
    replaced = {(each.overrides, each.grader) for each in feedback if each.overrides}
    spans: dict[str, set[str]] = defaultdict(set)
    for each in feedback:
        spans[each.assessment_name] |= {each.span_id} - {""}
    rubric_of = {each.assessment_id: each.rubric for each in feedback}
    for each in feedback:
        name, given = each.assessment_name, each.feedback or {}
        if "chunk_index" in each.metadata or (each.span_id and len(spans[name]) > 1):
            left_out[OF_A_PART] += 1
        elif (each.assessment_id, each.grader) not in replaced:
            rubric = each.rubric or rubric_of.get(each.overrides) or ""
            metric = rubrics.metric(name, rubric, group) if rubric else name
            by = "" if each.grader == "code" else each.source.source_id
            error = given.get("error")
            reason = as_text(error.get("error_message")) if isinstance(error, dict) else ""
            grade = Grade(metric, each.grader, by, reason=reason or each.rationale, question=rubric)
            yield from graded(grade, None if error else given.get("value"), left_out)


TOOL = MLflow()
