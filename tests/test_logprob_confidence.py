"""A whole study whose confidence comes from one call."""

import json
import re

import pytest
from pytest import approx
from sklearn.metrics import brier_score_loss

from tests.support.llm import Reply, spelled
from tests.support.runs import label_rows, truth
from tests.support.studies import LABELS, read_jsonl

ITEMS = 120
UNUSABLE = (3, 4)


def chance_of(number):
    return 0.5013 + 0.498 * number / ITEMS


def is_right(number):
    return number >= 50 or number % 3 == 0


def answer(request):
    number = int(re.search(r"Order (\d+)", request.prompt)[1])
    said, other = sorted(LABELS, key=lambda label: (label == truth(number)) != is_right(number))
    chances = {said: chance_of(number), other: 1 - chance_of(number)}
    return spelled('{"label": "', {said: 0.01, "Hm": 0.99} if number in UNUSABLE else chances, '"}')


@pytest.fixture
def config(write_config, llm):
    judge = llm.judge(confidence="logprobs")
    return write_config(items=ITEMS, labels=label_rows(ITEMS), models=[judge], k_samples=1)


def calibration_in(folder, question="sentiment"):
    report = json.loads((folder / "report.json").read_text())
    return report["schemes"][question]["judges"]["scripted"]["calibration"]


def test_calibration_and_auto_accept_work_on_it_and_survive_a_restart(
    blindcal, config, llm, tmp_path
):
    llm.answer = answer
    result = blindcal("run", config, "--out", "out")
    assert result.returncode == 0, result.output

    found, known = calibration_in(tmp_path / "out"), [n for n in range(ITEMS) if n not in UNUSABLE]
    assert (found["source"], found["without_confidence"], len(llm.requests)) == (
        "logprobs",
        2,
        ITEMS,
    )
    brier = brier_score_loss(list(map(is_right, known)), list(map(chance_of, known)))
    assert (found["brier"]["value"], found["brier"]["n"]) == (approx(brier, abs=1e-5), 118)
    assert sum(level["accuracy"]["n"] for level in found["levels"]) == 118
    assert len(found["recalibration"]["chances"]) == len(found["levels"]) < 10
    threshold = found["certified"]["threshold"]
    accepted = [n for n in known if chance_of(n) >= threshold]
    assert 0.65 < threshold == round(threshold, 2) < 0.72
    assert found["certified"]["coverage"]["value"] == approx(len(accepted) / ITEMS)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Confidence comes from the judge’s log-probabilities." in page
    assert "2 of 120 verdicts have no confidence" in page
    assert "confidence is always 1" not in page

    # Another run, in another process, reads the stored replies again.
    config.write_text(
        config.read_text().replace("model: scripted", "model: scripted\n    family: x")
    )
    assert blindcal("run", config, "--out", "again").returncode == 0
    lines = read_jsonl(tmp_path / "again" / "llm_labels.jsonl")
    assert {line["instance_id"]: line["confidence"] for line in lines} == {
        f"i{n}": None if n in UNUSABLE else approx(chance_of(n), abs=1e-5) for n in range(ITEMS)
    }
    assert len(llm.requests) == ITEMS


def test_with_no_confidence_at_all_the_report_says_so(blindcal, config, llm, tmp_path):
    llm.answer = lambda request: spelled({"positive": 0.01, "Hm": 0.99})
    result = blindcal("run", config, "--out", "out")
    assert result.returncode == 0, result.output
    found = calibration_in(tmp_path / "out")
    assert (found["ece"]["value"], found["certified"]["status"]) == (None, "withheld")
    assert (
        "120 of 120 verdicts have no confidence" in (tmp_path / "out" / "report.html").read_text()
    )


def test_a_server_that_omits_them_is_found_by_the_probe(invoke, config, llm):
    llm.answer = lambda request: Reply("positive")
    result = invoke("check", config, "--probe")
    assert (result.exit_code, len(llm.requests)) == (1, 1)
    assert "without usable log-probabilities" in result.output


def test_a_server_that_omits_them_stops_the_run_at_its_first_replies(worker, make_run, llm):
    (job,) = make_run(models=[llm.judge(confidence="logprobs")], k_samples=1).wait().jobs
    assert (job.status, "Set confidence to votes" in job.problem) == ("paused", True)
    assert len(llm.requests) <= 4


def test_each_question_says_where_its_confidence_comes_from(blindcal, write_config, llm, tmp_path):
    def answer(request):
        if "label" not in request.schema["properties"]:
            return spelled('{"labels": ["', {"late": 0.6, "rude": 0.4}, '"]}')
        first, second = sorted(
            "AB", reverse=request.prompt.find("Good.") > request.prompt.find("Bad.")
        )
        return spelled('{"label": "', {first: 0.8, second: 0.2}, '"}')

    llm.answer = answer
    given = {"better": "A", "faults": ["late"]}
    config = write_config(
        items=[{"id": f"i{n}", "text": f"Order {n}", "a": "Good.", "b": "Bad."} for n in range(6)],
        item_properties={"response_keys": ["a", "b"]},
        annotation_schemes=[
            {"annotation_type": "pairwise", "name": "better"},
            {"annotation_type": "multiselect", "name": "faults", "labels": ["late", "rude"]},
        ],
        labels=[
            row | {"scheme": name, "label": given[name]} for name in given for row in label_rows(6)
        ],
        models=[llm.judge(confidence="logprobs")],
        k_samples=1,
    )
    result = blindcal("run", config, "--out", "out")
    assert result.returncode == 0, result.output

    assert "does not use them for “faults”" in result.output
    pairs, sets = (calibration_in(tmp_path / "out", name) for name in given)
    assert (pairs["source"], pairs["ece"]["value"]) == ("logprobs", approx(0.2))
    assert "source" not in sets and "confidence is always 1" in sets["note"]
