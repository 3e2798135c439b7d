"""Juries from a config, through whole runs."""

import json

import numpy as np
import pytest

import blindcal

RADIO = {"annotation_type": "radio", "name": "q", "labels": ["A", "B"]}
TAGS = {"annotation_type": "multiselect", "name": "tags", "labels": ["A", "B"]}
SPANS = {"annotation_type": "span", "name": "spans", "labels": ["A"]}
GOLD = "AB" * 20


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)

    def run(juries, schemes=(RADIO,), recorded=None, **properties):
        def rows(**giver):
            return [
                {"item_id": at, "scheme": each["name"], "label": "[]" if each is SPANS else label}
                | giver
                for at, label in enumerate(GOLD)
                for each in schemes
            ]

        items = [{"id": at, "text": f"item {at}", "a": "x", "b": "y"} for at in range(50)]
        calibration = {
            "recorded": [recorded or rows(judge="one") + rows(judge="two")],
            "human": {"labels": [rows(rater="ann")]},
            "juries": juries,
        }
        config = {
            "annotation_task_name": "Juries",
            "data_files": [items],
            "item_properties": properties,
            "annotation_schemes": list(schemes),
            "judge_calibration": calibration,
        }
        return blindcal.run(config, out="out").to_dict()

    return run


@pytest.mark.parametrize(
    ("juries", "said"),
    [
        ([{"members": ["one", "tow"]}], "lists “tow”, but no judge has that name.*one, two"),
        ([{"name": "one"}], "has the name of another judge"),
        ([{}, {}], "has the name of another judge or jury"),
        ([{}, {"name": "all", "members": ["jury"]}], "lists the jury “jury”"),
        ([{"members": ["one", "one"]}], "lists “one” twice"),
    ],
)
def test_a_mistake_in_a_jury_is_named(run, juries, said):
    with pytest.raises(blindcal.BlindcalError, match=said):
        run(juries)


def test_a_jury_needs_a_question_that_it_can_answer(run):
    with pytest.raises(blindcal.BlindcalError, match="cannot answer multiselect or span"):
        run([{}], [TAGS])


def test_a_jury_is_one_more_judge_on_the_questions_that_it_can_answer(run, tmp_path):
    report = run([{"members": []}, {"name": "solo", "members": ["two"]}], [RADIO, TAGS, SPANS])
    judges = report["schemes"]["q"]["judges"]
    assert list(judges["jury"]["jury"]["weights"]) == ["one", "two"]
    assert list(judges["solo"]["jury"]["weights"]) == ["two"]
    # Its members' files cover the sample only, so no more is asked of the jury.
    assert judges["jury"]["judged_coverage"]["value"] == 1
    assert judges["jury"]["verdict"]["status"] == "pass"
    for name in ("tags", "spans"):
        other = report["schemes"][name]["judges"]["jury"]
        assert other["verdict"]["status"] == "inconclusive"
        assert "cannot answer a multiselect or span" in other["verdict"]["reasons"][0]
    lines = map(json.loads, (tmp_path / "out" / "llm_labels.jsonl").read_text().splitlines())
    assert "".join(each["modal_label"] for each in lines if each["model"] == "jury") == GOLD


def test_a_jury_of_pairs_weighs_both_orders_and_shows_its_position_bias(run):
    def slot(at, order):
        """Right on most pairs, and on every fourth it chooses whichever answer is first."""
        return "A" if at % 4 == 0 else GOLD[at] if order == "ab" else "BA"[GOLD[at] == "B"]

    recorded = [
        {"item_id": at, "judge": "one", "order": order, "label": slot(at, order)}
        for at, order in ((at, ("ab", "ba")[side]) for at, side in np.ndindex(40, 2))
    ]
    pair = {"annotation_type": "pairwise", "name": "q"}
    found = run([{}], [pair], recorded, response_keys=["a", "b"])["schemes"]["q"]
    judges, said = found["judges"], json.dumps([found["advice"], found["watch_outs"]])
    assert "Use jury" in said and "weighs both orders" in said
    assert "biased by" not in said and "The verdict changes" not in said
    assert (judges["one"]["accuracy"]["value"], judges["jury"]["accuracy"]["value"]) == (0.75, 1)
    for judge in judges.values():
        assert judge["swap"]["fractions"]["consistency"] == [30, 40]
