import csv
import json

import pytest

from blindcal.errors import InputError
from blindcal.formats.results.tools.mlflow import TOOL
from tests.support.results import FILES, SAMPLES, about, counts, own_counts, read, written

TRACES, ONE, TABLE = SAMPLES / "mlflow.jsonl", FILES / "mlflow-trace.json", FILES / "mlflow.csv"


def feedback(value, source="LLM_JUDGE", name="good", **more):
    given = {"assessment_name": name, "feedback": {"value": value}}
    return given | {"source": {"source_type": source, "source_id": "x"}} | more


def trace(*assessments, request="Q", response="A", **info):
    attributes = {"mlflow.spanInputs": request, "mlflow.spanOutputs": response}
    spans = [{"attributes": {key: json.dumps(value) for key, value in attributes.items()}}]
    return {"info": {"trace_id": "t", "assessments": assessments} | info, "data": {"spans": spans}}


def read_traces(folder, *traces):
    return read(TOOL, written(folder, "traces.json", *traces))


@pytest.mark.parametrize("path", [TRACES, TABLE], ids=lambda path: path.name)
def test_verdicts_are_counted_as_mlflow_counts_them(path):
    outputs, left_out = read(TOOL, path)
    booleans = {"yes": "True", "no": "False"}
    found = counts(outputs, lambda g: booleans[g.label] if g.grader == "code" else str(g.label))
    assert (found, left_out) == (own_counts(TRACES), {"results_app_failed": 1})


def test_an_overridden_verdict_is_kept():
    [output], _ = read(TOOL, ONE)
    assert output == about(read(TOOL, TRACES)[0], "Canada")
    assert [(each.grader, each.by, each.label) for each in output.grades] == [
        ("code", "", "no"),
        ("judge", "mock-judge", "yes"),
        ("person", "reviewer", "no"),
    ]
    assert output.shown == {
        "input": "What is the capital of Canada?",
        "context": ["The atlas's entry on this reads: Ottawa."],
        "reference": "Ottawa",
        "output": "Toronto, I think.",
    }
    assert (output.system, output.metadata["topic"]) == ("mock-app", "cities")


def test_an_array_and_a_table_of_python_literals_read_the_same(tmp_path):
    array = written(tmp_path, "a.json", list(map(json.loads, TRACES.read_text().splitlines())))
    with TABLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [k for k in rows[0] if k != "trace"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    assert read(TOOL, array) == read(TOOL, TRACES) == read(TOOL, tmp_path / "a.csv")


def test_a_trace_that_is_given_twice_is_one_output():
    outputs, left_out = read(TOOL, TRACES, ONE)
    assert (len(about(outputs, "Canada").grades), left_out["results_repeated"]) == (3, 1)


@pytest.mark.parametrize(
    ("assessments", "expected"),
    [
        ([feedback(4, "AI_JUDGE"), feedback(4)], [("judge", None, 4)] * 2),
        ([feedback(1, assessment_id="a"), feedback(2, overrides="a")], [("judge", None, 2)]),
        (
            [
                feedback("yes", assessment_id="a", valid=False),
                feedback("no", "CODE", overrides="a"),
            ],
            [("judge", "yes", None), ("unknown", "no", None)],
        ),
        (
            [feedback(0) | {"feedback": {"value": 0, "error": {"error_code": "X"}}}],
            [("judge", None, None)],
        ),
        ([feedback(1, span_id="a")], [("judge", None, 1)]),
        ([feedback(1, span_id="a"), feedback(1, span_id="b")], []),
        ([feedback("yes", metadata={"chunk_index": "0"})], []),
    ],
)
def test_each_kind_of_assessment(tmp_path, assessments, expected):
    [output], _ = read_traces(tmp_path, trace(*assessments))
    assert [(each.grader, each.label, each.score) for each in output.grades] == expected


def test_two_guidelines_of_one_name_stay_apart(tmp_path):
    both = [feedback("yes", metadata={"guideline": each}) for each in ("Polite", "True")]
    outputs, _ = read_traces(tmp_path, *(trace(*both, request=n, trace_id=n) for n in "ab"))
    assert [[g.metric for g in each.grades] for each in outputs] == [["good", "good (2)"]] * 2


def test_an_expected_verdict_is_not_shown_as_a_reference(tmp_path):
    stored = {"serialized_value": {"value": '["One", "Two"]'}}
    expectations = {"good": {"value": "no"}, "human_label": {"value": "bad"}, "facts": stored}
    listed = [{"assessment_name": k, "expectation": v} for k, v in expectations.items()]
    [output], _ = read_traces(tmp_path, trace(feedback("yes"), *listed))
    assert output.shown["reference"] == "One\nTwo"


def test_a_chat_call_is_shown_whole_and_not_from_its_preview(tmp_path):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Q"}]
    reply = {"choices": [{"message": {"role": "assistant", "content": "A"}}], "usage": {}}
    given = trace(request={"model": "m", "messages": messages}, response=reply, request_preview="…")
    assert read_traces(tmp_path, given)[0][0].shown == {"input": messages, "output": "A"}


def test_traces_of_judges_and_of_failures_are_left_out(tmp_path):
    own = trace(response="Mock judge", tags={"mlflow.trace.sourceScorer": "good"})
    found = read_traces(tmp_path, own, trace(state="ERROR"), trace(response=None))
    assert found == ([], {"results_judges_own": 1, "results_app_failed": 2})


def test_an_unknown_version_and_a_trace_without_spans_are_refused(tmp_path):
    with pytest.raises(InputError, match="version 9 of MLflow's format"):
        read_traces(tmp_path, trace(trace_metadata={"mlflow.trace_schema.version": "9"}))
    with pytest.raises(InputError, match="include_spans=True"):
        read_traces(tmp_path, trace() | {"data": {"spans": []}})
