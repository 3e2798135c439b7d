"""What the report concludes, and when it refuses to."""

import re
from dataclasses import replace

import pytest
from pytest import approx

from blindcal.analysis.evidence import SampleFacts
from blindcal.decisions.final_labels import final_labels
from blindcal.report.document import build_report
from tests.report.evidence import evidence, html_of

GOLD = "AB" * 50
THREE = dict.fromkeys("xyz", GOLD)


def scheme(*args, **kwargs):
    return build_report(evidence(*args, **kwargs)).to_json()["schemes"]["q"]


def judge(gold, verdicts, **kwargs):
    return scheme({"ann": gold}, {"j": verdicts}, **kwargs)["judges"]["j"]


def wrong_on(count, gold=GOLD):
    return gold[:count].translate(str.maketrans("AB", "BA")) + gold[count:]


def actions(found):
    return [advice["action"] for advice in found["advice"]]


def test_the_labels_said_to_be_needed_do_settle_it():
    undecided = scheme({"ann": GOLD}, {"j": wrong_on(16)})
    verdict = undecided["judges"]["j"]["verdict"]
    assert verdict["status"] == "inconclusive" and "Label more" in actions(undecided)
    times = 1 + -(-verdict["labels_needed"] // 100)
    assert judge(GOLD * times, wrong_on(16) * times)["verdict"]["status"] == "pass"
    assert judge(GOLD * (times // 2), wrong_on(16) * (times // 2))["verdict"]["status"] != "pass"


@pytest.mark.parametrize(("errors", "is_real"), [(5, False), (6, True)])
def test_a_lead_is_real_only_when_the_paired_test_says_so(errors, is_real):
    lead = scheme({"ann": GOLD}, {"worse": wrong_on(errors), "better": GOLD})["lead"]
    assert (lead["leader"], lead["only_leader"], lead["is_real"]) == ("better", errors, is_real)


def test_a_lead_within_one_group_is_not_real():
    groups = [str(n // 10) for n in range(100)]
    lead = scheme({"ann": GOLD}, {"worse": wrong_on(10), "better": GOLD}, groups=groups)["lead"]
    assert (lead["is_real"], lead["p_value"]) == (False, None)


def test_the_baseline_always_gives_the_commonest_label_by_weight():
    sample = SampleFacts("stratified", {"x": 90, "y": 10})
    baseline = scheme({"ann": "BAAA"}, {"j": "BAAA"}, strata="xyyy", sample=sample)["baseline"]
    assert (baseline["label"], baseline["accuracy_all"]["value"]) == ("B", approx(0.9))


def test_a_gate_counts_what_it_lets_through_and_what_it_blocks():
    gate = judge("PPPPPPFFFF", "PPPPPFPPFF", labels="PF", scheme={"failing_label": "F"})["failing"]
    assert gate["counts"] == {"let_through": 2, "wrongly_blocked": 1}
    assert (gate["let_through"]["value"], gate["let_through"]["n"]) == (0.5, 4)
    assert (gate["wrongly_blocked"]["value"], gate["lean"]) == (approx(1 / 6), "neither")
    lenient = judge(GOLD, "A" * 40 + GOLD[40:], scheme={"failing_label": "B"})
    assert lenient["failing"]["lean"] == "lenient"


def test_the_funnel_names_every_loss():
    people, strata = {"ann": "AAAA..", "bo": "AAAB.."}, [*"xxxxx", None]
    found = scheme(people, {"j": "A?.AAA"}, strata=strata, human={"gold": "majority"})
    losses = {name: n for name, n in found["judges"]["j"]["funnel"].items() if n}
    named = ("not_sampled", "unlabelled", "tied_gold", "no_reply", "unreadable", "counted")
    assert losses == {"all": 6, **dict.fromkeys(named, 1)}


def test_shaky_gold_is_blamed_before_the_judge():
    shaky = scheme({"ann": GOLD, "bo": wrong_on(40)}, {"j": "A" * 100})
    assert shaky["humans"]["raters"]["bo"]["agreement"]["value"] == approx(0.6)
    assert shaky["humans"]["is_shaky"] and actions(shaky)[0] == "Clarify the guidelines"
    firm = scheme(THREE, {"j": "A" * 100})
    assert actions(firm) == ["Change the judge", "Add examples to the judge's prompt"]


def test_results_are_broken_down_by_slice_and_by_unanimity():
    found = scheme(
        {"ann": GOLD, "bo": wrong_on(10)}, {"j": wrong_on(20)}, groups="x" * 50 + "y" * 50
    )
    shares = [
        {value: figure["value"] for value, figure in breakdown["accuracy"].items()}
        for breakdown in found["judges"]["j"]["breakdowns"]
    ]
    assert shares == [{"x": 0.6, "y": 1}, {"split": 0, "unanimous": approx(80 / 90)}]


@pytest.mark.parametrize(
    ("people", "verdicts", "options", "status", "says"),
    [
        (THREE, GOLD, {}, "pass", "match"),
        (THREE, GOLD[:50] + "?" * 50, {}, "fail", "not clearly"),
        ({"x": GOLD}, GOLD, {}, "untested", "no item has two labels"),
        ({"x": GOLD, "y": GOLD[:29]}, GOLD, {}, "untested", "more than 29"),
        (dict.fromkeys("xyz", "B" * 5 + "A" * 95), "A" * 100, {}, "withheld", "“A” passes too"),
        (THREE, wrong_on(10), {"groups": [str(n // 10) for n in range(100)]}, "withheld", "group"),
        (THREE, GOLD, {"interim": True}, "withheld", "interim"),
    ],
)
def test_replacing_a_person(people, verdicts, options, status, says):
    test = scheme(people, {"j": verdicts}, **options)["judges"]["j"]["alt_test"]
    assert test["status"] == status and says in test["reason"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "certified"),
        ({"calibration": {"max_error": 0.01}}, "none"),
        ({"interim": True}, "withheld"),
        (
            {"strata": "xy" * 50, "sample": SampleFacts("stratified", {"x": 900, "y": 99})},
            "withheld",
        ),
        (
            {"strata": ["x"] * 100 + [None], "sample": SampleFacts("imported", {"x": 101})},
            "withheld",
        ),
    ],
)
def test_a_threshold_is_certified_only_on_a_closed_sample_of_equal_chances(options, status):
    assert judge(GOLD, GOLD, **options)["calibration"]["certified"]["status"] == status


def test_no_threshold_is_verified_on_the_labels_that_a_judge_was_tuned_on():
    given = replace(evidence({"ann": GOLD}, {"tuned": GOLD, "j": GOLD}), tuned_judges=["tuned"])
    judges = build_report(given).schemes["q"].judges
    tuned, other = (judges[name].calibration.certified for name in ("tuned", "j"))
    assert (tuned.status, tuned.threshold, other.status) == ("withheld", None, "certified")
    assert "Label a fresh blind sample to verify a threshold" in html_of(given)


def test_self_consistency_and_score_variance():
    found = judge("BBA", ["BBBA", "BBBB", "ABAA"])["calibration"]
    assert found["self_consistency"]["value"] == approx(0.8333, abs=1e-4)
    assert found["score_variance"]["value"] == approx(0.125)
    assert "ignore" in judge("AB", ["AAA", "BBB"])["calibration"]["note"]
    assert judge("AB", "AB")["calibration"]["self_consistency"]["value"] is None


def test_unreadable_votes_do_not_agree_with_each_other():
    found = judge("AAB", ["AB???", "AAB??", "B????"])["calibration"]
    assert found["self_consistency"]["value"] == approx((1 / 2 + 2 / 3) / 2)
    assert found["self_consistency"]["n"] == 2
    lone = judge("AB", ["A??", "B??"])["calibration"]["self_consistency"]
    assert lone["value"] is None and "two votes with a label" in lone["note"]
    assert judge("AB", ["AA?", "BBB"])["calibration"]["never_varied"] is False


def test_the_true_rate_takes_the_judges_errors_out():
    strata = ["x"] * 100 + [None] * 900
    rates = judge("AAAB" * 25, "AABB" * 250, strata=strata)["rates"]
    assert (rates["A"]["judge_only"]["value"], rates["A"]["corrected"]["value"]) == (0.5, 0.75)
    assert rates["A"]["labels_worth"] > 0


def test_disagreements_are_bounded_shared_among_judges_and_most_confident_first():
    judges = {"bad": [each * 3 for each in wrong_on(100)], "good": ["BBA", *GOLD[1:]]}
    found = scheme({"ann": GOLD}, judges)["disagreements"]
    assert (found["count"], len(found["shown"])) == (101, 40)
    assert (found["shown"][-1]["judge"], found["shown"][-1]["votes"]) == ("good", {"B": 2, "A": 1})


def test_no_verdict_is_shown_on_an_item_that_still_wants_a_label():
    found = scheme({"ann": "AA", "bo": "A."}, {"j": "BB"}, human={"num_raters": 2})["disagreements"]
    assert (found["count"], [each["item"] for each in found["shown"]]) == (2, ["item-0"])


def test_a_constant_judge_gets_no_credit_for_the_strata():
    frame = {f"item-{n}": "AB"[n % 2] for n in range(1000)}
    sample = SampleFacts("stratified", {"A": 500, "B": 500}, frame=frame)
    found = judge(wrong_on(10), "A" * 1000, strata=[*GOLD, *[None] * 900], sample=sample)
    assert found["rates"]["A"]["labels_worth"] < 20


def test_many_ties_are_warned_of_and_certify_nothing():
    found = scheme({"ann": GOLD, "bo": wrong_on(30)}, {"j": GOLD}, human={"gold": "majority"})
    assert "split on 30 of 100" in found["warnings"][0] and "Use j" not in actions(found)
    assert found["judges"]["j"]["calibration"]["certified"]["status"] == "withheld"


GATED = {"labels": "PF", "scheme": {"failing_label": "F"}}


@pytest.mark.parametrize("required", [{"min_recall": {"F": 0.85}}, {"max_let_through": 0.15}])
def test_a_judge_that_is_silent_on_the_failing_items_does_not_pass(required):
    gold, verdicts = "F" * 80 + "P" * 920, "?" * 45 + "F" * 35 + "P" * 920
    found = scheme({"ann": gold}, {"j": verdicts}, **GATED, requirements=required)
    figures = found["judges"]["j"]
    assert figures["per_label"]["F"]["recall_all"]["value"] == approx(35 / 80)
    assert figures["verdict"]["status"] == "inconclusive"
    assert figures["verdict"]["reasons"][0].startswith("Counting a missing verdict as a miss")
    assert "no verdict on 45 of the 80 items that people labelled “F”" in " ".join(
        found["warnings"]
    )


@pytest.mark.parametrize(("failing", "status"), [(22, "inconclusive"), (35, "pass")])
def test_letting_none_through_passes_only_where_wilson_agrees(failing, status):
    gold = "F" * failing + "P" * 200
    found = judge(gold, gold, **GATED, requirements={"max_let_through": 0.1})
    assert found["verdict"]["status"] == status


@pytest.mark.parametrize("kind", ["radio", "span"])
def test_the_gold_rule_says_where_no_majority_is_taken(kind):
    facts = evidence(
        {"ann": ".."}, {}, scheme={"annotation_type": kind}, human={"gold": "majority"}
    )
    described = build_report(facts).to_json()["run"]["gold"]["description"]
    assert ("spans have no majority" in described) == (kind == "span")


def test_an_accuracy_requirement_on_spans_alone_is_refused():
    with pytest.raises(ValueError, match="does not apply to spans"):
        scheme(
            {"ann": "A"}, {}, scheme={"annotation_type": "span"}, requirements={"min_accuracy": 1}
        )


def test_recall_is_only_as_sure_as_the_groups_that_hold_the_label():
    gold = "F" * 100 + "P" * 300
    groups = [str(n // 50) if n < 100 else f"own {n}" for n in range(400)]
    found = judge(gold, gold, groups=groups, **GATED, requirements={"max_let_through": 0.1})
    assert found["failing"]["let_through"]["high"] > 0.5
    assert found["verdict"]["status"] == "inconclusive"


def test_a_constant_judge_is_neither_delivered_nor_certified_for_being_right_more_often():
    gold = "F" * 70 + "P" * 1430
    judges = {"always": "P" * 1500, "catcher": "F" * 150 + "P" * 1350}
    facts = evidence({"ann": gold + "."}, {n: v + "P" for n, v in judges.items()}, **GATED)
    report = build_report(facts)
    found = report.to_json()["schemes"]["q"]
    assert found["lead"]["leader"] == "always"
    assert found["judges"]["always"]["calibration"]["certified"]["status"] == "withheld"
    assert list(final_labels(facts, report, None))[-1].source == "judge: catcher"
    assert re.search(r'class="grow answer">.*?<bdi>(\w+)', html_of(facts))[1] == "catcher"


def test_a_tuned_judge_that_passes_is_to_be_confirmed_and_not_yet_used():
    facts = replace(evidence({"ann": GOLD, "bo": GOLD}, {"j": GOLD}), tuned_judges=["j"])
    assert actions(build_report(facts).to_json()["schemes"]["q"]) == ["Confirm it on new items"]


def test_labels_that_the_data_cannot_supply_are_not_the_first_advice():
    found = scheme({"ann": "AB" * 30, "bo": "AB" * 30}, {"j": "BB" * 14 + "AB" * 16})
    assert actions(found) == ["Add examples to the judge's prompt", "Label more"]
