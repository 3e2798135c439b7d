"""Fitting a jury on a finished run, and the runs that follow one with a jury."""

import pytest
import yaml
from playwright.sync_api import expect

from blindcal.runs import lifecycle
from tests.runs.team import Person, findings
from tests.support.jurors import (
    JURY,
    NAMES,
    Jurors,
    calibrated,
    judges_today,
    members_of,
    recorded,
    run_at,
    standings,
)
from tests.support.llm import Reply
from tests.support.runs import RunHandle, label_rows, truth
from tests.support.searches import judge_reply, script, write_search_study
from tests.support.standing import consenting, exported
from tests.web.test_audit import upload

TAB = "/studies/1/improve"
SINGLES = {name: [] for name in NAMES}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def jurors(llm, worker):
    return Jurors(llm)


def test_one_button_gives_a_report_without_a_call_or_a_label(
    jurors, llm, make_run, admin, services
):
    first, paid = calibrated(make_run, models=jurors.models, juries=[]), len(llm.requests)
    for address in (TAB, "/runs/1", "/reports/1"):
        assert "Fit a jury" in consenting(admin, address).text
    landed = [admin.post("/runs/1/jury").location for _ in range(2)]
    run = RunHandle(services, 2)
    assert landed == ["/reports/2?judge=jury"] * 2
    assert (run.row.phase, run.sample, len(llm.requests)) == ("REPORT", first.sample, paid)
    assert judges_today(admin, run)["jury"]["accuracy"]["value"] == 1
    assert run.report["run"]["tuned_judges"] == []
    for address in (TAB, "/runs/2", "/reports/2"):
        assert "Fit a jury" not in consenting(admin, address).text
    config = yaml.safe_load(admin.get("/runs/2/config.yaml").text)
    assert config["judge_calibration"]["juries"] == [{"name": "jury", "members": []}]

    page = consenting(admin, "/runs/2").text
    assert "It makes no calls of its own." in page and "0 recorded replies" not in page
    tab = consenting(admin, f"{TAB}?run=2&judge=jury").text
    assert "A jury has no prompt" in tab and "Check for drift" not in tab
    assert admin.post("/runs/2/drift", data={"judge": "jury"}).status_code == 400
    assert admin.get("/runs/2/improve?judge=jury").status_code == 400


def test_the_button_in_a_browser(make_run, sign_in_page, live_server):
    calibrated(make_run, juries=[])
    page = sign_in_page("admin")
    page.goto(live_server.url + TAB)
    page.get_by_role("button", name="Fit a jury").click()
    page.wait_for_url("**/reports/2?judge=jury")
    expect(page.get_by_role("main")).to_contain_text("jury")


def test_it_waits_for_closed_labelling_and_several_judges(make_run, admin):
    run = make_run(items=88, verdicts=recorded(88, ["a"]), labels=label_rows(66))
    assert "Close its labelling first" in admin.post("/runs/1/jury").text
    findings(run, close=True)
    assert "Fit a jury" not in consenting(admin, TAB).text


def test_members_chosen_after_a_look_make_a_jury_tuned(make_run, admin, services):
    calibrated(make_run, juries=[])
    assert (
        "no judge has that name" in admin.post("/api/v1/runs/1/jury", json={"members": ["x"]}).text
    )
    found = admin.post("/api/v1/runs/1/jury", json={"members": ["a", "b"]}).json
    assert (found["id"], found["phase"], found["has_report"]) == (2, "REPORT", True)
    run = RunHandle(services, admin.post("/api/v1/runs/2/jury", json={}).json["id"])
    assert members_of(run) == SINGLES | {"jury": ["a", "b"], "jury-2": NAMES}
    assert run.report["run"]["tuned_judges"] == ["jury"]
    assert admin.post("/api/v1/runs/3/jury", json={}).json["id"] == 3


def test_a_jury_inherits_a_members_tuning_and_examples(jurors, make_run, admin):
    calibrated(make_run, models=jurors.models)
    models = [*jurors.models[:2], jurors.models[2] | {"examples": ["Order 2: positive"]}]
    run = calibrated(make_run, models=models, anchors=["i2"])
    assert run.report["run"]["tuned_judges"] == ["c", "jury"]
    assert judges_today(admin, run)["jury"]["verdict"]["withheld"] == "examples"


def test_calls_that_the_run_went_without_are_not_made(jurors, llm, make_run, admin, services):
    answer = llm.answer
    llm.answer = lambda asked: Reply(status=400) if "Order 80 " in asked.prompt else answer(asked)
    run = make_run(items=88, labels=label_rows(66), models=jurors.models, k_samples=1).wait()
    lifecycle.go_on_without_missing(services, run.id, "tester")
    lifecycle.advance(services, run.id)
    findings(run, close=True)
    paid = len(llm.requests)
    admin.post("/runs/1/jury")
    assert RunHandle(services, 2).report["run"]["judges"]["a"]["missing_calls"] == 1
    assert len(llm.requests) == paid


