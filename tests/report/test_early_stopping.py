"""Passing and failing at planned looks, on plain evidence."""

import re
from collections import Counter
from dataclasses import replace

import pytest
from scipy.stats import binomtest

from blindcal.analysis.evidence import HumanAnswer
from blindcal.analysis.looks import looks_of
from blindcal.config.settings import Requirements
from blindcal.decisions.early_stopping import all_decided_at
from blindcal.decisions.standing import verdict_on
from blindcal.report.document import build_report
from blindcal.sampling.design import TopUp
from tests.report.evidence import evidence, html_of

TRUTH = "AB" * 100
ON = {"sampling": {"early_stopping": True}}
BY_ACCURACY = {"min_kappa": None, "min_accuracy": 0.7}
WAVES = [look.keys for look in looks_of(evidence({"ann": TRUTH}, {}, **ON))]
ORDER = sorted(range(200), key=lambda n: -sum(f"item-{n}" in keys for keys in WAVES))


def labels(places=range(200)):
    """People's labels on the items at these places of the sample's order."""
    chosen = {ORDER[place] for place in places}
    return "".join(label if n in chosen else "." for n, label in enumerate(TRUTH))


def wrong_at(places):
    chosen = {ORDER[place] for place in places}
    return "".join("AB"[label == "A"] if n in chosen else label for n, label in enumerate(TRUTH))


def study(people=TRUTH, judge=TRUTH, **config):
    config = ON | {"requirements": BY_ACCURACY} | config
    people = people if isinstance(people, dict) else {"ann": people}
    return evidence(people, {"j": judge}, **config)


def judged(facts):
    return build_report(facts).schemes["q"].judges["j"]


def decision(facts):
    verdict = judged(facts).verdict
    return verdict.status, verdict.decided_at


@pytest.mark.parametrize(("judge", "status"), [(TRUTH, "pass"), (wrong_at(range(200)), "fail")])
def test_a_clear_judge_is_decided_at_the_first_look_even_while_labelling_is_open(judge, status):
    facts = study(labels(range(25)), judge, interim=True)
    assert decision(facts) == (status, 25)
    assert all_decided_at(facts) == 25


def test_figures_at_a_stop_have_the_looks_interval_and_are_never_called_95_percent():
    facts = study(labels(range(50)), wrong_at([0, 1]))
    found = judged(facts)
    expected = binomtest(48, 50).proportion_ci(0.99, "wilson")
    assert (found.verdict.status, found.verdict.decided_at) == ("pass", 50)
    assert (found.accuracy.low, found.accuracy.high) == pytest.approx(tuple(expected))
    assert found.deciding.accuracy == found.accuracy
    html = html_of(facts)
    assert "99% intervals" in html
    assert "95% interval" not in html and "Intervals are 95%" not in html


def test_each_view_names_its_level_and_no_labels_are_called_saved():
    def views(facts):
        found = re.findall(
            r'<section class="view" id="q1-(\w+)">(.*?)</section>', html_of(facts), re.S
        )
        return dict(found)

    stopped = views(study(labels(range(50)), wrong_at([0, 1])))
    assert all("Intervals are 99%" in stopped[name] for name in ("rates", "errors", "humans"))
    assert "Extra labels needed without the judge" in stopped["rates"]
    assert "saved" not in stopped["rates"]
    assert "stop early" not in views(study(sampling={}))["rates"]


def test_the_quickest_items_are_never_tested():
    facts = study(labels(range(1, 200)))
    assert decision(facts) == ("inconclusive", None)
    assert "the first 25 items" in judged(facts).verdict.reason
    assert decision(study(labels(range(1, 200)), sampling={})) == ("pass", None)


@pytest.mark.parametrize(("labelled", "errors"), [(90, 18), (200, 47)])
def test_a_95_percent_interval_gives_no_pass_between_looks_or_at_the_last(labelled, errors):
    judge = wrong_at(n * labelled // errors for n in range(errors))
    assert decision(study(labels(range(labelled)), judge, sampling={}))[0] == "pass"
    assert decision(study(labels(range(labelled)), judge)) == ("inconclusive", None)


def test_a_look_waits_for_every_rater_and_a_skip_stands_in_for_a_label():
    facts = study({"ann": TRUTH, "bob": labels(range(1, 25))}, human={"num_raters": 2})
    assert decision(facts) == ("inconclusive", None)
    assert decision(replace(facts, skips=Counter([f"item-{ORDER[0]}"]))) == ("pass", 25)


@pytest.mark.parametrize(("skipped", "expected"), [(2, ("pass", 23)), (3, ("inconclusive", None))])
def test_an_early_look_with_many_skips_is_not_tested(skipped, expected):
    skips = Counter(f"item-{n}" for n in ORDER[:skipped])
    assert decision(replace(study(labels(range(skipped, 25))), skips=skips)) == expected


def test_a_later_look_can_take_a_pass_away_and_can_never_give_one():
    lucky = judged(study(judge=wrong_at(range(25, 200)))).verdict
    assert (lucky.status, lucky.decided_at) == ("inconclusive", None)
    assert "the pass does not count" in lucky.reason

    unlucky = judged(study(judge=wrong_at(range(20)))).verdict
    assert (unlucky.status, unlucky.decided_at) == ("fail", 25)
    assert "test it again on a fresh sample" in unlucky.warnings[0]

    unclear = judged(study(judge=wrong_at(range(25, 200, 3)))).verdict
    assert (unclear.status, unclear.decided_at) == ("pass", 25)
    assert "later check on 200 items was inconclusive" in unclear.warnings[0]


def test_an_adjudicated_label_counts_in_its_look():
    facts = study(labels(range(25)))
    changed = {f"item-{n}": HumanAnswer("cy", "AB"[TRUTH[n] == "A"]) for n in ORDER[:5]}
    assert decision(replace(facts, adjudications={"q": changed})) == ("inconclusive", None)


def test_other_requirements_are_tested_at_the_same_looks():
    report = build_report(study())

    def under(accuracy):
        required = Requirements(min_kappa=None, min_accuracy=accuracy)
        verdict = verdict_on("j", report.schemes["q"], None, report.run, required)
        return verdict.status, verdict.decided_at

    assert [under(0.9), under(0.98)] == [("pass", 100), ("inconclusive", None)]


def test_a_top_up_after_results_drops_the_looks_that_were_already_seen():
    facts = study()
    grown = replace(facts, sample=replace(facts.sample, top_ups=[TopUp(60, 200, True)]))
    assert decision(grown) == ("pass", 100)


def test_every_judge_must_be_decided():
    judges = {"good": TRUTH, "close": wrong_at(range(0, 200, 3))}
    assert all_decided_at(evidence({"ann": TRUTH}, judges, requirements=BY_ACCURACY, **ON)) is None
    assert all_decided_at(evidence({"ann": TRUTH}, {}, **ON)) is None


def test_a_report_without_early_stopping_has_none_of_its_fields():
    found = build_report(study(sampling={})).to_json()["schemes"]["q"]
    assert "early_stopping" not in found and "checks" not in found["judges"]["j"]
    assert "decided_at" not in found["judges"]["j"]["verdict"]
