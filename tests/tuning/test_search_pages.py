"""Suggest a better prompt, through the pages and the API."""

import html
import re
import threading
from functools import partial

import jsonschema
import pytest
import yaml
from playwright.sync_api import expect
from sqlalchemy import func, select

from blindcal.config.loading import load_config
from blindcal.exposure import sights
from blindcal.exposure.models import Exposure
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.results.reports import make_report
from blindcal.runs.searches import Search
from blindcal.sampling import holdout
from blindcal.tuning.search import plan
from blindcal.tuning.search.runner import SearchRunner
from blindcal.tuning.search.running import run_search
from tests.support.llm import Reply, ScriptedLLM
from tests.support.processes import wait_until
from tests.support.runs import RunHandle
from tests.support.searches import (
    RULE,
    adding,
    human_label,
    judge_reply,
    script,
    sent_to,
    ticket,
    tickets_in,
    write_search_study,
)
from tests.support.standing import consenting
from tests.test_accessibility import faults_at

PLAN, WRITER = "/runs/1/search?judge=judge", "/runs/1/search/writer?judge=judge"
API = "/api/v1"


@pytest.fixture
def calibrated(worker, services, write_config, llm):
    def make(**keys):
        path = write_search_study(write_config, llm, **{"items": 80} | keys)
        run_id = create_run(services, read_inputs(load_config(path), path.parent), "tester")
        lifecycle.start(services, run_id, "tester")
        run = RunHandle(services, run_id).wait()
        make_report(services, run_id, "tester", close=True)
        llm.requests.clear()
        return run

    return make


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def form_of(admin, **typed):
    destinations = re.search(r'name="destinations" value="(\w+)"', admin.get(PLAN).text)[1]
    return {"do": "start", "destinations": destinations, **typed}


def writer_form(**typed):
    return {"do": "save"} | {f"optimizer-{key}": value for key, value in typed.items()}


def text_of(response):
    return html.unescape(response.text)


def count(run, table, **which):
    return run.read(lambda s: s.scalar(select(func.count()).select_from(table).filter_by(**which)))


def held_out(run):
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    return set(run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values())


def test_a_judge_gets_its_missing_rule_and_passes_on_the_held_out_set(
    calibrated, search_runner, llm, sign_in_page, new_page, live_server
):
    run, may_write = calibrated(optimizer=None, items=120), threading.Event()
    script(llm, writer=lambda request: may_write.wait() and adding(RULE)(request))
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/runs/1/improve?judge=judge")
    page.get_by_role("link", name="Suggest a better prompt").click()
    expect(page.locator(".destinations")).to_contain_text(f"scripted at {llm.base_url()}")

    page.get_by_role("link", name="Change the writer").click()
    page.get_by_label("Provider").select_option("deepseek")
    expect(page.get_by_label("Address")).to_have_value(re.compile("deepseek"))
    page.get_by_label("Provider").select_option("openai")
    expect(page.get_by_label("Address")).to_have_value("")
    page.get_by_label("Address").fill(llm.base_url())
    page.get_by_label("Model", exact=True).fill("writer")
    page.get_by_label("Model", exact=True).press("Enter")
    expect(page.locator(".destinations")).to_contain_text(f"writer at {llm.base_url()}")
    page.get_by_label("Cap on the judge’s calls").fill("250")
    page.get_by_label("Cap on the judge’s calls").press("Enter")
    expect(page.locator("#estimate")).to_contain_text("At most 250 calls")
    assert llm.requests == []

    page.get_by_role("button", name="Start the search").dblclick()
    try:
        expect(page.locator("#progress")).to_contain_text("1 writer call")
        page.goto(f"{live_server.url}{PLAN}")
        expect(page.get_by_role("button", name="Cancel the search")).to_be_visible()
    finally:
        may_write.set()
    expect(page.get_by_role("heading", name="A new prompt is saved as run 2")).to_be_visible()
    expect(page.locator("pre.diff ins")).to_have_text(RULE)
    expect(page.locator(".search-figures")).to_contain_text("1.00")
    assert count(run, Search) == 1 and 0 < len(sent_to(llm, "scripted")) <= 250
    seen = set().union(*map(tickets_in, sent_to(llm, "writer")))
    assert seen and not seen & held_out(run)

    page.get_by_role("link", name="Go to the held-out test").click()
    expect(page.locator("#searches")).to_contain_text("Finished")
    page.get_by_role("button", name="Test on the held-out set…").click()
    page.get_by_role("dialog").get_by_role("button", name="Test on the held-out set").click()
    page.wait_for_url(re.compile("/reports/"))
    report = RunHandle(run.services, 2).report
    assert report["schemes"]["handled"]["judges"]["judge"]["verdict"]["status"] == "pass"
    assert report["run"]["tuned_judges"] == ["judge"]
    phone = new_page(bypass_csp=True, viewport={"width": 375, "height": 800})
    sign_in_page("admin", "on a phone", phone)
    for address in (PLAN, WRITER, "/searches/1"):
        assert not faults_at(phone, f"{live_server.url}{address}"), address