def test_dropping_a_member_drops_its_juries(jurors, llm, make_run, admin, services):
    answer = llm.answer
    llm.answer = lambda asked: Reply(status=401) if asked.model == "c" else answer(asked)
    juries = [*JURY, {"name": "pair", "members": ["a", "b"]}, {"name": "one", "members": ["c"]}]
    study = {"items": 44, "labels": label_rows(44), "k_samples": 1, "juries": juries}
    run = make_run(models=jurors.models, **study).wait()
    assert admin.get("/runs/1").text.count("is dropped too") == 2
    admin.post(f"/runs/1/judges/{run.jobs[2].id}/drop")
    lifecycle.advance(services, run.id)
    assert list(findings(run, close=True)["judges"]) == ["a", "b", "pair"]
    assert run.report["run"]["dropped_judges"] == ["c", "jury", "one"]
    assert "A member of this jury was dropped" in admin.get("/runs/1").text

    reread = admin.post(
        "/api/v1/runs/1/reread", json={"judge": "a", "label_map": {"y": "positive"}}
    )
    again = RunHandle(services, reread.json["id"])
    assert members_of(again) == {"a": [], "b": [], "pair": ["a", "b"]}
    assert again.jobs[2].fingerprint != run.jobs[2].fingerprint


def test_a_jury_cannot_be_all_that_is_left(worker, llm, make_run, admin):
    llm.answer = lambda request: Reply(status=401)
    run = make_run(models=[llm.judge()], juries=JURY).wait()
    page = admin.post(f"/runs/1/judges/{run.jobs[0].id}/drop", follow_redirects=True)
    assert "cannot be dropped" in page.text and len(run.jobs) == 2


def test_a_new_version_of_a_member_leaves_the_jury_behind(jurors, make_run, admin, services):
    first = calibrated(make_run, models=jurors.models)
    for act in ("improve?judge=a", "recalibrate"):
        response = admin.post(f"/runs/1/{act}", data={"judge": "a", "prompt": "Look. {item}"})
        assert response.status_code == 302
    assert [members_of(RunHandle(services, each)) for each in (2, 3)] == [{"a": []}] * 2
    assert standings(admin, first)["jury"] == "pass"


def test_labelling_the_rest_calls_the_members_and_keeps_the_weights(
    jurors, llm, make_run, admin, services
):
    juries = [{"name": "jury", "members": ["a", "b", "r"]}]
    verdicts = [row | {"judge": "r"} for row in recorded(88, ["c"])]
    study = {"models": jurors.models, "verdicts": verdicts, "juries": juries}
    first = calibrated(make_run, **study, sample_only=True)
    assert "Label the rest with this" in consenting(admin, f"{TAB}?run=1&judge=jury").text
    assert "Label the rest with jury" in admin.get("/runs/1/export").text
    paid = len(llm.requests)
    rest = run_at(services, admin.post("/runs/1/label-the-rest", data={"judge": "jury"}))
    admin.post("/runs/2/start")
    found = findings(rest.wait(), close=True)["judges"]
    assert sorted(each.model for each in llm.requests[paid:]) == ["a"] * 22 + ["b"] * 22
    assert found["jury"]["jury"]["fit"] == judges_today(admin, first)["jury"]["jury"]["fit"]
    final = exported(admin, rest, "delivered")
    assert [(row["source"], row["label"]) for row in final[66:]] == [
        ("judge: jury", truth(number)) for number in range(66, 88)
    ]


def test_a_fresh_sample_keeps_the_jury(jurors, make_run, admin, sign_in, services):
    study = {"k_samples": 1, "sample_only": True, "sampling": {"sample_size": 30}}
    first = make_run(items=88, models=jurors.models, juries=JURY, **study).wait()
    annotator = sign_in("annotator")
    Person(annotator, first).label(truth)
    findings(first, close=True)
    fresh = run_at(services, admin.post("/runs/1/fresh-sample"))
    admin.post("/runs/2/start")
    Person(annotator, fresh.wait()).label(truth)
    assert not fresh.sample & first.sample
    assert findings(fresh, close=True)["judges"]["jury"]["accuracy"]["n"] == 30


def test_a_jury_of_a_searched_prompt_is_held_back_like_that_prompt(
    write_config, llm, invoke, admin, services
):
    config = write_search_study(write_config, llm)
    script(llm, judge_reply)
    invoke("run", config)
    invoke("improve", config, "--max-calls", 250)
    run = RunHandle(services, admin.post("/api/v1/runs/2/jury", json={}).json["id"])
    assert run.report["run"]["searched_judges"] == ["judge", "jury"]


def test_the_button_works_on_an_audited_table_of_ratings(admin, services):
    rows = [
        {"text": f"Answer {n}.", "human": n % 4 + 1, "a": n % 4 + 2, "b": n % 4 + 1 + n % 3 // 2}
        for n in range(40)
    ]
    admin.post(upload(admin, rows), data={"humans": "human", "judges": ["a", "b"], "text": "text"})
    assert admin.post("/runs/1/jury").location == "/reports/2?judge=jury"
    judges = RunHandle(services, 2).report["schemes"]["label"]["judges"]
    assert judges["a"]["accuracy"]["value"] == 0 and judges["jury"]["accuracy"]["value"] > 0.9
