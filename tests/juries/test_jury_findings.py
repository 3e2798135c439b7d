"""A jury's verdicts and figures, from evidence."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from blindcal.analysis.batches.rates import label_to_flag
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts, SampleFacts
from blindcal.analysis.findings import measure_question
from blindcal.analysis.juries.findings import beside_member, measure_jury
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.outcomes import label_outcomes, rating_outcome
from blindcal.config.scores import Scoring
from blindcal.report.document import build_with_items
from blindcal.report.html import render_html
from blindcal.schemes.votes import Verdict, Vote
from tests.juries.panels import Panel, asked, kappa_of, with_jury
from tests.report.evidence import evidence, html_of

FIVE_POINTS = (-1.2, -0.4, 0.4, 1.2)
CHOICES = Panel((0.5, 0.8, 1, 2), (-0.5, 0.5), missing=0.1, group_size=2)
RATINGS = Panel((0.5, 0.8, 1, 2), FIVE_POINTS, is_scale=True, shift=0.8, group_size=2)


def reported(facts):
    return build_with_items(facts)[0].schemes["q"]


def with_scores(facts, name, scores, **scoring):
    verdicts = {f"item-{at}": Verdict([Vote(score=s)], score=s) for at, s in enumerate(scores)}
    judge = JudgeFacts(name, name, {"q": verdicts}, scoring=Scoring(**scoring))
    return replace(facts, judges=[*facts.judges, judge])


@pytest.mark.parametrize("cuts", [(0,), FIVE_POINTS])
def test_a_jury_of_coin_flips_does_not_look_good(cuts):
    panel, rows = Panel((np.inf,) * 12, cuts, is_scale=len(cuts) > 1), []
    for seed in range(15):
        question, jury = asked(panel.study(seed, 50))
        rows.append([kappa_of(question, each).value for each in (jury, question.as_shipped(jury))])
    cross_fitted, in_sample = np.mean(rows, axis=0)
    assert abs(cross_fitted) < 0.08 and in_sample > 0.3
    found = measure_agreement(question, jury)
    shown = found.quadratic_kappa if panel.is_scale else found.cohen_kappa
    assert shown.value == rows[-1][0] and shown.low < 0 < rows[-1][1] < shown.high
    assert shown.low <= kappa_of(question, jury).low - (rows[-1][1] - rows[-1][0]) + 1e-9


@pytest.mark.parametrize("panel", [CHOICES, RATINGS])
def test_no_verdict_comes_from_a_fit_that_saw_its_group(panel):
    facts = panel.study(0, 60)
    question, jury = asked(facts)
    folds, verdicts = question.jury_of(jury).cross_fitted, question.all_verdicts(jury)
    assert all(folds[f"item-{at}"] == folds[f"item-{at + 1}"] for at in range(0, 60, 2))
    for fold in range(5):
        others = {key: each for key, each in question.answers.items() if folds[key] != fold}
        without, _ = asked(replace(facts, answers={"q": others}))
        unseen = without.all_verdicts(jury)
        for key in folds.keys() - others.keys():
            assert verdicts[key].label == unseen[key].label
            assert verdicts[key].confidence == approx(unseen[key].confidence, abs=1e-6)


@pytest.mark.parametrize("panel", [CHOICES, RATINGS])
def test_the_order_of_rows_changes_nothing(panel):
    facts = panel.study(1, 60, 40)
    (first, jury), (second, _) = asked(facts), asked(replace(facts, items=facts.items[::-1]))
    assert first.jury_of(jury).fit == second.jury_of(jury).fit
    assert first.all_verdicts(jury) == second.all_verdicts(jury)
    assert first.dealt_verdicts(jury) == second.dealt_verdicts(jury)


@pytest.mark.parametrize("panel", [CHOICES, RATINGS])
def test_a_stored_fit_gives_the_shipped_verdicts_whatever_the_labels(panel):
    facts = panel.study(2, 60, 40)
    question, jury = asked(facts)
    stored = JuryFit.model_validate_json(question.jury_of(jury).fit.model_dump_json())
    unlabelled, _ = asked(replace(facts, answers={}))
    shipped = question.all_verdicts(question.as_shipped(jury))
    assert unlabelled.all_verdicts(jury.frozen_at("q", None, stored)) == shipped
    assert not question.all_verdicts(jury.frozen_at("q", None))


@pytest.mark.parametrize("panel", [CHOICES, RATINGS])
def test_corrections_give_unlabelled_items_the_folds_weights_too(panel):
    question, jury = asked(panel.study(3, 40, 400))
    outcome = rating_outcome(question, jury) or label_outcomes(question, jury)[1]
    assert np.nansum(abs(outcome.raw - outcome.predicted)[40:]) > 0
    dealt, cross_fitted = question.dealt_verdicts(jury), question.all_verdicts(jury)
    assert all(dealt[key] == cross_fitted[key] for key in question.compare(jury).keys)


def test_sampling_weights_decide_which_member_counts():
    people, swapped = "AB" * 15, "BA" * 15
    judges = {"first": people + swapped, "second": swapped + people}
    for heavy, light in (("first", "second"), ("second", "first")):
        sample = SampleFacts("stratified", {heavy: 900, light: 100})
        strata = ["first"] * 30 + ["second"] * 30
        facts = evidence({"ann": people * 2}, judges, strata=strata, sample=sample)
        weights = measure_jury(*asked(with_jury(facts))).weights
        assert weights[heavy] > 0 > weights[light]


def test_an_item_without_any_vote_has_no_verdict():
    people = "AB" * 15
    facts = evidence({"ann": people}, {"a": ".?" + people[2:], "b": "?B" + people[2:]})
    found = reported(with_jury(facts)).judges["jury"]
    assert (found.accuracy.value, found.accuracy.n, found.funnel.no_reply) == (1, 29, 1)
    assert found.jury.missing_votes == {"a": 1, "b": 0}
    assert found.replies.votes == 0 and "no calls" in found.replies.first_try_rate.note


@pytest.mark.parametrize(
    ("people", "why"), [("AB" * 9, "takes 20 independent"), ("A" * 29 + "B", "two different")]
)
def test_an_unfitted_jury_is_null_with_a_reason_and_never_passes(people, why):
    facts = with_jury(evidence({"ann": people}, {"a": people}, requirements={"min_kappa": None}))
    found = reported(facts).judges["jury"]
    assert found.accuracy_all.value is None and why in found.cohen_kappa.note
    assert found.jury.weights == {"a": None} and found.rank is None
    assert found.verdict.status == "inconclusive" and why in found.verdict.reason
    assert why in html_of(facts)


def test_a_member_with_a_fitted_threshold_votes_with_its_scores():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=80) * 1000
    people, flips = ("".join("AB"[int(s > 600)] for s in x) for x in (scores, rng.permuted(scores)))
    found = []
    for threshold in ("auto", -1e9):
        facts = evidence({"ann": people}, {"coin": flips})
        question, jury = asked(
            with_jury(with_scores(facts, "s", scores, positive="B", threshold=threshold))
        )
        found.append(question.all_verdicts(jury))
    assert found[0] == found[1]
    assert measure_agreement(question, jury).cohen_kappa.value > 0.85


def test_scores_on_a_scale_become_ratings():
    people = "12345" * 8
    facts = evidence({"ann": people}, {}, labels="12345", scheme={"annotation_type": "likert"})
    facts = with_jury(with_scores(facts, "s", [0.1 * int(each) ** 2 for each in people]))
    found = reported(facts).judges["jury"]
    assert found.accuracy.value == 1 and found.jury.best_member is None
    assert "cannot be compared with its best member" in html_of(facts)


def test_log_probabilities_are_a_members_shares():
    people = "AB" * 20
    verdicts = {
        f"item-{at}": Verdict([Vote("A", probabilities={"A": 0.45, "B": b})], "A")
        for at, b in enumerate([0.01, 0.44] * 20)
    }
    facts = replace(evidence({"ann": people}, {}), judges=[JudgeFacts("p", "p", {"q": verdicts})])
    assert measure_agreement(*asked(with_jury(facts))).accuracy.value == 1


def test_a_jury_is_no_independent_rater():
    facts = CHOICES.study(4, 60)
    having, lacking = (
        measure_question(asked(each)[0])
        for each in (facts, replace(facts, judges=facts.judges[:-1]))
    )
    assert having.all_raters == lacking.all_raters
    assert having.pairs.judge_judge == lacking.pairs.judge_judge
    assert having.disagreements.shared == lacking.disagreements.shared


def test_the_report_says_whether_the_jury_is_worth_its_cost():
    useful = build_with_items(replace(RATINGS, noises=(0.5, 0.5)).study(5, 80))
    useless = build_with_items(Panel((0, 3)).study(5, 80))
    assert "jury is clearly better than its best member" in render_html(*useful)
    assert "not worth its cost" in render_html(*useless)
    assert useful[0].schemes["q"].by_merit[0][0] == "jury"
    found = useless[0].schemes["q"]
    assert found.judges["jury"].jury.best_member.name == found.by_merit[0][0] == "m0"
    assert "five-fold cross-fitting" in found.methods


def test_a_jury_that_fills_its_best_members_gaps_is_not_called_useless():
    people = "AB" * 20
    facts = evidence({"ann": people}, {"a": "." * 6 + people[6:], "b": people[:-6] + "." * 6})
    best = measure_jury(*asked(with_jury(facts))).best_member
    assert (best.outcome, best.unanswered, best.gain.n) == ("unclear", 6, 34)
    assert "answers more items" in best.conclusion


def test_a_member_that_is_passed_over_for_its_gaps_is_explained():
    people, wrong = "AB" * 50, "BA" * 50
    members = {"full": wrong[:20] + people[20:], "gappy": people[:70] + "." * 30}
    facts = with_jury(evidence({"ann": people}, members))
    best = measure_jury(*asked(facts)).best_member
    assert (best.name, best.outcome) == ("full", "better") and "its best" not in best.conclusion
    assert "gappy has a higher kappa than full, 1.00, but on only 70 of" in best.passed_over
    assert html_of(facts).count("(jury − gappy): 0.00") == 2  # the Summary and the Jury page


def test_a_member_listed_above_its_jury_claims_no_lead():
    people = "AB" * 50

    def erring(start, count):
        flipped = people[start + 1 : start + count + 1]
        return people[:start] + flipped + people[start + count :]

    members = {"a": erring(0, 2), "b": erring(10, 6), "c": erring(20, 6)}
    facts = with_jury(evidence({"ann": people}, members))
    found, page = reported(facts), html_of(facts)
    assert (found.by_merit[0][0], found.higher_than("a")) == ("a", "jury")
    assert "<bdi>jury</bdi> has a higher figure, but is not clearly better" in page
    assert "comes first of" not in page and "weights mean little" not in page


def test_the_weights_of_coin_flips_are_said_to_mean_little():
    assert "these weights mean little" in html_of(Panel((np.inf,) * 3).study(0, 60))


def test_a_jurys_gain_bears_its_own_name():
    question, jury = asked(Panel((0, 3)).study(5, 40))
    assert (
        "(duo − m0)" in beside_member(question, replace(jury, name="duo"), jury.members[0]).evidence
    )


def test_batches_flag_a_label_that_people_gave():
    scheme = evidence({"ann": "AAB"}, {}, labels="ABC").settings.schemes[0]
    assert label_to_flag(scheme, "AAB") == "B"