def test_the_judges_own_model_writes_without_what_makes_it_a_judge(
    calibrated, admin, llm, services
):
    extra_body = {"stop": ["}"], "enable_thinking": False}
    judge = {"api_key": "sk-judge", "max_tokens": 20, "extra_body": extra_body}
    calibrated(optimizer=None, judge=judge)
    llm.answer = lambda r: (adding(RULE) if "<current_prompt>" in r.prompt else judge_reply)(r)
    assert admin.post(PLAN, data=form_of(admin)).location == "/searches/1"
    run_search(services, 1)

    asked = next(each for each in llm.requests if "<current_prompt>" in each.prompt)
    assert asked.headers["Authorization"] == "Bearer sk-judge"
    assert asked.body["enable_thinking"] is False
    assert "stop" not in asked.body and 20 not in asked.body.values()
    assert "A new prompt is saved as run 2" in admin.get("/searches/1").text
    for run_id in (1, 2):
        config = admin.get(f"/runs/{run_id}/config.yaml").text
        assert yaml.safe_load(config)["judge_calibration"]["optimizer"]["model"] == "scripted"
        assert "sk-judge" not in config and "sealed:" not in config


def test_a_key_goes_only_to_the_address_that_it_was_given_for(calibrated, admin, llm, services):
    run = calibrated(optimizer=None, judge={"api_key": "sk-judge"})

    def key():
        return services.keyring.key_for(run.row.settings.judge_calibration.optimizer)

    with ScriptedLLM() as other:
        script(other)
        admin.post(WRITER, data=writer_form(model="writer", base_url=llm.base_url()))
        assert key() == "sk-judge"
        admin.post(WRITER, data=writer_form(base_url=other.base_url()))
        assert key() is None
        admin.post(WRITER, data=writer_form(api_key="sk-writer"))
        admin.post(WRITER, data=writer_form(api_key="", temperature="1"))
        assert "sk-writer" not in admin.get(WRITER).text + str(run.row.stored_settings)
        assert "Not the judge’s address" in admin.get(PLAN).text
        admin.post(PLAN, data=form_of(admin))
        assert admin.post(WRITER, data={"do": "own"}).status_code == 400
        run_search(services, 1)
        assert {each.headers["Authorization"] for each in other.requests} == {"Bearer sk-writer"}
    assert {each.headers["Authorization"] for each in llm.requests} == {"Bearer sk-judge"}
    admin.post(WRITER, data=writer_form(base_url=llm.base_url()))
    assert key() == "sk-judge"


