"""A function with a score, calibrated from Python and then gated."""

import pytest

import blindcal
from tests.support.studies import SCHEME

CODE = "def grade(item):\n    return 0.9 if 'good' in item['text'] else 0.2\n"
BY_FILE = {"endpoint_type": "python", "function": "graders.py:grade"}
ITEMS = [{"id": str(n), "text": f"{n} is {'good' if n % 2 else 'bad'}"} for n in range(80)]
LABELS = [
    {"item_id": str(n), "rater": "a", "label": "positive" if n % 2 else "negative"}
    for n in range(80)
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, environment):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graders.py").write_text(CODE)


def config(judge, labelled=80, **scores):
    return {
        "annotation_task_name": "Scores",
        "data_files": ITEMS,
        "annotation_schemes": [SCHEME],
        "judge_calibration": {
            "k_samples": 1,
            "models": [judge],
            "scores": {"grade": {"positive": "positive", **scores}},
            "human": {"labels": LABELS[:labelled]},
        },
    }


def test_a_function_in_a_file_passes_and_a_pinned_threshold_is_named():
    report = blindcal.run(config(BY_FILE))
    assert "have an AUROC of 1.00" in repr(report)
    assert "or more is “positive”" in repr(report)
    assert report.warnings == []
    assert blindcal.gate(config(BY_FILE))
    pinned = blindcal.gate(config(BY_FILE, threshold=0.5))
    assert pinned.status == "stale"
    assert "These differ from run 1: threshold. Start" in repr(pinned)


def test_a_callable_that_has_moved_is_told_why_it_is_stale():
    cell = {}
    exec(CODE, cell)
    blindcal.run(config(cell["grade"]))
    assert blindcal.gate(config(cell["grade"]))
    moved = blindcal.gate(config(BY_FILE))
    assert moved.status == "stale"
    assert "becomes another judge when it moves" in repr(moved)


def test_a_pass_on_some_of_the_items_comes_with_its_warning():
    report, gate = blindcal.run(config(BY_FILE, 60)), blindcal.gate(config(BY_FILE, 60))
    assert (report.status, gate.status) == ("pass", "pass")
    for said in (*report.warnings, repr(report), repr(gate)):
        assert "cover 60 of 80 items. They are not known to be a random sample" in said
    assert "with warnings" in repr(report)


def test_scores_that_are_not_listed_get_only_the_advice_that_helps():
    unlisted = config(BY_FILE)
    del unlisted["judge_calibration"]["scores"]
    with pytest.raises(blindcal.BlindcalError) as raised:
        blindcal.run(unlisted)
    assert str(raised.value).count("list the judge under") == 1
    assert "=True" not in str(raised.value)
