"""Messages, services, scores and presets, set up in the browser."""

import json

import pytest
from playwright.sync_api import expect

from blindcal.judges.presets import PRESETS
from blindcal.web.wizard.models import Draft
from tests.support.drafts import run_of_draft
from tests.support.llm import Reply
from tests.support.runs import verdict_rows
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"
MESSAGES = [
    {"role": "system", "content": "Y or N? Not <b>bold</b>."},
    {"role": "user", "content": "{text} / {{ prior_llm_label }}"},
]


@pytest.fixture
def admin(sign_in):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    admin.post(f"{DRAFT}/questions", data=LABELS)
    return admin


@pytest.fixture
def send(admin):
    def post(more=(), **own):
        fields = {f"models-0-{key}": value for key, value in own.items()} | dict(more)
        return admin.post(f"{DRAFT}/judges", data=fields, follow_redirects=True).text

    return post


@pytest.fixture
def stored(database):
    return lambda: rows(database, Draft)[0].settings["judge_calibration"]


@pytest.fixture
def page(admin, sign_in_page, live_server):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}{DRAFT}/judges")
    return page


def start(page, services):
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Reply read")).to_have_count(3)
    address = page.url
    with page.expect_navigation():
        page.locator("button[value=start]").click()
    return run_of_draft(services, address).wait()


