import json
from dataclasses import replace

import pytest
from pytest import approx

from blindcal.analysis.evidence import HumanAnswer, ItemFacts, JudgeFacts, SampleFacts
from blindcal.items.content import Content
from blindcal.items.style import Style
from blindcal.report.document import build_with_items
from blindcal.report.html import render_html
from blindcal.schemes.votes import Rules, Vote
from tests.report.simulation import World


def found(evidence):
    document, items = build_with_items(evidence)
    assert "sways the judge more" in render_html(document, items)
    report = document.to_json()
    return report["schemes"]["q"]


def by_hand(contents, people, votes, systems=None):
    """`votes` has each item's votes by order, in the terms of the answers."""
    question = World(pairs=bool(contents[0].responses), items=1).question(0)
    scheme, keys = question.scheme, list(map(str, range(len(contents))))
    fields = [{"by0": a, "by1": b} for a, b in systems or ["xy"] * len(keys)]
    verdicts = {
        key: scheme.reduce(
            [
                Vote(v, None if v else "no", order=o)
                for v, o in zip(cast, scheme.orders, strict=True)
            ],
            Rules(key, scheme.orders),
        )
        for key, cast in zip(keys, votes, strict=True)
    }
    return replace(
        question.evidence,
        items=[
            ItemFacts(*row) for row in zip(keys, fields, ["all"] * len(keys), contents, strict=True)
        ],
        sample=SampleFacts("all", {"all": len(keys)}),
        answers={
            "q": {
                key: [HumanAnswer("person", label)] for key, label in zip(keys, people, strict=True)
            }
        },
        judges=[JudgeFacts("j", "j", {"q": verdicts})],
    )


def pairs(count):
    return [Content(f"Prompt {n}", responses=("Short", "Much longer")) for n in range(count)]


@pytest.mark.parametrize(
    ("is_pair", "bias"),
    [
        (True, "position"),
        (True, "bold"),
        (True, "self_preference"),
        (False, "length"),
        (True, None),
    ],
)
def test_a_planted_bias_is_flagged_and_nothing_else(is_pair, bias):
    audits = found(World(is_pair, bias, 4).question(1).evidence)["judges"]["j"]["biases"]["audits"]
    assert {name for name, audit in audits.items() if audit["finding"] == "bias"} == {bias} - {None}


def test_length_correlates_with_the_score_in_characters():
    lengths = [420, 380, 510, 120, 460, 490, 90, 350, 130, 400]
    evidence = by_hand([Content("字" * n) for n in lengths], "AB" * 5, "AAABAABABA")
    length = found(evidence)["judges"]["j"]["biases"]["audits"]["length"]
    assert length["judge"]["value"] == approx(0.9522, abs=1e-4)
    assert length["finding"] == "too_little_data"


def test_how_often_judge_and_people_choose_the_longer():
    votes = ["BB", "BB", "AB", "BB", "AB", [None, "tie"]]
    judge = found(by_hand(pairs(6), ["A", "B", "A", "tie", "A", "tie"], votes))["judges"]["j"]
    chose = judge["biases"]["audits"]["length"]["chose_longer"]
    assert [(each["value"], each["n"]) for each in chose.values()] == [(1, 3), (0.25, 4)]


def test_a_family_that_is_always_longer_cannot_be_told_from_length():
    evidence = by_hand(pairs(40), "AB" * 20, ["BB"] * 39 + ["AA"], [("other", "own-7b")] * 40)
    audits = found(evidence)["judges"]["j"]["biases"]["audits"]
    own = audits["self_preference"]
    assert audits["length"]["finding"] == "bias"
    assert (own["finding"], own["effect"]["value"]) == ("too_little_data", None)
    assert "cannot be told apart" in own["note"]


def test_systems_that_never_meet_get_no_rating():
    ranking = found(by_hand(pairs(4), "AABA", ["AA"] * 4, ["ab", "ab", "cd", "cd"]))["humans"][
        "ranking"
    ]
    assert [each["value"] for each in ranking.values()] == [None] * 4
    assert "never meet" in ranking["a"]["note"]


def test_two_systems_lead_with_the_win_rate_whichever_side_they_are_on():
    systems, people = [("new", "old"), ("old", "new")] * 20, "AB" * 16 + "BA" * 4
    scheme = found(by_hand(pairs(40), people, ["BB", "AA"] * 20, systems))
    judge = scheme["judges"]["j"]
    duel = judge["head_to_head"]
    assert (duel["system"], duel["judge_only"]["value"]) == ("new", 0)
    assert duel["corrected"]["value"] == approx(0.8)
    assert [(each["above"], each["is_clear"]) for each in judge["departures"]] == [("new", True)]
    assert "won every pair" in judge["ranking"]["old"]["note"]


def test_format_is_counted_as_markdown_writes_it():
    text = "## Plan\n- one\n2. two\n3、三\n**Bold** and 2 * 3 * 4 #tag\n-5 degrees"
    assert Style.of(text) == (len(text), 1, 3, 1)


def test_a_system_without_a_label_costs_the_others_nothing():
    evidence = by_hand(pairs(5), "AAAAA", ["AA"] * 5, ["ab"] * 4 + ["cd"])
    del evidence.answers["q"]["4"]
    people = found(evidence)["humans"]
    assert [each["value"] is None for each in people["ranking"].values()] == [
        False,
        False,
        True,
        True,
    ]
    assert people["rank_ranges"]["a"] == [1, 2]


def test_the_length_of_a_chat_is_that_of_its_judged_turn():
    lengths = [420, 380, 510, 120, 460, 490, 90, 350, 130, 400]
    chats = [
        [{"role": "user", "content": "?" * (2000 - 3 * n)}, {"role": "ai", "content": "字" * n}]
        for n in lengths
    ]
    evidence = by_hand([Content(json.dumps(each)) for each in chats], "AB" * 5, "AAABAABABA")
    length = found(evidence)["judges"]["j"]["biases"]["audits"]["length"]
    assert length["judge"]["value"] == approx(0.9522, abs=1e-4)
