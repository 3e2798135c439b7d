import json

import pytest

from blindcal.formats.results.tools.deepeval import TOOL
from tests.support.results import FILES, SAMPLES, about, counts, own_counts, read, written

RUN, DIALOGUES = SAMPLES / "deepeval.json", FILES / "deepeval-dialogues.json"


def measured(criteria, **fields):
    log = f"Criteria:\n{criteria} \n \nEvaluation Steps:\n[] \n \nReason: Mock judge \n \nScore: 1"
    given = {"name": "Good", "score": 0.9, "threshold": 0.5, "success": True, "verboseLogs": log}
    return given | {"evaluationModel": "judge"} | fields


def run_of(folder, *cases, name="run.json"):
    listed = [
        {"name": "same", "input": f"Question {n}", "actualOutput": "Answer", "metricsData": each}
        for n, each in enumerate(cases)
    ]
    return written(folder, name, {"testCases": listed})


@pytest.mark.parametrize("path", [RUN, DIALOGUES], ids=lambda path: path.name)
def test_verdicts_are_counted_as_deepeval_counts_them(path):
    assert counts(read(TOOL, path)[0], lambda grade: grade.label or "error") == own_counts(path)


def test_a_grade_has_its_verdict_score_threshold_and_steps():
    outputs, _ = read(TOOL, RUN)
    output = about(outputs, "Australia")
    judge, code = output.grades
    assert (judge.by, judge.label, judge.score, judge.threshold) == ("mock-judge", "fail", 0.2, 0.5)
    assert (judge.question, code.grader) == ("Check that the answer names the right place.", "code")
    assert list(output.shown) == ["input", "context", "reference", "output"]
    assert (output.system, output.metadata) == ("model=mock-app prompt=short", {"topic": "cities"})
    assert about(outputs, "Kenya").grades[0].has_failed


def test_a_dialogue_is_the_output():
    turns = read(TOOL, DIALOGUES)[0][0].shown["output"]
    assert turns[1:] == [{"role": "assistant", "content": "Reykjavík."}]


def test_success_is_trusted_over_the_score(tmp_path):
    [output], _ = read(TOOL, run_of(tmp_path, [measured("Biased?", score=0.1)]))
    assert (output.grades[0].label, output.grades[0].question) == ("pass", "Biased?")


def test_two_rubrics_of_one_name_stay_apart_and_a_failed_calls_log_is_not_believed(tmp_path):
    both = [measured("Polite?"), measured("True?")]
    failed = [measured("Polite?"), measured("Polite?", error="Timed out", success=False)]
    outputs, _ = read(TOOL, run_of(tmp_path, both, both, failed))
    assert [[grade.metric for grade in each.grades] for each in outputs] == [
        ["Good", "Good (2)"]
    ] * 3
    assert outputs[2].grades[1].has_failed


def test_a_run_and_its_copy_are_one_and_two_runs_are_two_systems(tmp_path):
    copy = written(tmp_path, "latest.json", {"testRunData": json.loads(RUN.read_text())})
    outputs, left_out = read(TOOL, RUN, copy)
    assert (len(outputs), len(outputs[0].grades), left_out) == (16, 2, {"results_repeated": 16})
    first, second = read(TOOL, *(run_of(tmp_path, [], name=f"{n}.json") for n in "ab"))[0]
    assert (first.system, second.system, first.group) == ("a", "b", second.group)


def test_a_case_without_an_output_is_left_out(tmp_path):
    path = written(tmp_path, "a.json", {"testCases": [{"name": "a", "metricsData": []}]})
    assert read(TOOL, path) == ([], {"results_app_failed": 1})


def test_a_dialogue_keeps_its_tool_calls_in_their_turn(tmp_path):
    call = {"name": "look", "inputParameters": {"at": 1}, "output": {"sky": "dry"}}
    turns = [{"role": "assistant", "content": "Dry.", "toolsCalled": [call]}]
    case = {"name": "rain", "turns": turns, "metricsData": [measured("True?")]}
    [output], _ = read(TOOL, written(tmp_path, "run.json", {"conversationalTestCases": [case]}))
    called, returned, said = output.shown["output"]
    assert called["tool_calls"][0]["function"] == {"name": "look", "arguments": '{"at": 1}'}
    assert (returned["content"], said["content"]) == ('{"sky": "dry"}', "Dry.")
    assert "context" not in output.shown
