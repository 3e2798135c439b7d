"""The RAG example and the agent example."""

import json
import re
import runpy
from pathlib import Path

import pytest

from blindcal.items.passages import TEXT_KEYS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("name", "count"), [("rag", 24), ("agent", 22)])
def test_it_runs_without_a_key_and_reports_on_its_model_labels(blindcal, tmp_path, name, count):
    assert blindcal("init", name, "--example", name).returncode == 0
    config = tmp_path / name / "config.yaml"
    config.write_text(re.sub(r"# (?=human:|  labels:)", "", config.read_text("utf-8")), "utf-8")

    result = blindcal("run", config)

    assert result.returncode == 0, result.output
    assert "plain text" not in result.output
    (report,) = tmp_path.rglob("report.json")
    (question,) = json.loads(report.read_text("utf-8"))["schemes"].values()
    (judge,) = question["judges"].values()
    assert judge["accuracy"]["n"] == count
    assert 0.5 < judge["accuracy"]["value"] < 1  # so the report has mistakes to show


@pytest.mark.parametrize(("name", "shown"), [("rag", "Passages"), ("agent", "Tool call")])
def test_as_written_it_waits_for_labels(blindcal, sign_in_page, tmp_path, name, shown):
    assert blindcal("init", name, "--example", name).returncode == 0
    assert blindcal("run", tmp_path / name / "config.yaml").returncode == 0
    page = sign_in_page("annotator")
    page.goto(re.match(r"http://[^/]+", page.url)[0] + "/annotate")
    page.locator("#stage").get_by_text(re.compile(shown.replace(" ", "."), re.I)).first.wait_for()


@pytest.mark.parametrize("written", [json.dumps, repr])
@pytest.mark.parametrize("key", [None, *TEXT_KEYS])
def test_the_rag_judge_reads_each_form_of_passage(key, written):
    judge = runpy.run_path(str(Path(__file__).parents[1] / "examples/rag/judge.py"))["judge"]
    text = "Backups are kept for 30 days."
    item = {"question": "How long?", "passages": written([{key: text} if key else text])}
    assert judge(item | {"answer": text})["label"] == "supported"
    assert judge(item | {"answer": "For 90 days."})["label"] == "unsupported"
