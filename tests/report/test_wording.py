"""A sentence of the report claims no more than was measured, and leaves out no caveat."""

import re
from dataclasses import replace

import pytest

import blindcal
from blindcal.analysis.evidence import JudgeFacts, JudgeProvenance, with_members
from blindcal.analysis.question import Question
from blindcal.decisions.results import decide_holdout
from blindcal.report.document import build_report
from blindcal.report.summary import headline_rows
from blindcal.sampling.holdout_state import HoldoutState
from tests.report.evidence import evidence, html_of
from tests.report.simulation import World
from tests.report.test_biases import by_hand, pairs

GOLD = "AB" * 100


def flipped(start, stop, gold=GOLD):
    return gold[:start] + gold[start:stop].translate(str.maketrans("AB", "BA")) + gold[stop:]


def text_of(page):
    return " ".join(re.sub(r"<[^>]+>", " ", page).split())


def methods_of(facts):
    return str(build_report(facts).schemes["q"].methods)


@pytest.fixture
def overfitted():
    """A tuned judge that is perfect on the open items, and wrong on 20 of 60 held-out ones."""
    facts = evidence({"ann": GOLD}, {"j": GOLD})
    held_out = evidence({"ann": GOLD[:60]}, {"j": flipped(0, 20)[:60]})
    (scheme,), chosen = facts.settings.schemes, build_report(facts).schemes["q"].judges["j"]
    result = decide_holdout(Question(held_out, scheme), held_out.judges[0], chosen)
    state = HoldoutState(60, 2, {"print-j": {scheme.wording: result.to_stored()}})
    return replace(facts, holdout=state, tuned_judges=["j"])


def test_the_terminal_gives_the_held_out_figures_that_decided_the_verdict(overfitted):
    (row,) = headline_rows(build_report(overfitted))
    assert (row["Verdict"], row["Accuracy"], row["Items"]) == ("fail", "67%", "60 of 60 held out")
    assert row["Agreement (95% interval)"].startswith("kappa 0.33")


def test_the_paragraph_for_a_paper_tells_of_tuning_and_of_the_held_out_test(overfitted):
    said = methods_of(overfitted)
    assert "We tuned j after seeing results on these labels" in said
    assert "leave out a held-out test set of 60 items" in said
    assert "Kappa on the held-out test set was 0.33" in said and "opened 2 times" in said
    plain = methods_of(evidence({"ann": GOLD}, {"j": GOLD}))
    assert "tuned" not in plain and "held-out" not in plain


def test_the_paragraph_for_a_paper_says_that_a_figure_skips_items_without_a_verdict():
    said = methods_of(evidence({"ann": GOLD}, {"all": GOLD, "some": "?" * 120 + GOLD[120:]}))
    assert "for all and" in said and "for some (on the 80 items with a verdict)" in said


@pytest.mark.parametrize(("third", "is_clear"), [(flipped(4, 15), False), (flipped(0, 20), True)])
def test_the_most_accurate_judge_is_tested_against_every_other(third, is_clear):
    """The runner-up has the leader's errors and six more. The third may err on other items."""
    judges = {"best": flipped(0, 4), "second": flipped(0, 10), "third": third}
    facts = evidence({"ann": GOLD}, judges)
    lead, page = build_report(facts).schemes["q"].lead, html_of(facts)
    assert (lead.runner_up, lead.is_real) == ("second", True)
    assert ("clearly the most accurate of the 3" in page) == is_clear
    assert ("<bdi>third</bdi> is too close to tell apart" in page) != is_clear


def test_a_failed_alt_test_is_not_put_down_to_raters_who_agree_closely():
    people = {"ann": GOLD} | dict.fromkeys(["bo", "cy", "di"], flipped(0, 100))
    question = build_report(evidence(people, {"j": GOLD})).schemes["q"]
    verdict = question.judges["j"].verdict
    assert question.humans.is_shaky and verdict.status == "pass"
    assert "fails the alternative annotator test" in verdict.alt_test_note
    assert "agree more closely" not in verdict.alt_test_note


@pytest.mark.parametrize(
    ("verdicts", "action"),
    [
        (flipped(0, 6)[:40], "Label more"),
        (flipped(0, 20)[:40], "Change the judge"),
        ([""] * 10 + [*GOLD[10:40]], "Get more verdicts from the judge"),
    ],
)
def test_an_audit_advises_no_new_run(verdicts, action):
    rows = [{"human": human, "llm": llm} for human, llm in zip(GOLD[:40], verdicts, strict=True)]
    report = blindcal.audit(rows, human="human", judge="llm").to_dict()
    advice = report["schemes"]["label"]["advice"]
    assert "new run" not in next(each["why"] for each in advice if each["action"] == action)


def test_an_audit_says_which_spellings_it_took_for_one_label():
    rows = [{"human": "pass", "llm": "PASS"}, {"human": "Pass", "llm": "PASS"}]
    rows += [{"human": "fail", "llm": "fail"}]
    said = blindcal.audit(rows, human="human", judge="llm").to_dict()["run"]["description"]
    assert "Matched “Pass”, “pass” to “PASS”." in said and "to “fail”" not in said


def test_the_methods_explain_their_terms():
    page = html_of(evidence({"ann": GOLD}, {"j": GOLD}))
    assert "A fingerprint is a hash of" in page and "a Bayesian bootstrap" in page


def test_the_error_rate_under_a_verified_threshold_is_that_thresholds():
    votes = ["AAAAA", "BBBBB"] * 50 + ["BBBBA", "AAAAB"] * 50  # four of five are always wrong
    page = html_of(evidence({"ann": GOLD}, {"j": votes}))
    card = text_of(page).split("You can auto-accept verdicts from a confidence of 100%")[1]
    assert re.search(r"Items to auto-accept 50% .*? Error rate among them 0% ", card)
    assert re.search(r"Items at least 80% confident 100% .*? Error rate among them 50% ", card)


def test_a_small_bias_is_not_promised_where_its_interval_allows_a_large_one():
    seen = set()
    for seed in range(12):
        facts = World(bias="length", size=0.6).question(seed).evidence
        test = build_report(facts).schemes["q"].judges["j"].biases.audits["length"]
        if test.finding == "small":
            seen.add((test.effect.high >= 0.1, "may not be small" in html_of(facts)))
    assert (True, True) in seen and seen <= {(True, True), (False, False)}


def test_pairs_explain_their_macro_f1_and_their_votes():
    facts = by_hand(pairs(8), "AAAABBBB", ["AA", "AA", "AB", "BB", "BB", "BB", "BB", "BA"])
    judge = replace(facts.judges[0], provenance=JudgeProvenance(k=1))
    page = html_of(replace(facts, judges=[judge]))
    assert "does not make “tie” a label in use" in page and "in each order shown: 1." in page


def test_a_jury_is_not_counted_among_the_judges_that_share_an_error():
    people, verdicts = "C" * 20 + "A" * 240 + "B" * 240, "C" * 36 + "A" * 224 + "B" * 240
    facts = evidence({"ann": people}, dict.fromkeys("jkl", verdicts), labels="ABC")
    jury = JudgeFacts("jury", "print-jury", {}, provenance=JudgeProvenance(members=[*"jkl"]))
    page = html_of(replace(facts, judges=with_members([*facts.judges, jury])))
    assert "All 3 judges make the same error" in page and "All 4 judges" not in page