def test_pasted_messages_are_shown_and_sent_as_written(page, llm, services, worker, stored):
    llm.answer = lambda request: "Y"
    page.get_by_label("Model", exact=True).fill("scripted")
    page.get_by_label("Address").fill(llm.base_url())
    page.get_by_text("My own messages").click()
    page.get_by_label("Messages, as JSON").fill(json.dumps(MESSAGES)[:-1])
    expect(page.get_by_text("This is not valid JSON")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Messages, as JSON")).to_have_value(json.dumps(MESSAGES)[:-1])

    page.get_by_label("Messages, as JSON").fill(json.dumps(MESSAGES))
    page.get_by_label("Extra request fields").fill('{"top_p": 0.9}')
    page.get_by_label("Extra headers").fill("X-Team: secret-team")
    page.get_by_text("How its answers are read").click()
    page.get_by_label("own words").fill("Y = positive\nN = negative")
    expect(page.locator("#preview")).to_contain_text("X-Team: (hidden)")
    expect(page.locator("#preview")).to_contain_text("Not <b>bold</b>.")
    expect(page.locator("#preview")).to_contain_text("Order 0 / [this item's prior_llm_label]")
    expect(page.locator("#warnings")).to_contain_text("people do not see: prior_llm_label")
    assert "MARKER" not in page.content()

    run = start(page, services)
    assert {each.label for each in run.verdicts().values()} == {"positive"}
    request = next(each for each in llm.requests if "Order 0 " in each.prompt)
    filled = [MESSAGES[0], {"role": "user", "content": "Order 0 / MARKER"}]
    assert request.body == {"model": "scripted", "messages": filled, "top_p": 0.9}
    assert (len(llm.requests), request.headers["X-Team"]) == (60, "secret-team")
    assert "secret-team" not in json.dumps([stored(), run.row.stored_settings])


def test_a_service_that_gives_scores(page, service, services, worker):
    service.answer = lambda request: {"out": [{"p": 0.9 if "Order 3" in request.prompt else 0.1}]}
    with page.expect_navigation():
        page.get_by_label("Provider", exact=True).select_option("http")
    page.get_by_text("Scores, limits and more").click()
    page.get_by_label("The judge gives").select_option(label="A score, high for “negative”")
    page.get_by_label("Threshold for the score").fill("0.5")
    page.get_by_label("Name in reports").fill("toxicity")
    page.get_by_label("Address").fill(f"{service.url}/grade")
    page.get_by_label("Request body").fill('{"review": "{text}"}')
    page.get_by_label("Path to the answer").fill("out.0.p")
    expect(page.locator("#preview")).to_contain_text('"review": "Order 0"')

    run = start(page, services)
    assert list(run.row.settings.judge_calibration.scores) == ["toxicity"]
    assert [key for key, each in run.verdicts().items() if each.label == "negative"] == ["i3"]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_fills_in_its_settings_and_takes_them_away_again(name, send, stored):
    preset = PRESETS[name]
    address = preset.base_url or preset.address_form
    page = send(endpoint_type=["openai", name], model="m", base_url="", structured_output="true")
    assert f'<option value="{name}" selected>' in page
    assert stored()["models"] == [preset.settings | {"model": "m", "base_url": address}]
    send(endpoint_type=[name, "ollama"], base_url=address)
    assert stored()["models"] == [{"endpoint_type": "ollama", "model": "m"}]


def test_an_open_page_does_not_put_a_presets_address_back(send, stored):
    send(endpoint_type=["openai", "kimi"])
    for _ in range(2):
        send(endpoint_type=["kimi", "kimi"], base_url="http://127.0.0.1:1/v1")
    assert stored()["models"][0]["base_url"] == "http://127.0.0.1:1/v1"


def test_trying_another_kind_of_judge_loses_nothing(send, stored):
    send(model="m", messages=json.dumps(MESSAGES))
    before = stored()["models"]
    assert "Messages, as JSON" not in send(endpoint_type="http")
    send(endpoint_type="openai")
    assert stored()["models"] == before


def test_headers_never_follow_to_another_address(send, stored, llm):
    assert "were not kept" in send(model="m", base_url=llm.base_url(), extra_headers="secret-1")
    page = send(extra_headers="X-Team: secret-1")
    assert "Saved, encrypted: X-Team." in page
    assert "secret-1" not in page + json.dumps(stored())
    assert "The saved key is for" in send({"do": "test 0"}, base_url=llm.base_url("vllm"))
    assert llm.requests == []
    assert "Connected" in send({"do": "test 0"}, extra_headers="X-Other: secret-2")
    assert (llm.requests[0].headers["X-Team"], llm.requests[0].headers["X-Other"]) == (
        None,
        "secret-2",
    )
    send({"do": "forget-headers 0"})
    assert "extra_headers" not in stored()["models"][0]


def test_scores_stay_with_their_judge(send, stored):
    send({"do": "add"}, model="m")
    send({"models-1-model": "m", "scores-1-positive": "high:positive"})
    assert list(stored()["scores"]) == ["m-2"]
    send({"do": "remove 0"})
    assert stored()["scores"] == {"m": {"positive": "positive", "threshold": "auto"}}
    send({"do": "remove 0"})
    assert stored()["scores"] == {}


def test_recorded_numbers_can_be_taken_as_scores(page, services, tmp_path):
    lines = [json.dumps(row) for row in verdict_rows(label=lambda n: n / 12)]
    (tmp_path / "scores.jsonl").write_text("\n".join(lines).replace('"label"', '"score"'))
    page.get_by_text("I already have its verdicts").click()
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(tmp_path / "scores.jsonl")
    page.get_by_label("The judge gives").select_option("high:positive")
    page.get_by_label("Threshold for the score").fill("0.7")
    page.get_by_role("button", name="Continue").click()
    address = page.url
    with page.expect_navigation():
        page.locator("button[value=start]").click()
    verdicts = run_of_draft(services, address).verdicts()
    assert [key for key in verdicts if verdicts[key].label == "positive"] == ["i9", "i10", "i11"]


def test_an_uploaded_config_keeps_its_headers_secret(admin, write_config, llm, database):
    judges = [llm.judge(extra_headers={"X-A": value}) for value in ("secret-1", "${HOME}")]
    config = upload(write_config(models=judges).read_text(), "config.yaml")
    page = admin.post(f"{WIZARD}/from-yaml", data={"config": config}, follow_redirects=True).text
    assert "Give scripted-2 its headers (X-A)" in page
    first, second = rows(database, Draft)[1].settings["judge_calibration"]["models"]
    assert first["extra_headers"]["X-A"].startswith("sealed:")
    assert second["extra_headers"] == {}


def test_a_paused_run_takes_new_headers(admin, make_run, service, worker):
    service.answer = lambda request: (
        "positive" if request.headers["X-Token"] == "secret-new" else Reply(status=401)
    )
    run = make_run(models=[service.judge(extra_headers={"X-Token": "old"})], k_samples=1).wait()
    admin.post(f"/runs/{run.id}/limits", data={"models-0-extra_headers": "X-Token: secret-new"})
    assert len(run.resume().verdicts()) == 12
    assert "secret-new" not in json.dumps([run.row.stored_settings, run.jobs[0].settings])
