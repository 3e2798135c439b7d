import json
import subprocess

import pytest

from blindcal.exposure.record import exposures_in
from tests.support.batches import batch_items
from tests.support.commands import BLINDCAL
from tests.support.llm import Reply
from tests.support.pictures import picture, put_files
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, verdict_rows
from tests.support.studies import read_jsonl, write_jsonl


@pytest.fixture
def study(llm):
    llm.answer = right_answer
    judge = llm.judge(max_concurrency=1)
    return {"items": 40, "models": [judge], "k_samples": 1, "labels": label_rows(40)}


@pytest.fixture
def config(study, write_config, invoke, tmp_path):
    path = write_config(**study)
    assert invoke("run", path).exit_code == 0
    write_jsonl(tmp_path / "week.jsonl", batch_items(30))
    return path


def written(folder):
    return json.loads((folder / "batch.json").read_text())


def seen(services):
    with services.database.read() as session:
        return {each.what.code for each in exposures_in(session, 1)}


def judged(folder, judge="scripted"):
    return written(folder)["schemes"]["sentiment"]["judges"][judge]


def test_it_ends_by_itself_and_pays_once(
    services, config, study, write_config, invoke, llm, tmp_path
):
    result = invoke("monitor", config, "week.jsonl", "--name", "May", "--label-budget", 10)
    assert result.exit_code == 0, result.output
    assert "labelled 0 of 10 sampled items" in result.output
    assert "%" not in result.output.split("Batch May")[1] and "--show-results" in result.output
    assert "saw_results" not in seen(services)
    result = invoke("monitor", config, "week.jsonl", "--name", "May", "--show-results")
    assert "assumes that the judge errs as it did" in result.output
    assert "saw_results" in seen(services)
    found = written(config.parent / "judge_calibration_output")
    assert (found["name"], found["items"], found["is_final"]) == ("May", 30, False)

    write_jsonl(tmp_path / "labels.jsonl", label_rows(30))
    invoke(
        "monitor", config, "week.jsonl", "--name", "May", "--labels", "labels.jsonl", "--out", "a"
    )
    assert (judged(tmp_path / "a")["new_labels"], judged(tmp_path / "a")["carry_over"]) == (
        30,
        "no_change_seen",
    )
    result = invoke("monitor", config, "week.jsonl", "--name", "June")
    assert (result.exit_code, "a repeat of May" in result.output) == (0, True)
    assert len(llm.requests) == 40 + 30

    assert "run 1: COMPLETED" in invoke("run", config).output
    invoke("export", config, "--what", "delivered", "--format", "jsonl", "--yes")
    assert len(read_jsonl(tmp_path / "export/delivered.jsonl")) == 40
    invoke("export", config, "--batch", "June", "--format", "jsonl", "--yes")
    assert len(read_jsonl(tmp_path / "export/delivered.jsonl")) == 30

    for change in ({"prompt": "Be kind."}, {"k_samples": 3}, {"annotation_task_name": "Other"}):
        result = invoke("monitor", write_config(**study | change), "week.jsonl", "--name", "July")
        assert (result.exit_code, "calibrated" in result.output) == (2, True), result.output
    assert len(llm.requests) == 40 + 30


def test_recorded_verdicts_replace_the_calls_and_a_change_reaches_the_gate(
    config, invoke, llm, tmp_path
):
    write_jsonl(tmp_path / "said.jsonl", verdict_rows(30, "scripted", lambda n: "positive"))
    write_jsonl(tmp_path / "labels.jsonl", label_rows(30))
    assert invoke("gate", config).exit_code == 0
    files = "--recorded", "said.jsonl", "--labels", "labels.jsonl"
    result = invoke("monitor", config, "week.jsonl", "--name", "May", *files, "--out", "out")
    assert (result.exit_code, judged(tmp_path / "out")["carry_over"]) == (0, "changed")
    assert len(llm.requests) == 40
    assert "Sensitivity for" in result.output and "of 15" in result.output
    gate = invoke("gate", config)
    assert "Its false-alarm rate for “positive” rose." in " ".join(gate.output.split())
    assert (gate.exit_code, "“May”" in gate.output, "revision" in gate.output) == (4, True, False)
    report = config.parent / "judge_calibration_output/report.json"
    assert invoke("gate", config, "--report", report).exit_code == 4


def test_a_kill_repeats_no_finished_call(services, config, blindcal, llm, tmp_path):
    def answer(request):
        return Reply(right_answer(request), delay=600 if request.number == 50 else 0)

    llm.answer, arguments = answer, ["monitor", str(config), "week.jsonl", "--name", "May"]
    with subprocess.Popen([BLINDCAL, *arguments], cwd=tmp_path) as process:
        wait_until(
            lambda: len(llm.requests) == 51 and RunHandle(services, 2).jobs[0].answered == 10
        )
        process.kill()
    assert blindcal(*arguments).returncode == 0
    assert len(llm.requests) == 40 + 30 + 1  # the call that was in flight


def test_failing_calls_end_it_with_status_1(config, invoke, llm):
    llm.answer = lambda request: Reply("Wrong key", status=401)
    assert invoke("monitor", config, "week.jsonl", "--name", "May").exit_code == 1
    llm.answer = right_answer
    assert invoke("monitor", config, "week.jsonl", "--name", "May").exit_code == 0


def test_it_works_beside_a_server_and_after_a_restore(
    config, invoke, serve, llm, tmp_path, monkeypatch
):
    server, arguments = serve(config), ("monitor", config, "week.jsonl", "--name", "May", "--out")
    assert invoke(*arguments, "a").exit_code == 0
    assert invoke("backup", "copy.zip").exit_code == 0
    server.kill()
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "elsewhere"))
    assert invoke("restore", "copy.zip").exit_code == 0
    assert invoke(*arguments, "b").exit_code == 0
    assert written(tmp_path / "a") == written(tmp_path / "b")
    assert len(llm.requests) == 40 + 30


def test_images_are_found_beside_the_batch(study, write_config, invoke, llm, tmp_path):
    def items(folder, first):
        put_files(tmp_path / folder, {f"{n}.png": picture(first + n) for n in range(6)})
        return [item | {"photo": f"{n}.png"} for n, item in enumerate(batch_items(6))]

    properties = {"context_keys": ["photo"], "formats": {"photo": "image"}}
    own = {"items": items("study", 0), "labels": label_rows(6), "item_properties": properties}
    config = write_config(**study | own)
    assert invoke("run", config).exit_code == 0
    before = [each.images for each in llm.requests]
    write_jsonl(tmp_path / "inbox/week.jsonl", items("inbox", 10))
    result = invoke("monitor", config, "inbox/week.jsonl", "--name", "May")
    assert result.exit_code == 0, result.output
    new = [each.images for each in llm.requests[len(before) :]]
    assert (len(new), all(each and each not in before for each in new)) == (6, True)
