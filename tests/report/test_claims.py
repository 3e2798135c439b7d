"""What a report claims follows from its figures."""

import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score

import blindcal
from blindcal.analysis.caveats import run_caveats
from blindcal.analysis.evidence import HumanAnswer
from blindcal.decisions.final_labels import final_labels
from blindcal.items.content import Content
from blindcal.report.document import build_report
from tests.report.evidence import evidence, html_of
from tests.report.simulation import World
from tests.report.test_biases import by_hand, pairs


def judge_in(facts, name="j"):
    return build_report(facts).schemes["q"].judges[name]


@pytest.mark.parametrize(
    ("origins", "status", "says"),
    [
        (["blind"], "enforced", "Blinding: Enforced"),
        (["blind", "unblinded"], "enforced", "Blinding: Enforced"),
        (["blind", "imported"], "partly", "Blinding: Partly enforced"),
        (["imported"], "unverified", "Not verified: the labels were imported"),
    ],
)
def test_blinding_is_claimed_only_for_labels_made_here(origins, status, says):
    answers = {f"item-{n}": [HumanAnswer("ann", "A", each)] for n, each in enumerate(origins)}
    facts = replace(evidence({}, {"j": "AB"}), answers={"q": answers})
    report, html = build_report(facts), html_of(facts)
    assert (report.to_json()["run"]["blinding"]["status"], says in html) == (status, True)
    assert ("cannot read replies" in html) == (status != "unverified")


@pytest.mark.parametrize("others", [1, 2, 3, 30])
@pytest.mark.parametrize("required", [{}, {"min_kappa": None, "min_accuracy": 0.3}])
def test_a_constant_judge_fails_and_is_told_why(others, required):
    people = {"ann": "B" * others + "A" * (60 - others)}
    question = build_report(evidence(people, {"j": "A" * 60}, requirements=required)).schemes["q"]
    verdict = question.judges["j"].verdict
    assert (verdict.status, verdict.labels_needed) == ("fail", None)
    assert "the same verdict, “A”, to all 60 items" in verdict.reason
    assert f"another label to {others} of 60" in verdict.reason
    assert "Label more" not in [each.action for each in question.advice]


@pytest.mark.parametrize(("people", "verdicts"), [("BAAAAA", "AAAAAA"), ("A" * 30, "A" * 30)])
def test_one_verdict_on_few_items_or_on_items_all_alike_is_no_proof(people, verdicts):
    assert judge_in(evidence({"ann": people}, {"j": verdicts})).verdict.status == "inconclusive"


def test_a_fail_beside_a_passed_alt_test_is_reconciled():
    rng = np.random.default_rng(1)

    def noisy(error):
        return "".join("AB"[(n + (rng.random() < error)) % 2] for n in range(300))

    people = {name: noisy(0.2) for name in ("ann", "bo", "cy")}
    facts = evidence(people, {"j": noisy(0.15)})
    judge = judge_in(facts)
    assert (judge.verdict.status, judge.alt_test.status) == ("fail", "pass")
    assert html_of(facts).count("passes the alternative annotator test and still fails") == 2


def test_the_chart_is_sorted_by_what_it_shows():
    people = {"ann": "B" * 10 + "A" * 90}
    judges = {"lazy": "B" + "A" * 99, "catcher": "B" * 22 + "A" * 78}
    question = build_report(evidence(people, judges)).schemes["q"]
    assert [name for name, _ in question.ranked] == ["lazy", "catcher"]
    rows = re.findall(r'<label for="q1j\d"><bdi>(\w+)', html_of(evidence(people, judges)))
    assert rows == ["catcher", "lazy"]


def test_a_small_bias_whose_interval_excludes_zero_is_present_but_small():
    found = {}
    for seed in range(12):
        facts = World(bias="length", size=0.6).question(seed).evidence
        audit = judge_in(facts).biases.audits["length"]
        if audit.effect.low > 0 and audit.effect.value < 0.1 and audit.finding != "bias":
            found[audit.finding] = html_of(facts)
    assert list(found) == ["small"]
    assert ">Present but small<" in found["small"]


@pytest.mark.parametrize(("reversed_share", "is_rated"), [(0, False), (0.02, False), (0.4, True)])
def test_style_is_held_equal_only_where_both_systems_write_both_ways(reversed_share, is_rated):
    rng, contents = np.random.default_rng(0), []
    for n in range(100):
        texts = ["x" * (100 + int(rng.exponential(1) ** 3 * 30) + 1), "x" * 100]
        contents.append(Content(str(n), responses=texts[:: -1 if n < 100 * reversed_share else 1]))
    labels = ["AB"[int(rng.random() < 0.3)] for _ in contents]
    question = build_report(by_hand(contents, labels, [2 * each for each in labels])).schemes["q"]
    for rater in (question.humans, question.judges["j"]):
        figures = [*rater.controlled_ranking.values(), rater.win_rates["x"].length_controlled]
        assert [each.value is not None for each in figures] == [is_rated] * 3
        assert is_rated or all("cannot be told apart" in each.note for each in figures)


