"""Drift is found with any k, and a changed model's replies never join the old ones."""

import json
import shutil

import pytest

from blindcal.analysis.changes.drift import measure_drift
from blindcal.runs.results.outputs import output_folder, refresh_outputs
from blindcal.schemes.votes import Verdict, Vote
from tests.runs.team import findings
from tests.support.judges import settings_with
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer


def always_positive(request):
    return json.dumps({"label": "positive"})


@pytest.fixture
def admin(worker, make_run, llm, sign_in):
    """Of a study whose run has judged, with k = 1, only the 20 labelled items of 30."""
    llm.answer = right_answer
    config = {"models": [llm.judge()], "k_samples": 1, "sample_only": True}
    findings(make_run(items=30, labels=label_rows(20), **config).wait(), close=True)
    return sign_in("admin")


def check_drift(admin):
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    return wait_until(
        lambda: "differ from the old" in (page := admin.get("/studies/1/improve").text) and page,
        pause=0.2,
    )


@pytest.mark.parametrize(
    ("later", "said"),
    [
        (right_answer, "No drift found"),
        (always_positive, "Drift found"),
        (lambda request: "I like turtles", "Drift found"),
    ],
)
def test_with_k_of_one_a_drift_check_makes_the_second_call(admin, llm, later, said):
    llm.answer = later
    assert said in check_drift(admin)


def test_with_k_of_one_a_judge_that_has_become_noisy_has_drifted():
    def verdict(*labels):
        return Verdict([Vote(label) for label in labels])

    then = {item: verdict("positive") for item in range(100)}
    now = {item: verdict("positive", "negative" if item % 2 else "positive") for item in then}
    assert measure_drift(settings_with().schemes[0], then, now).has_drifted


def test_the_rest_is_not_labelled_by_a_model_that_has_changed(admin, llm):
    llm.answer = always_positive
    check_drift(admin)
    refused = admin.post(
        "/runs/1/label-the-rest", data={"judge": "scripted"}, follow_redirects=True
    )
    assert "would be mixed" in refused.text
    assert admin.get("/runs/2").status_code == 404


def test_a_run_made_before_the_change_was_known_makes_no_call_either(admin, llm, services):
    admin.post("/runs/1/label-the-rest", data={"judge": "scripted"})
    llm.answer = always_positive
    check_drift(admin)
    llm.requests.clear()
    for action in ("start", "resume"):
        assert "would be mixed" in admin.post(f"/runs/2/{action}", follow_redirects=True).text
    assert (RunHandle(services, 2).wait().jobs[0].status, llm.requests) == ("paused", [])


@pytest.mark.parametrize("results_are_hidden", [False, True])
def test_the_runs_page_says_that_its_report_is_stale(admin, llm, make_run, results_are_hidden):
    llm.answer = always_positive
    check_drift(admin)
    if results_are_hidden:
        make_run(items=30)
    page = admin.get("/runs/1").text
    assert ("report is stale" in page, "The report is ready" in page) == (True, False)


@pytest.mark.parametrize("folder_holds", ["its files", "a later run's", "nothing"])
def test_a_drift_check_rewrites_only_the_runs_own_files(admin, llm, services, folder_holds):
    folder = output_folder(services, RunHandle(services, 1).row)
    document, page = folder / "report.json", folder / "report.html"
    if folder_holds == "nothing":
        shutil.rmtree(folder)
    elif folder_holds == "a later run's":
        later = json.loads(document.read_text())
        later["run"]["number"] = 2
        document.write_text(json.dumps(later))
    llm.answer = always_positive
    assert "Drift found" in check_drift(admin)
    if folder_holds == "its files":
        wait_until(lambda: 'data-standing="stale"' in page.read_text())
        assert '"standing": "stale"' in document.read_text()
        return
    refresh_outputs(services, RunHandle(services, 1).jobs[0].reply_key)
    if folder_holds == "nothing":
        assert not folder.exists()
    else:
        assert json.loads(document.read_text()) == later
        assert 'data-standing="stale"' not in page.read_text()
