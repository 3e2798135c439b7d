"""The study that a newcomer meets first."""

import csv
import re
import sys
from itertools import product

import pytest
from playwright.sync_api import expect

from blindcal.config.loading import load_config
from tests.support.commands import run
from tests.support.studies import ROOT, read_jsonl
from tests.support.web import PASSWORD

pytestmark = pytest.mark.slow

DEMO = ROOT / "examples" / "demo"
JUDGES = ("smollm2-360m", "smollm2-135m")


@pytest.fixture
def demo(invoke, tmp_path):
    """The config of a copy that a test may change."""
    assert invoke("init", "demo").exit_code == 0
    return tmp_path / "demo" / "config.yaml"


def item_ids():
    with (DEMO / "items.csv").open(encoding="utf-8", newline="") as file:
        return [row["id"] for row in csv.DictReader(file)]


def test_the_root_config_is_the_demo_with_longer_paths():
    root = (ROOT / "config.yaml").read_text()
    assert root.replace("examples/demo/", "") == (DEMO / "config.yaml").read_text()


def test_the_root_config_finds_its_files(invoke):
    result = invoke("check", ROOT / "config.yaml")
    assert result.exit_code == 0, result.output
    assert all(f"{judge}: 300 recorded replies" in result.stdout for judge in JUDGES)


def test_each_judge_has_five_raw_replies_for_every_item():
    rows = read_jsonl(DEMO / "replies.jsonl")
    found = [(row["judge"], row["item_id"], row["sample"]) for row in rows]
    assert found == list(product(JUDGES, item_ids(), range(5)))
    assert all(row["raw"] and "label" not in row for row in rows)


def test_the_commented_judges_work_once_uncommented(demo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    demo.write_text(re.sub(r"(?m)^  # (?=models:| )", "  ", demo.read_text()))
    judges = load_config(demo).judge_calibration.models
    assert [judge.endpoint_type for judge in judges] == ["ollama", "openai"]


def test_recording_again_keeps_each_reply_as_it_was_given(demo, llm):
    replies = {"a": '{ "label":\n"negative"}', "b": "Hard to say. "}
    llm.answer = lambda request: replies["a" if "Boils fast" in request.prompt else "b"]
    (demo.parent / "items.csv").write_text("id,text,style\na,Boils fast.,plain\nb,Fine.,plain\n")

    result = run(sys.executable, DEMO.parent / "record.py", demo, "tiny", "--base-url", llm.url)

    assert result.returncode == 0, result.output
    assert read_jsonl(demo.parent / "replies.jsonl") == [
        {"item_id": item, "judge": "tiny", "scheme": "sentiment", "sample": sample, "raw": raw}
        for item, raw in replies.items()
        for sample in range(5)
    ]


def test_the_labelling_page_says_where_the_replies_came_from(demo, invoke, sign_in):
    assert invoke("run", demo).exit_code == 0
    page = sign_in("annotator").get("/annotate", follow_redirects=True)
    assert "recorded from SmolLM2-360M-Instruct and SmolLM2-135M-Instruct" in page.text


def test_a_newcomer_labels_twenty_items_and_reads_their_own_report(demo, serve, page):
    server = serve(demo)
    page.goto(re.search(r"(?m)^http\S+$", server.output)[0])
    page.fill("[name=name]", "newcomer")
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Create account").click()

    page.goto(f"{server.url}/annotate")
    for at in range(20):
        expect(page.get_by_text(f"{at} of 20 labelled", exact=True)).to_be_visible()
        expect(page.locator("#stage .option").first).to_be_visible()
        page.keyboard.press("12"[at % 2])
    page.get_by_role("link", name="Go to the overview").click()
    page.wait_for_url("**/studies/1")
    page.goto(f"{server.url}/runs/1")
    page.get_by_role("button", name="Close labelling and see the report").click()

    for judge in JUDGES:
        expect(page.get_by_text(judge).first).to_be_visible()
    report = page.request.get(f"{server.url}/reports/1/report.json").json()
    judges = report["schemes"]["sentiment"]["judges"]
    assert {name: judges[name]["accuracy"]["n"] for name in judges} == dict.fromkeys(JUDGES, 20)