def test_a_bad_writer_is_explained_and_not_saved(calibrated, admin, llm, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    run = calibrated(optimizer=None)
    with_password = llm.base_url().replace("//", "//me:secret@")
    for typed, said in [
        ({"model": ""}, "required"),
        ({"base_url": with_password}, "must not hold a password"),
        ({"base_url": "nowhere"}, "Give a full address"),
        ({"base_url": ""}, "This provider needs a key"),
        ({"extra_body": "{"}, "not valid JSON"),
        ({"api_key": "sk-é"}, "not allowed in an API key"),
    ]:
        page = admin.post(WRITER, data=writer_form(**{"model": "writer"} | typed))
        assert page.status_code == 400 and said in page.text and "sk-é" not in page.text, typed
    assert run.row.settings.judge_calibration.optimizer is None


def test_nothing_starts_under_a_bad_cap_or_for_a_writer_that_was_not_shown(calibrated, admin):
    run = calibrated()
    for cap, said in [("ten", "whole number"), ("3", "too low"), ("9" * 12, "at most")]:
        page = admin.post(PLAN, data=form_of(admin, max_calls=cap))
        assert page.status_code == 400 and said in page.text and f'value="{cap}"' in page.text
    from_an_old_page = form_of(admin)
    admin.post(WRITER, data=writer_form(model="another"))
    assert "has changed since you opened" in admin.post(PLAN, data=from_an_old_page).text
    assert count(run, Search) == 0


def test_what_is_missing_is_explained(calibrated, admin, llm, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    run = calibrated(optimizer={"endpoint_type": "openai", "model": "writer"})
    assert "set OPENAI_API_KEY on the server" in admin.get(PLAN).text
    admin.post(WRITER, data={"do": "own"})
    with monkeypatch.context() as without_gepa:
        without_gepa.setattr(plan, "find_spec", lambda name: None)
        page = text_of(admin.get(PLAN))
    assert "pip install 'blindcal[improve]'" in page and "Start the search" not in page
    llm.answer = lambda request: '{"label": "fail"}'
    admin.post("/runs/1/drift", data={"judge": "judge"})
    wait_until(lambda: run.has_concluded_its_drift_checks)
    page = admin.get(PLAN).text
    assert "judge is stale" in page and "/runs/1/recalibrate" in page


def test_without_a_holdout_a_fresh_sample_with_one_comes_first(calibrated, admin, services):
    run = calibrated(sampling={"sample_size": 40})
    page = admin.get(PLAN).text
    assert re.findall(r'class="button primary"[^>]*>([^<]+)', page) == ["Draw a fresh sample first"]
    assert 'name="hold_out"' in page and "Search without a held-out set" in page
    admin.post("/runs/1/fresh-sample", data={"hold_out": "yes"})
    fresh = RunHandle(services, 2).wait()
    assert len(held_out(fresh)) == 12 and not fresh.sample & run.sample


def test_a_search_that_finds_nothing_says_so(calibrated, admin, llm, services):
    calibrated()
    script(llm, writer=adding("Be careful."))
    admin.post(PLAN, data=form_of(admin))
    run_search(services, 1)
    page = admin.get("/searches/1").text
    assert "The search found no better prompt" in page and "Tuned" not in page
    assert "no usable prompt" not in page

    script(llm, writer=lambda request: Reply("To improve this prompt, I would", truncated=True))
    admin.post(WRITER, data=writer_form(max_tokens="5"))
    address = admin.post(PLAN, data=form_of(admin)).location
    run_search(services, 2)
    assert "The writer gave no usable prompt" in admin.get(address).text


def test_a_failed_and_a_cancelled_search_continue_and_pay_nothing_twice(
    calibrated, admin, llm, services
):
    run, may_judge = calibrated(), threading.Event()
    script(llm, writer=lambda request: Reply(status=401))
    admin.post(PLAN, data=form_of(admin, max_calls="300"))
    run_search(services, 1)
    assert "The key was not accepted" in admin.get("/searches/1").text

    script(llm, judge=lambda request: may_judge.wait() and judge_reply(request))
    assert 'value="300"' in admin.get(PLAN).text
    admin.post(PLAN, data=form_of(admin, max_calls="300"))
    with SearchRunner(services):
        wait_until(lambda: sent_to(llm, "scripted"))
        looks = count(run, Exposure)
        admin.get("/searches/1", headers={"X-Refresh": "1"})
        assert count(run, Exposure) == looks
        threading.Timer(0.3, may_judge.set).start()
        assert "Cancelled" in admin.post("/searches/1/cancel", follow_redirects=True).text
    assert admin.post(PLAN, data=form_of(admin, max_calls="300")).location == "/searches/1"
    run_search(services, 1)
    assert "A new prompt is saved" in admin.get("/searches/1").text
    prompts = [each.prompt for each in sent_to(llm, "scripted")]
    assert len(prompts) == len(set(prompts))


def test_the_best_prompt_of_a_stopped_search_can_be_saved(calibrated, admin, llm, services):
    hidden = held_out(calibrated())
    script(llm, lambda r: Reply(status=401) if tickets_in(r) & hidden else judge_reply(r))
    admin.post(PLAN, data=form_of(admin))
    run_search(services, 1)
    page = admin.get("/searches/1").text
    assert "The best prompt so far" in page and RULE in page and "/searches/1/keep" in page
    script(llm)
    admin.post("/searches/1/keep")
    run_search(services, 1)
    assert "A new prompt is saved" in admin.get("/searches/1").text


def test_the_api_plans_starts_cancels_and_reads_a_search(calibrated, admin, app, llm, services):
    page, api = (
        admin.post(f"/people/{admin.user.id}/tokens", follow_redirects=True),
        app.test_client(),
    )
    api.environ_base["HTTP_X_API_KEY"] = re.search(r'value="(blindcal_[^"]+)', page.text)[1]
    post = partial(api.post, csrf=False)
    run = calibrated(optimizer=None)
    body = {"judge": "judge", "optimizer": llm.judge(model="writer", api_key="sk-writer")}
    planned = post(f"{API}/runs/1/searches/plan", json=body).json
    assert (planned["refusal"], planned["writer_address"]) == (None, llm.base_url())
    assert run.row.settings.judge_calibration.optimizer is None
    function = {"endpoint_type": "python", "function": "graders.py:grade"}
    for bad in ({"max_calls": 1}, {"judge": "nobody"}, {"optimizer": function}):
        assert post(f"{API}/runs/1/searches", json=body | bad).status_code == 400

    started = post(f"{API}/runs/1/searches", json=body).json
    assert post(f"{API}/runs/1/searches", json=body).json == started
    assert post(f"{API}/searches/1/cancel").json["status"] == "cancelled"
    assert post(f"{API}/searches/1/keep").status_code == 400
    assert post(f"{API}/runs/1/searches", json=body).json == started
    run_search(services, 1)

    watched, result = (api.get(f"{API}/searches/1{end}").json for end in ("", "/result"))
    assert api.get(f"{API}/studies/1/searches").json == {"results": [watched], "next": None}
    assert RULE not in str(watched) and RULE in result["best_texts"]["prompt"]
    assert watched["calls_used"] == len(sent_to(llm, "scripted")) <= planned["max_calls"]
    assert result["figures"][0]["before"]["value"] < result["figures"][0]["after"]["value"] == 1
    assert result["result_run_id"] == 2 and "sk-writer" not in str(run.row.stored_settings)
    components = api.get(f"{API}/openapi.json").json["components"]
    for name, given in {"PlanView": planned, "SearchView": watched, "SearchResult": result}.items():
        jsonschema.validate(given, components["schemas"][name] | {"components": components})


def test_an_admin_who_can_still_label_is_asked_before_a_prompt_or_figure_is_shown(
    calibrated, admin, sign_in, services
):
    run = calibrated(
        labels=[
            {"item_id": each["id"], "rater": "ann", "label": human_label(each["text"])}
            for each in map(ticket, range(70))
        ]
    )
    admin.post(PLAN, data=form_of(admin))
    run_search(services, 1)
    admin.post("/runs/1/reopen")
    blind = sign_in("admin", "blind")
    pages = [PLAN, WRITER, "/searches/1", f"{API}/searches/1", f"{API}/searches/1/result"]
    shown = {address: blind.get(address) for address in pages}
    assert not re.search(f"{RULE}|appa", "".join(each.text for each in shown.values()))
    assert "Before you look" in shown["/searches/1"].text
    assert "counts as seeing the judge’s results" in shown[PLAN].text
    assert blind.post(f"{API}/runs/1/searches", json={"judge": "judge"}).status_code == 409
    assert count(run, Exposure, person="blind") == 0

    assert RULE in consenting(blind, "/searches/1").text
    assert count(run, Exposure, person="blind", what=sights.SEARCH)


def test_the_page_says_when_the_server_does_not_answer(
    calibrated, admin, sign_in_page, live_server
):
    calibrated()
    admin.post(PLAN, data=form_of(admin))
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/searches/1")
    for is_offline in (True, False):
        page.context.set_offline(is_offline)
        expect(page.locator("#offline")).to_be_visible(visible=is_offline)
        expect(page.get_by_text("Trying new prompts")).to_be_visible(visible=not is_offline)
    page.context.clear_cookies()
    expect(page.locator("#offline")).to_contain_text("You are signed out")
    expect(page.get_by_text("Trying new prompts")).to_be_hidden()
