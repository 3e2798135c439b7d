import json

import pytest

from blindcal.errors import InputError
from blindcal.formats.results.tools.promptfoo import TOOL
from tests.support.results import FILES, SAMPLES, about, counts, own_counts, read, written

RUN, REPEATS = SAMPLES / "promptfoo.json", FILES / "promptfoo-repeats.json"


def result(kind="llm-rubric", value="Polite?", reason="Fine.", passed=True, more=None, **assertion):
    given = {"pass": passed, "score": int(passed), "reason": reason}
    return given | {"assertion": {"type": kind, "value": value} | assertion} | (more or {})


def row(*results, test=0, **fields):
    return {
        "testIdx": test,
        "promptIdx": 0,
        "provider": {"id": "app"},
        "prompt": {"raw": f"Question {test}"},
        "vars": {"n": test},
        "response": {"output": "Answer"},
        "gradingResult": {"pass": True, "componentResults": results},
    } | fields


def outputs_of(folder, *rows, version=3):
    run = {"evalId": "e", "results": {"version": version, "results": rows}}
    return read(TOOL, written(folder, "run.json", run))[0]


@pytest.mark.parametrize(("path", "failed"), [(RUN, 1), (REPEATS, 4)], ids=["run", "repeats"])
def test_verdicts_are_counted_as_promptfoo_counts_them_but_for_failed_calls(path, failed):
    found = counts(read(TOOL, path)[0], lambda grade: grade.label)
    totals = {name: {"pass": each["pass"], "all": each.total()} for name, each in found.items()}
    assert totals == own_counts(path)
    assert (found["Correct"][None], found["Contains"][None]) == (failed, 0)


def test_a_rating_keeps_the_judges_verdict_and_only_an_app_failure_is_left_out():
    outputs, left_out = read(TOOL, RUN)
    assert left_out == {"results_app_failed": 1}
    assert [each.id for each in outputs] == [f"test-{n}/prompt-0" for n in range(15)]
    grades = about(outputs, "Canada").grades
    assert [(each.metric, each.grader, each.label) for each in grades] == [
        ("Correct", "judge", "pass"),
        ("Contains", "code", "fail"),
        ("Correct", "person", "fail"),
    ]
    assert (grades[0].by, grades[0].question) == ("file://judge.cjs", "The answer names Ottawa")
    assert grades[2].reason == "Mock reviewer: it is Ottawa."


def test_repeats_and_prompts_are_outputs_of_one_group():
    brazil = [each for each in read(TOOL, REPEATS)[0] if "Brazil" in str(each.shown)]
    assert (len(brazil), len({each.group for each in brazil})) == (4, 1)
    assert {each.system for each in brazil} == {f"mock-app with prompt {n}" for n in (1, 2)}
    assert [turn["role"] for turn in brazil[1].shown["input"]] == ["system", "user"]
    *_, inverted = brazil[0].grades
    assert (inverted.label, "NOT" in inverted.question) == ("pass", True)


@pytest.mark.parametrize("error", ["Mock judge: out of quota.", "API error: 429"])
def test_a_failed_call_of_a_type_that_does_not_mark_it(tmp_path, error):
    text = (FILES / "promptfoo-failures.json").read_text()
    run = json.loads(text.replace("Mock judge: out of quota.", error))
    [output], _ = read(TOOL, written(tmp_path, "run.json", run))
    with_verdicts = [each.metric for each in output.grades if not each.has_failed]
    assert len(output.grades) == 8
    # A judge that counts no tokens and words its own errors is the one case that nothing shows.
    assert with_verdicts == ([] if "API" in error else ["factuality", "not-factuality"])


def test_a_factuality_check_that_used_no_tokens_failed(tmp_path):
    rows = [
        row(result("factuality", "A", "Disagrees.", False, {"tokensUsed": used}), test=n)
        for n, used in enumerate([{"total": 9}, {"cached": 9}, {"total": 0}])
    ]
    outputs = outputs_of(tmp_path, *rows)
    assert [each.grades[0].label for each in outputs] == ["fail", "fail", None]
    assert outputs[0].shown["reference"] == "A"


@pytest.mark.parametrize(
    ("kind", "reason", "label"),
    [
        ("llm-rubric", "Could not extract JSON from llm-rubric response", None),
        ("llm-rubric", "Error: the answer names the wrong place.", "fail"),
        ("llm-rubric", "The output reports an API error.", "fail"),
        ("model-graded-closedqa", "The submission does not meet the criterion:\nN", "fail"),
        ("context-faithfulness", "Faithfulness 0.00 is < 0.5", "fail"),
        ("javascript", "API error", "fail"),
    ],
)
def test_a_fail_is_told_from_a_failed_call(tmp_path, kind, reason, label):
    [output] = outputs_of(tmp_path, row(result(kind, reason=reason, passed=False)))
    assert output.grades[0].label == label


def test_an_assertion_that_raised_is_a_failed_call(tmp_path):
    case = {"assert": [{"type": "llm-rubric", "value": "Polite?"}]}
    [output] = outputs_of(tmp_path, row(gradingResult=None, failureReason=2, testCase=case))
    assert [(each.grader, each.has_failed) for each in output.grades] == [("judge", True)]


def test_rubrics_stay_apart_unless_each_belongs_to_one_test(tmp_path):
    def results(n):
        named = [result(value=each, metric="Tone") for each in ("Warm?", "Calm?")]
        return [result(), result(value="True?"), *named, result(value=f"Says {n}"), result(value=n)]

    first, second = outputs_of(tmp_path, *(row(*results(n), test=n) for n in (1, 2)))
    names = ["llm-rubric: Polite?", "llm-rubric: True?", "Tone", "Tone (2)"]
    for output in (first, second):
        assert [each.metric for each in output.grades] == [*names, "llm-rubric", "llm-rubric (2)"]
    assert second.grades[4].question == "Says 2"


def test_a_rating_of_a_test_with_two_judges_overrides_neither(tmp_path):
    rated = row(result(), result(value="True?"), result("human", None, passed=False))
    assert outputs_of(tmp_path, rated)[0].grades[-1].metric == "Manual rating"


def test_a_changed_score_is_a_persons(tmp_path):
    rated = row(result(threshold=0.7, provider={"id": "judge", "config": {"apiKey": "secret"}}))
    rated["gradingResult"] |= {"score": 0.2, "reason": "Manual result (overrides all other)"}
    judge, person = outputs_of(tmp_path, rated)[0].grades
    assert (judge.by, judge.label, judge.score, judge.threshold) == ("judge", "pass", 1, 0.7)
    assert (person.grader, person.label, person.score) == ("person", None, 0.2)


def test_json_lines_and_version_2_and_an_output_that_is_an_object(tmp_path):
    rows = [row(result(), test=n, response={"output": {"a": "é"}}) for n in (1, 0)]
    outputs, _ = read(TOOL, written(tmp_path, "run.jsonl", *rows))
    assert outputs == outputs_of(tmp_path, *rows, version=2)
    assert outputs[0].shown == {"input": "Question 0", "output": '{"a": "é"}'}


def test_stripped_files_and_unknown_versions(tmp_path):
    [output] = outputs_of(tmp_path, row(prompt={"raw": "[prompt stripped]"}, gradingResult=None))
    assert (output.shown["input"], output.grades) == ("n: 0", [])
    with pytest.raises(InputError, match="PROMPTFOO_STRIP_"):
        outputs_of(tmp_path, row(response={"output": "[output stripped]"}))
    with pytest.raises(InputError, match="version 4 of promptfoo's format"):
        outputs_of(tmp_path, row(), version=4)
