import json
from dataclasses import replace

import pytest
from pytest import approx

from blindcal.analysis.evidence import SampleFacts
from blindcal.report.document import build_report
from blindcal.report.summary import headline_rows
from blindcal.report.verdict_lines import verdict_lines
from tests.report.evidence import evidence

GOLD = "AB" * 50


def scheme(*args, **kwargs):
    return build_report(evidence(*args, **kwargs)).to_json()["schemes"]["q"]


def judge(gold, verdicts, **kwargs):
    return scheme({"ann": gold}, {"j": verdicts}, **kwargs)["judges"]["j"]


@pytest.mark.parametrize(
    ("gold", "verdicts", "options", "status", "reason"),
    [
        (GOLD, GOLD, {}, "pass", "meets the required 0.6"),
        (GOLD, "A" * 99 + "B", {}, "fail", "below the required 0.6"),
        (GOLD, "A" * 100, {}, "fail", "the same verdict"),
        (GOLD[:20], "BA" + GOLD[2:20], {}, "inconclusive", "both sides"),
        (GOLD, GOLD, {"interim": True}, "inconclusive", "interim"),
        ("A" * 50, "A" * 50, {}, "inconclusive", "one label"),
        ("A", "B", {"labels": "ABCDE"}, "inconclusive", "too few"),
        ("..", "AB", {"requirements": {"min_kappa": None}}, "inconclusive", "human label"),
        (GOLD, "BA" * 2 + GOLD[4:], {"requirements": {"min_accuracy": 0.999}}, "fail", "Accuracy"),
        (GOLD, GOLD + "?" * 20, {}, "fail", "100 of 120"),
        (GOLD, GOLD + "A", {"strata": "x" * 100 + "y"}, "inconclusive", "stratum"),
        (GOLD, GOLD, {"strata": ["x"] * 100 + [None] * 99, "sample_only": True}, "pass", "Kappa"),
    ],
)
def test_the_verdict_gives_its_deciding_reason_first(gold, verdicts, options, status, reason):
    verdict = judge(gold, verdicts, **options)["verdict"]
    assert verdict["status"] == status
    assert reason in verdict["reasons"][0]


@pytest.mark.parametrize("silence", ".?")
def test_a_judge_that_answers_little_ranks_last_and_fails_on_coverage(silence):
    judges = {"shy": GOLD[:10] + silence * 90, "bold": "BA" * 5 + "B" + GOLD[11:]}
    report = build_report(evidence({"ann": GOLD}, judges))
    shy = report.to_json()["schemes"]["q"]["judges"]["shy"]
    assert [shy[key]["value"] for key in ("accuracy", "accuracy_all", "coverage")] == [1, 0.1, 0.1]
    assert shy["verdict"]["status"] == "fail"
    ranked = [(row["Judge"], row["Accuracy"]) for row in headline_rows(report)]
    assert ranked == [("bold", "89%"), ("shy", "10% of 100")]


@pytest.mark.parametrize(
    ("human", "gold", "right"),
    [({}, 100, 100), ({"gold_rater": "aaron"}, 2, 1), ({"gold": "majority"}, 99, 99)],
)
def test_gold_follows_its_rule(human, gold, right):
    found = scheme({"zoe": GOLD, "aaron": "AA"}, {"j": GOLD}, human=human)
    assert found["counts"]["gold"] == gold
    assert found["judges"]["j"]["accuracy"]["value"] == approx(right / gold)


def test_weights_follow_the_labels_given_not_the_items_drawn():
    sample = SampleFacts("stratified", {"x": 90, "y": 10})
    found = judge("A...AAAA", "AAAABBBB", strata="xxxxyyyy", sample=sample)
    assert found["accuracy"]["value"] == approx(0.9)
    assert found["confusion"]["counts"] == [[1, 4], [0, 0]]


def test_unblinded_answers_are_left_out_and_counted():
    given = evidence({"ann": "ABAB"}, {"j": "BBAB"})
    first = given.answers["q"]["item-0"]
    first[0] = replace(first[0], blindness="unblinded")
    found = build_report(given).to_json()["schemes"]["q"]
    assert (found["counts"]["gold"], found["counts"]["unblinded_labels"]) == (3, 1)
    assert found["judges"]["j"]["accuracy"]["value"] == 1


def test_groups_widen_the_kappa_interval():
    verdicts = "BA" * 10 + GOLD[20:]
    alone = judge(GOLD, verdicts)["cohen_kappa"]
    grouped = judge(GOLD, verdicts, groups=[str(n // 10) for n in range(100)])["cohen_kappa"]
    assert grouped["value"] == alone["value"]
    assert grouped["high"] - grouped["low"] > 2 * (alone["high"] - alone["low"])


def test_imported_labels_on_part_of_the_data_are_not_taken_for_a_random_sample():
    sample = SampleFacts("imported", {"x": 3})
    found = scheme({"ann": "AB"}, {"j": "ABA"}, strata=["x", "x", None], sample=sample)
    assert "not known to be a random sample" in " ".join(found["warnings"])


def test_one_vote_an_item_says_that_calibration_means_little():
    assert "means little" in judge("AB", "AB")["calibration"]["note"]
    assert judge("AB", ["AAB", "BBB"])["calibration"]["note"] is None


def test_every_pair_has_a_kappa_or_a_reason():
    pairs = scheme({"ann": "AB..", "bo": "..AB"}, {"j": "ABBA", "k": "ABBA"})["pairs"]
    kappas = {kind: [pair["cohen_kappa"]["value"] for pair in pairs[kind]] for kind in pairs}
    assert kappas == {"human_human": [None], "human_judge": [1, 1, -1, -1], "judge_judge": [1]}
    assert "no item in common" in pairs["human_human"][0]["cohen_kappa"]["note"]


def test_a_pair_keeps_its_kappa_and_nearly_its_interval_in_a_large_panel():
    two = {"ann": "AB" * 30, "bo": "AB" * 25 + "BA" * 5}
    crowd = {f"rater{n}": "AB" * n + "BA" * (30 - n) for n in range(21)}
    small, large = (scheme(people, {})["pairs"]["human_human"] for people in (two, two | crowd))
    assert len(large) == 253
    assert large[0]["cohen_kappa"] == approx(small[0]["cohen_kappa"], abs=0.02)
    assert large[0]["cohen_kappa"]["value"] == approx(2 / 3)


def test_the_report_is_repeatable_json_without_keys():
    model = {"endpoint_type": "openai", "model": "m", "api_key": "sk-secret"}
    given = evidence({"ann": "ABAB", "bo": "ABB"}, {"j": "AB?A"}, models=[model])
    text = json.dumps(build_report(given).to_json(), allow_nan=False)
    assert json.loads(text) == build_report(given).to_json()
    assert "sk-secret" not in text


def test_verdict_lines_keep_unreadable_votes_in_k():
    lines = verdict_lines(evidence({}, {"j": ["AA?", "???", "."]}))
    keys = ("instance_id", "modal_label", "confidence", "k", "samples")
    assert [[line[key] for key in keys] for line in lines] == [
        ["item-0", "A", 2 / 3, 3, ["A", "A", None]],
        ["item-1", None, None, 3, [None] * 3],
    ]