def test_macro_f1_leaves_out_a_tie_that_nobody_gave():
    people, votes = "AAAABBBB", ["AA", "AA", "AB", "BB", "BB", "BB", "BB", "BA"]
    verdicts = [each[0] if each[0] == each[1] else "flipped" for each in votes]
    expected = f1_score([*people], verdicts, labels=["A", "B"], average="macro")
    assert judge_in(by_hand(pairs(8), people, votes)).macro_f1.value == approx(expected)


def test_a_verdict_whose_votes_tied_is_not_certified():
    facts = evidence(
        {"ann": "AB" * 50},
        {"j": [*["AA", "BB"] * 50, "AB", "AA"]},
        strata=["all"] * 100 + [None] * 2,
    )
    report = build_report(facts).model_dump()
    report["schemes"]["q"]["judges"]["j"]["calibration"]["certified"]["threshold"] = 0.5
    *_, tied, sure = final_labels(facts, type(build_report(facts))(**report), None)
    assert (tied.confidence, tied.certified, sure.certified) == (0.5, False, True)


def last_final_label(people, votes):
    """Of one more item, which has no human label and on which the judge is sure."""
    facts = evidence({"ann": people}, {"j": [*votes, "AAA"]}, strata=["all"] * len(people) + [None])
    report = build_report(facts)
    assert report.schemes["q"].judges["j"].calibration.certified.status == "certified"
    return [*final_labels(facts, report, None)][-1]


def test_no_verdict_is_certified_where_the_report_says_not_to_auto_accept():
    label = last_final_label("B" * 15 + "A" * 285, ["BBB"] + ["AAA"] * 299)
    assert (label.standing, label.certified) == ("fail", None)


def test_a_failing_judges_surest_verdicts_are_certified_with_a_warning():
    label = last_final_label("AB" * 100, ["AAA", "BBB"] * 50 + ["BBA", "AAB"] * 50)
    assert (label.standing, label.certified) == ("fail", True)
    assert "has not passed your requirements" in label.warning
    passing = last_final_label("AB" * 100, ["AAA", "BBB"] * 100)
    assert (passing.standing, passing.certified, passing.warning) == ("pass", True, None)


def test_paper_has_every_judge(page):
    facts = World(bias="bold", size=4).question(0).evidence
    fair = World().question(0).evidence.judges[0]
    page.set_content(html_of(replace(facts, judges=[*facts.judges, replace(fair, name="fair")])))
    flag = page.get_by_text("Evidence of bias", exact=True)
    assert not flag.is_visible()
    page.emulate_media(media="print")
    assert flag.is_visible()
    for name in ("j", "fair"):
        assert page.get_by_role(
            "group", name=f"Confusion matrix of {name}", exact=True
        ).is_visible()
    assert page.get_by_role("heading", name="Methods", exact=True).is_visible()
    assert page.locator(".item:visible").count() == page.locator(".item:has(.error)").count() > 40


@pytest.mark.parametrize(("again", "is_warned"), [(6, False), (7, True)])
def test_a_judge_that_often_had_to_be_asked_again_is_warned_of(again, is_warned):
    facts = evidence({"ann": "AB" * 30}, {"j": "AB" * 30})
    for verdict in [*facts.judges[0].verdicts["q"].values()][:again]:
        verdict.votes[0] = replace(verdict.votes[0], asked_again=True)
    warnings = " ".join(build_report(facts).schemes["q"].warnings)
    assert (f"asked again for {again} of its 60 votes" in warnings) == is_warned


@pytest.mark.parametrize("has_helped", [True, False])
def test_retries_are_credited_only_if_one_could_be_read(has_helped):
    facts = evidence({"ann": "AB" * 30}, {"j": "?" * 10 + "AB" * 25})
    for verdict in [*facts.judges[0].verdicts["q"].values()][: 10 + has_helped]:
        verdict.votes[0] = replace(verdict.votes[0], asked_again=True)
    warnings = " ".join(build_report(facts).schemes["q"].warnings)
    assert ("Without such retries" in warnings) == has_helped
    assert ("None of the second replies could be read" in warnings) != has_helped


@pytest.mark.parametrize(("openings", "said"), [(0, "not been opened."), (2, "opened 2 times.")])
def test_a_report_says_whether_the_test_set_was_opened(openings, said):
    facts = evidence({"ann": "AB" * 30}, {"j": "AB" * 30})
    facts = replace(facts, holdout=replace(facts.holdout, items=20, openings=openings))
    assert any(each.endswith(said) for each in run_caveats(facts))


def test_the_last_bin_of_scores_ends_at_no_impossible_score(tmp_path):
    rows = [{"human": ("fail", "pass")[n > 9], "score": n / 20} for n in range(21)]
    report = blindcal.audit(rows, human="human", judge="score", positive="pass")
    page = report.save(tmp_path / "out").read_text()
    assert ">0.9 to under 0.95<" in page and ">0.95 or more<" in page
    assert report.judge("score").score.edges[-1] == 1
