from dataclasses import replace

import numpy as np
import pytest

from blindcal.analysis.evidence import SampleFacts
from blindcal.items.content import Content
from blindcal.report.document import build_report
from tests.report.evidence import evidence
from tests.report.simulation import World


def found_in(facts):
    return {each.title: each for each in build_report(facts).schemes["q"].watch_outs}


def sliced(people, verdicts, topics):
    facts = evidence({"ann": people, "bo": people}, {"j": verdicts}, groups=topics)
    properties = facts.settings.item_properties.model_copy(update={"group_key": None})
    settings = facts.settings.model_copy(update={"item_properties": properties})
    return replace(facts, settings=settings)


def test_a_passing_judge_is_told_of_its_weak_label():
    people = "C" * 20 + "A" * 240 + "B" * 240
    verdicts = "C" * 36 + "A" * 224 + "B" * 240
    facts = evidence({"ann": people, "bo": people}, {"j": verdicts}, labels="ABC")
    assert build_report(facts).schemes["q"].judges["j"].verdict.status == "pass"
    (weak,) = found_in(facts).values()
    assert weak.text.startswith(
        "When the judge says “C”, people agree only 56% of the time (20 of 36)"
    )
    assert weak.items == {"extra": "C"}


def test_a_label_that_holds_most_of_a_small_sample_can_be_weak():
    people = "A" * 20 + "B" * 28
    facts = evidence({"ann": people, "bo": people}, {"j": "B" + "A" * 32 + "B" * 15})
    assert (
        "the judge agrees only 54% of the time (15 of 28)"
        in found_in(facts)["Weak on one label"].text
    )


def test_a_weighted_share_is_not_given_as_a_ratio_of_counts():
    facts = evidence(
        {"ann": "A" * 50 + "B" * 50},
        {"j": "B" * 30 + "A" * 20 + "B" * 50},
        strata=["x", "y", "y"] * 33 + ["y"],
        sample=SampleFacts("stratified", {"x": 1000, "y": 100}),
    )
    assert "of the time (measured on 50 items)" in found_in(facts)["Weak on one label"].text


def test_the_largest_three_come_first_and_each_kind_once():
    verdicts = "?" * 8 + "BA" * 16 + "AB" * 80
    topics = ["refunds"] * 40 + ["other"] * 160
    facts = sliced("AB" * 100, verdicts, topics)
    assert list(found_in(facts)) == ["Weak on one slice", "Missing verdicts"]
    assert (
        "“refunds”, the judge agrees with people on only 0%"
        in found_in(facts)["Weak on one slice"].text
    )
    shaky = evidence({"ann": "AB" * 100, "bo": "AABB" * 50}, {"j": "?" * 8 + "AAAB" * 48})
    sizes = [each.size for each in found_in(shaky).values()]
    assert (next(iter(found_in(shaky))), len(sizes)) == ("Raters disagree", 3)
    assert sizes == sorted(sizes, reverse=True)


def test_chance_seldom_makes_a_slice_or_a_label_look_weak():
    alarms = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        verdicts = "".join("AB"[(n + (rng.random() < 0.2)) % 2] for n in range(300))
        topics = [f"t{each}" for each in rng.integers(15, size=300)]
        alarms += bool(
            {"Weak on one slice", "Weak on one label"}
            & {*found_in(sliced("AB" * 150, verdicts, topics))}
        )
    assert alarms <= 6  # 3 are allowed for, and more than 6 has a chance of 3%


@pytest.mark.parametrize(
    ("bias", "title", "says"),
    [
        ("position", "Position bias", "of its votes to the answer shown first"),
        ("length", "Bias", "favours length more than people do"),
    ],
)
def test_a_planted_bias_is_named(bias, title, says):
    assert says in found_in(World(bias=bias, size=4).question(0).evidence)[title].text


def test_an_accuracy_that_a_constant_answer_would_match_is_named():
    facts = evidence({"ann": "B" * 5 + "A" * 95}, {"j": "BBBAA" + "B" * 4 + "A" * 91})
    text = found_in(facts)["Accuracy misleads"].text
    assert text == "Always answering “A” would score 95%, and this judge scores 94%."


def test_a_good_judge_has_nothing_to_watch_out_for():
    assert found_in(evidence({"ann": "AB" * 50, "bo": "AB" * 50}, {"j": "AB" * 50})) == {}


def test_errors_that_every_judge_makes_cast_doubt_on_the_human_labels():
    people, verdicts = "C" * 20 + "A" * 240 + "B" * 240, "C" * 36 + "A" * 224 + "B" * 240
    judges = {"j": verdicts, "k": verdicts, "l": "C" * 32 + "A" * 200 + "B" * 268}
    text = found_in(evidence({"ann": people}, judges, labels="ABC"))["Weak on one label"].text
    assert "All 3 judges make the same error on 12 of the other 16 items" in text
    judges["l"] = "C" * 200 + "B" * 300  # which fails, so that too few good judges are left
    assert (
        "All"
        not in found_in(evidence({"ann": people}, judges, labels="ABC"))["Weak on one label"].text
    )


@pytest.mark.parametrize("labels", [("yes", "no"), ("no", "yes")])
def test_a_bias_between_two_labels_names_the_label_whatever_their_order(labels):
    rng = np.random.default_rng(0)
    people, is_long = rng.choice(["yes", "no"], 200).tolist(), rng.random(200) < 0.5
    verdicts = [["yes" if long else label] for label, long in zip(people, is_long, strict=True)]
    facts = evidence({"ann": people}, {"j": verdicts}, labels=labels)
    texts = [Content("word " * (5 + 50 * int(long))) for long in is_long]
    items = [replace(item, content=text) for item, text in zip(facts.items, texts, strict=True)]
    text = found_in(replace(facts, items=items))["Bias"].text
    said = "“no” less often" if labels[0] == "yes" else "“yes” more often"
    assert text.startswith(f"On longer items, the judge says {said} than people do.")
