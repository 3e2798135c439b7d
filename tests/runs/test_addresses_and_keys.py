"""A judge's address and key can change without losing its replies."""

import json

import pytest

from tests.runs.team import findings
from tests.support.llm import Reply, ScriptedLLM
from tests.support.processes import wait_until
from tests.support.runs import label_rows, right_answer
from tests.support.studies import SCHEME, make_items

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def moved():
    with ScriptedLLM() as server:
        server.answer = right_answer
        yield server


@pytest.fixture
def study(make_run, llm):
    """`study(**judge)`: a run of 20 calls, whose first address is gone after 12."""
    llm.answer = lambda request: right_answer(request) if request.number < 12 else Reply(status=404)

    def make(**judge):
        models = [llm.judge(max_concurrency=1, **judge)]
        return make_run(items=20, labels=label_rows(20), models=models, k_samples=1).wait()

    return make


def warnings_of(run):
    findings(run, close=True)
    return " ".join(run.report["run"]["warnings"])


def key_field(admin, study_id=1):
    page = admin.get(f"/studies/{study_id}/keys").text
    return "key-" + page.partition('name="key-')[2].partition('"')[0]


def test_a_config_says_that_the_model_has_moved(study, moved):
    first = study()
    again = study(moved_to=moved.base_url())
    assert (again.id, len(moved.requests)) == (first.id, 8)
    assert "moved to a new address, which gave 8 replies" in warnings_of(again)
    assert moved.url not in json.dumps(again.report)


def test_in_the_browser_the_old_key_does_not_follow_a_move(study, moved, sign_in):
    run, admin = study(api_key="sk-old"), sign_in("admin")
    form = {"models-0-moved_to": moved.base_url()}
    refused = admin.post("/runs/1/limits", data=form)
    assert (refused.status_code, "Enter a key for the new address" in refused.text) == (400, True)
    assert moved.base_url() in refused.text

    admin.post("/runs/1/limits", data=form | {"models-0-api_key": "sk-new"})
    assert "which gave 8 replies" in warnings_of(run.wait())
    assert [each.headers["Authorization"] for each in moved.requests] == ["Bearer sk-new"] * 8


def test_a_key_set_on_the_study_serves_a_closed_run_and_no_other_study(make_run, llm, sign_in):
    llm.answer = right_answer
    config = {"labels": label_rows(), "models": [llm.judge(api_key="sk-old")], "k_samples": 2}
    run = make_run(**config).wait()
    other = make_run(**config, annotation_task_name="Other", start=False)
    findings(run, close=True)
    admin, before = sign_in("admin"), other.row.stored_settings
    llm.answer = lambda request: (
        right_answer(request) if "sk-new" in request.headers["Authorization"] else Reply(status=401)
    )
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: "key was not accepted" in admin.get("/studies/1/improve").text, pause=0.2)

    field = key_field(admin)
    refused = admin.post("/studies/1/keys", data={field: "sk-né"})
    assert (refused.status_code, "Paste the key again" in refused.text) == (400, True)
    page = admin.post("/studies/1/keys", data={field: "sk-new"}, follow_redirects=True).text
    done = wait_until(
        lambda: "No drift" in (text := admin.get("/studies/1/improve").text) and text, pause=0.2
    )
    assert "key was not accepted" not in done
    assert "sk-new" not in page + json.dumps([run.row.stored_settings, run.jobs[0].settings])
    assert other.row.stored_settings == before


def test_the_next_run_through_the_api_has_the_new_key(llm, sign_in):
    admin, llm.answer = sign_in("admin"), right_answer
    calibration = {"models": [llm.judge(api_key="sk-old")], "k_samples": 1}
    settings = {"annotation_task_name": "A", "annotation_schemes": [SCHEME]}
    admin.post("/api/v1/studies", json=settings | {"judge_calibration": calibration})
    admin.post("/api/v1/studies/1/items", json={"rows": make_items(1)})
    admin.post("/api/v1/studies/1/runs", json={})
    wait_until(lambda: llm.requests)

    admin.post("/studies/1/keys", data={key_field(admin): "sk-new"})
    admin.post("/api/v1/studies/1/runs", json={"judge_calibration": {"k_samples": 2}})
    wait_until(lambda: len(llm.requests) == 2)
    assert llm.requests[1].headers["Authorization"] == "Bearer sk-new"


def test_a_failed_drift_check_leads_to_the_address_and_carries_on(make_run, llm, moved, sign_in):
    llm.answer, admin = right_answer, sign_in("admin")
    findings(make_run(labels=label_rows(), models=[llm.judge()], k_samples=2).wait(), close=True)
    llm.answer = lambda request: Reply(status=404)
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: 'href="/runs/1/limits"' in admin.get("/studies/1/improve").text, pause=0.2)
    assert "new address of a model that has moved" in admin.get("/studies/1/keys").text

    admin.post("/runs/1/limits", data={"models-0-moved_to": moved.base_url()})
    wait_until(lambda: "No drift" in admin.get("/studies/1/improve").text, pause=0.2)
