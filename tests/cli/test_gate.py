import json

import pytest
from click.testing import CliRunner

from blindcal.cli import main
from tests.runs.team import findings
from tests.support.llm import Reply
from tests.support.runs import label_rows, right_answer, truth, verdict_rows
from tests.support.studies import SCHEME

GATED = [SCHEME | {"failing_label": "negative"}]
STUDY = {
    "items": 100,
    "labels": label_rows(100),
    "verdicts": verdict_rows(100, label=lambda n: "positive" if n < 16 else truth(n)),
    "annotation_schemes": GATED,
}


def gate(config, *options):
    result = CliRunner().invoke(main, ["gate", str(config), *map(str, options)])
    return result.exit_code, " ".join(result.output.split())


@pytest.mark.parametrize(
    ("changes", "status", "said"),
    [
        ({}, 0, "meets the required 0.6"),
        ({"requirements": {"min_accuracy": 0.99}}, 1, "Accuracy is 92%"),
        ({"requirements": {"min_recall": {"negative": 0.99}}}, 1, "Recall of “negative” is 84%"),
        ({"requirements": {"max_let_through": 0.02}}, 1, "above the allowed 2%"),
        ({"requirements": {"max_let_through": 0.2}}, 3, "both sides of the allowed 20%"),
        ({"requirements": {"max_flip_rate": 0.2}}, 2, "needs a pairwise question"),
        ({"verdicts": verdict_rows(100)}, 4, "not those that were calibrated"),
        ({"annotation_schemes": [GATED[0] | {"guidelines": "New."}]}, 4, "not worded as it was"),
        ({"annotation_task_name": "Other"}, 3, "no study named “Other”"),
        ({"annotation_task_name": "Other"}, 3, "pass --study"),
    ],
)
def test_each_status_has_its_exit_code_and_reason(make_run, write_config, changes, status, said):
    findings(make_run(**STUDY), close=True)
    code, output = gate(write_config(**STUDY | changes))
    assert (code, said in output) == (status, True), output


def test_a_study_without_a_report_is_named(make_run, write_config):
    make_run(**STUDY)
    code, output = gate(write_config(**STUDY))
    assert (code, "(id:1) has no report yet" in output, "--study" in output) == (3, True, True)


def test_an_interim_report_is_inconclusive(make_run, write_config):
    findings(make_run(**STUDY))
    assert gate(write_config(**STUDY))[0] == 3


def test_an_unopened_seal_is_inconclusive(make_run, write_config, sign_in):
    study = STUDY | {"verdicts": verdict_rows(100), "sampling": {"test_share": 0.5}}
    findings(make_run(**study), close=True)
    assert gate(write_config(**study))[0] == 3
    sign_in("admin").post("/runs/1/seal/open", data={"judge": "recorded"})
    assert gate(write_config(**study))[0] == 0


def test_it_needs_only_the_report_file_and_writes_summaries(
    make_run, write_config, tmp_path, environment
):
    findings(make_run(**STUDY), close=True)
    report = environment.data_dir / "output/study-1/run-1/report.json"
    files = ["--json", tmp_path / "gate.json", "--markdown", tmp_path / "gate.md"]
    assert (
        gate(write_config(**STUDY, annotation_task_name="Elsewhere"), "--report", report, *files)[0]
        == 0
    )
    assert json.loads((tmp_path / "gate.json").read_text())["status"] == "pass"
    assert "| recorded | sentiment | pass |" in (tmp_path / "gate.md").read_text()


def test_another_served_model_is_stale(worker, make_run, write_config, llm):
    llm.answer = right_answer
    study = {"items": 40, "labels": label_rows(40), "models": [llm.judge()], "k_samples": 1}
    findings(make_run(**study).wait(), close=True)
    assert gate(write_config(**study))[0] == 0
    llm.answer = lambda request: Reply(
        body={"model": "v2", "choices": [{"message": {"content": "positive"}}]}
    )
    make_run(**study | {"items": 41}).wait()
    code, output = gate(write_config(**study))
    assert (code, "now served by v2" in output) == (4, True)


def test_it_names_the_settings_that_changed(worker, make_run, write_config, llm):
    llm.answer = right_answer
    study = {"items": 40, "labels": label_rows(40), "k_samples": 1}
    findings(make_run(**study, models=[llm.judge(temperature=0.5)]).wait(), close=True)
    code, output = gate(write_config(**study, models=[llm.judge(temperature=0.7)]))
    assert (code, "These differ from run 1: temperature. Start" in output) == (4, True), output


def test_another_k_is_stale_and_needs_its_own_opening(worker, make_run, write_config, llm, sign_in):
    llm.answer = right_answer
    study = {"items": 80, "labels": label_rows(80), "models": [llm.judge()], "k_samples": 2}
    study["sampling"] = {"test_share": 0.5}
    findings(make_run(**study).wait(), close=True)
    sign_in("admin").post("/runs/1/seal/open", data={"judge": "scripted"})
    assert gate(write_config(**study))[0] == 0
    study["k_samples"] = 1
    code, output = gate(write_config(**study))
    assert (code, "calibrated with k = 2" in output) == (4, True), output
    findings(make_run(**study).wait(), close=True)
    assert gate(write_config(**study))[0] == 3


def test_the_reason_comes_from_this_judges_report_though_another_is_newer(make_run, write_config):
    findings(make_run(**STUDY), close=True)
    findings(make_run(**STUDY | {"verdicts": verdict_rows(100)}), close=True)
    reworded = {"annotation_schemes": [GATED[0] | {"guidelines": "New."}]}
    assert "not worded as it was" in gate(write_config(**STUDY | reworded))[1]


def test_it_needs_no_key(environment, write_config, llm):
    code, output = gate(write_config(models=[llm.judge(api_key="${NOT_SET_ANYWHERE}")]))
    assert (code, "no report yet" in output) == (3, True)


def test_a_gate_that_breaks_does_not_say_that_the_judge_fails(
    make_run, write_config, tmp_path, monkeypatch
):
    findings(make_run(**STUDY), close=True)
    config = write_config(**STUDY)
    assert gate(config, "--json", tmp_path / "absent" / "gate.json")[0] == 2
    with monkeypatch.context() as patch:
        patch.setattr("blindcal.overview.standings.check_all", lambda *_: 1 / 0)
        code, output = gate(config)
    assert (code, "ZeroDivisionError" in output) == (2, True), output
    monkeypatch.setenv("BLINDCAL_DATABASE_URL", f"sqlite:///{tmp_path}/absent/blindcal.sqlite")
    code, output = gate(config)
    assert (code, "blindcal.sqlite could not be used" in output) == (2, True), output
