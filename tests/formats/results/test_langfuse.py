import pyarrow.parquet
import pytest

from blindcal.errors import InputError
from blindcal.formats.results.tools.langfuse import TOOL
from tests.support.results import SAMPLES, about, counts, own_counts, read, written

TRACES, SCORES = SAMPLES / "langfuse-traces.csv", SAMPLES / "langfuse-scores.csv"
TRACE = {"id": "t", "input": '{"q": "Q"}', "output": "A"}
OBSERVATION = {
    "id": "o",
    "traceId": "t",
    "input": '[{"role": "user", "content": "Inner"}]',
    "output": {"role": "assistant", "content": "Step"},
    "providedModelName": "gpt",
    "promptName": "short",
    "promptVersion": 2,
    "level": "DEFAULT",
}


def score(**fields):
    return {"traceId": "t", "name": "good", "source": "EVAL", "dataType": "NUMERIC"} | fields


def joined(folder, scores, *rows):
    traced = written(folder, "1-lf-traces-export-p.jsonl", *rows or [TRACE])
    return read(TOOL, written(folder, "scores.json", scores), traced)


def test_scores_are_joined_to_traces_whose_own_score_columns_are_not_used():
    outputs, left_out = read(TOOL, TRACES, SCORES)
    assert read(TOOL, SCORES, TRACES) == (outputs, {"results_app_failed": 1}) == (outputs, left_out)
    assert counts(outputs, lambda grade: str(grade.label == "yes")) == own_counts(SCORES)
    output = about(outputs, "Canada")
    assert [(each.grader, each.by, each.label) for each in output.grades] == [
        ("judge", "", "yes"),
        ("person", "reviewer", "no"),
    ]
    assert output.shown == {
        "input": "What is the capital of Canada?",
        "output": "Toronto, I think.",
    }
    assert (output.system, output.metadata) == ("v1", {"topic": "cities"})
    assert about(outputs, "Kenya").grades == []


@pytest.mark.parametrize(
    ("path", "cause"), [(TRACES, "scores are missing"), (SCORES, "has only Langfuse's scores")]
)
def test_one_table_alone_is_refused(path, cause):
    with pytest.raises(InputError, match=cause):
        read(TOOL, path)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"value": 0, "source": "API"}, [("unknown", None, 0)]),
        ({"value": 0, "dataType": "BOOLEAN"}, [("judge", "no", None)]),
        ({"value": 0, "stringValue": "2", "dataType": "CATEGORICAL"}, [("judge", "2", None)]),
        ({"value": 0, "stringValue": "Hm", "dataType": "TEXT"}, []),
        ({"value": 0, "stringValue": "Hm", "dataType": "CORRECTION"}, []),
    ],
)
def test_each_kind_of_score(tmp_path, fields, expected):
    [output], left_out = joined(tmp_path, [score(**fields)])
    assert [(each.grader, each.label, each.score) for each in output.grades] == expected
    assert left_out == ({} if expected else {"results_not_a_verdict": 1})


def test_a_number_is_read_as_a_spreadsheet_saves_it_and_a_word_is_refused(tmp_path):
    assert joined(tmp_path, [score(value="0,5")])[0][0].grades[0].score == 0.5
    with pytest.raises(InputError, match="In the score s, “#DIV/0!” is not a number"):
        joined(tmp_path, [score(id="s", value="#DIV/0!")])


def test_further_rows_are_repeats_unless_they_have_one_id(tmp_path):
    [output], _ = joined(tmp_path, [score(id=each, value=1) for each in "aab"])
    assert len(output.grades) == 2


def test_an_observations_score_is_never_put_on_its_trace(tmp_path):
    scores = [score(observationId="o", value=1)]
    [output], left_out = joined(tmp_path, scores)
    assert (output.grades, left_out) == ([], {"langfuse_unmatched": 1})
    [output], _ = joined(tmp_path, scores, OBSERVATION, OBSERVATION | {"id": "ungraded"})
    assert (output.shown, output.system) == ({"input": "Inner", "output": "Step"}, "gpt, short 2")
    assert joined(tmp_path, scores, OBSERVATION | {"level": "ERROR"})[0] == []


def test_a_traces_score_goes_to_its_first_observation_where_there_is_no_trace(tmp_path):
    rows = [OBSERVATION | {"id": own, "parentObservationId": up} for own, up in [("a", None), "ba"]]
    assert [each.id for each in joined(tmp_path, [score(value=1)], *rows)[0]] == ["a"]


def test_a_storage_export_in_parquet(tmp_path):
    row = {"trace_id": "trace-1", "name": "n", "source": "EVAL", "data_type": "NUMERIC", "value": 3}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "scores.parquet")
    assert read(TOOL, tmp_path / "scores.parquet", TRACES)[0][0].grades[0].score == 3


def test_a_downloaded_trace(tmp_path):
    scores = [score(id="a", value=1), score(id="b", value=2, observationId="o")]
    whole = {"trace": TRACE | {"scores": scores}, "observations": [OBSERVATION]}
    outputs, _ = read(TOOL, written(tmp_path, "trace.json", whole))
    assert [(each.shown["output"], each.grades[0].score) for each in outputs] == [
        ("A", 1),
        ("Step", 2),
    ]


def test_the_trace_of_a_judges_own_call_is_left_out(tmp_path):
    own = TRACE | {"output": "Mock judge", "environment": "langfuse-llm-as-a-judge"}
    assert joined(tmp_path, [score(value=1)], own) == ([], {"results_judges_own": 1})
