"""What an admin can do to a run while its judges work."""

import json

import pytest

from blindcal.generation import caller
from blindcal.runs.results.reports import make_report
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import label_rows, right_answer

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def admin(sign_in, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.001)
    return sign_in("admin")


def act(admin, run, action, **form):
    response = admin.post(f"/runs/{run.id}/{action}", data=form, follow_redirects=True)
    assert response.status_code == 200
    return response.text


def report_of(run):
    make_report(run.services, run.id, "tester", close=True)
    return json.dumps(run.report)


@pytest.mark.parametrize(("stop", "go_on"), [("pause", "resume"), ("cancel", "start")])
def test_stopping_keeps_every_reply(admin, make_run, llm, stop, go_on):
    llm.answer = lambda request: Reply(right_answer(request), delay=0.2)
    run = make_run(models=[llm.judge(max_concurrency=2)], k_samples=5)
    wait_until(lambda: len(llm.requests) >= 4)
    act(admin, run, stop)
    wait_until(lambda: not run.jobs[0].busy_with)
    assert run.jobs[0].answered == len(llm.requests) < 60

    llm.answer = right_answer
    act(admin, run, go_on)
    assert run.wait().row.phase == "HUMAN_CALIBRATION"
    assert len(llm.requests) == 60


def test_a_new_key_mends_a_paused_judge_and_is_never_shown(admin, make_run, llm):
    def answer(request):
        key = request.headers["Authorization"]
        return right_answer(request) if "sk-right" in key else Reply(f"Bad {key}", status=401)

    llm.answer = answer
    run = make_run(models=[llm.judge(api_key="sk-wrong-key")], k_samples=1).wait()
    pages = [admin.get(f"/runs/{run.id}").text]
    assert "A judge needs attention" in pages[0]

    act(admin, run, "limits", **{"models-0-api_key": "sk-right-key"})
    pages += [act(admin, run, "resume")]
    pages += [admin.get(f"/runs/{run.id}/{page}").text for page in ("limits", "config.yaml")]
    assert run.wait().row.phase == "HUMAN_CALIBRATION"
    stored = json.dumps([run.row.stored_settings, run.jobs[0].settings])
    assert not [text for text in [*pages, stored] if "sk-right" in text or "sk-wrong" in text]


def test_a_dropped_judge_is_named_in_the_report_and_the_last_cannot_go(admin, make_run, llm):
    llm.answer = lambda request: Reply(status=401)
    judges = [llm.judge(model="kept"), llm.judge(model="lost")]
    run = make_run(models=judges, k_samples=1, labels=label_rows()).wait()
    kept, lost = run.jobs
    act(admin, run, f"judges/{lost.id}/drop")
    assert "only judge, so it cannot be dropped" in act(admin, run, f"judges/{kept.id}/drop")
    assert "has given no replies" in act(admin, run, "proceed")

    llm.answer = right_answer
    act(admin, run, f"judges/{kept.id}/resume")
    assert "lost was dropped from the run" in report_of(run.wait())
    assert list(run.report["schemes"]["sentiment"]["judges"]) == ["kept"]


def test_waived_calls_are_counted_and_are_no_votes(admin, make_run, llm):
    seeds = []

    def answer(request):
        if "Order 0 " not in request.prompt:
            return Reply(status=500) if "Order 1 " in request.prompt else right_answer(request)
        seeds.append(request.body["seed"])
        failing = list(dict.fromkeys(seeds))[:2]  # a retry may arrive before the second seed
        return Reply(status=500) if request.body["seed"] in failing else right_answer(request)

    llm.answer = answer
    run = make_run(models=[llm.judge()], k_samples=5, labels=label_rows()).wait()
    assert (run.row.phase, run.jobs[0].pending) == ("GENERATING", 7)

    act(admin, run, "proceed")
    verdicts = run.wait().verdicts()
    assert (len(verdicts["i0"].votes), verdicts["i0"].confidence) == (3, 1)
    assert "i1" not in verdicts or verdicts["i1"].label is None
    assert "went on without 7 calls to scripted, which failed" in report_of(run)
    page = admin.get(f"/runs/{run.id}").text
    assert "7 calls failed" in page and "Incomplete" in page and "not made" not in page
    assert run.report["schemes"]["sentiment"]["judges"]["scripted"]["accuracy"]["n"] == 11


def test_only_an_admin_steers(sign_in, make_run, llm):
    run = make_run(models=[llm.judge()], start=False)
    for role in ("annotator", "researcher"):
        client = sign_in(role)
        for action in ("start", "limits", f"judges/{run.jobs[0].id}/drop"):
            assert client.post(f"/runs/{run.id}/{action}").status_code == 403


@pytest.mark.parametrize(
    ("reply", "key", "label"),
    [
        (
            Reply("", status=429, headers={"x-should-retry": "false"}),
            "max_concurrency",
            "Calls at once",
        ),
        (Reply("no idea"), "fallback_pattern", "Fallback pattern"),
    ],
)
def test_a_stored_problem_names_a_setting_as_each_interface_shows_it(
    admin, make_run, llm, reply, key, label
):
    llm.answer = lambda _: reply
    run = make_run(models=[llm.judge()]).wait()
    page = admin.get(f"/runs/{run.id}").text
    assert f"“{label}”" in page
    assert key not in page
    forms = ("limits", f"judges/{run.jobs[0].id}/reader")
    assert any(label in admin.get(f"/runs/{run.id}/{form}").text for form in forms)
    for_scripts = [
        admin.get(f"/api/v1/runs/{run.id}").json["judges"][0]["problem"],
        str(run.jobs[0].problem),
    ]
    assert all(key in problem and label not in problem for problem in for_scripts)


@pytest.mark.parametrize(
    ("form", "stays"),
    [
        ({"models-0-api_key": "sk-new"}, False),
        ({"models-0-price-input": "1", "models-0-price-output": "2"}, True),
    ],
)
def test_an_error_goes_once_a_setting_that_could_fix_it_is_saved(admin, make_run, llm, form, stays):
    llm.answer = lambda _: Reply(status=401)
    run = make_run(models=[llm.judge()]).wait()
    llm.answer = lambda _: '{"label": "positive"}'
    page = act(admin, run, "limits", **form)
    assert "Saved." in page
    assert ("key was not accepted" in page, "now carry on" in page) == (stays, not stays)
    assert run.wait().jobs[0].status == ("paused" if stays else "done")


def test_a_new_key_clears_the_error_of_a_cancelled_run(admin, make_run, llm):
    llm.answer = lambda _: Reply(status=401)
    run = make_run(models=[llm.judge()]).wait()
    assert "key was not accepted" in act(admin, run, "cancel")
    assert "key was not accepted" not in act(admin, run, "limits", **{"models-0-api_key": "sk-new"})


def test_a_new_key_does_not_hide_that_replies_cannot_be_read(admin, make_run, llm):
    llm.answer = lambda _: "no idea"
    run = make_run(models=[llm.judge()]).wait()
    assert "cannot be read" in act(admin, run, "limits", **{"models-0-api_key": "sk-new"})
