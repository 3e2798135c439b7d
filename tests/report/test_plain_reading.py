"""A reader who has never seen a report takes from it only what the data shows."""

import random
import re
from dataclasses import replace

import pytest

import blindcal
from blindcal.analysis.evidence import ItemFacts, SampleFacts
from blindcal.analysis.provenance import describe_run
from blindcal.items.content import Content
from blindcal.report.document import build_report
from blindcal.runs.results.reports import make_report
from blindcal.sampling.inputs import InputGroups
from tests.report.evidence import evidence, html_of
from tests.report.simulation import World
from tests.report.test_biases import by_hand
from tests.report.test_wording import GOLD, flipped, methods_of, text_of
from tests.support.systems import answers


def two_systems(*, bold=False, spread=0):
    """The judge's errors depend only on the system, and the chatty one's answers are longer."""
    rng, texts, people, votes = random.Random(0), [], "", ""
    for is_chatty in (False, True) * 100:
        text = ("**So**" if bold else "So") + " long" * 20 if is_chatty else "Short"
        texts.append(Content(text + "." * rng.randint(0, spread)))
        people += rng.choice("AB")
        votes += "A" if is_chatty and rng.random() < 0.8 else people[-1]
    return by_hand(texts, people, votes, [("terse", ""), ("chatty", "")] * 100)


def test_length_is_not_blamed_where_it_goes_with_bold_text_and_the_system():
    facts = two_systems(bold=True)
    question, page = build_report(facts).schemes["q"], text_of(html_of(facts))
    length = question.judges["j"].biases.audits["length"]
    assert (length.finding, length.confounded_with) == ("bias", ["bold", "system"])
    assert "Length Cause unclear" in page and "Bold text Cause unclear" in page
    assert "is biased by" not in page
    assert "errors of j go with length, bold text and the system that wrote the answer" in page
    (warning,) = (each.text for each in question.watch_outs if each.view == "bias")
    assert "length cannot be told apart from that of bold text and the system" in warning


def test_length_is_not_blamed_where_it_makes_no_difference_within_a_system():
    biases = build_report(two_systems(spread=60)).schemes["q"].judges["j"].biases
    assert biases.audits["length"].confounded_with == ["system"]


@pytest.mark.parametrize("is_pair", [False, True])
def test_a_bias_that_holds_within_each_system_is_still_named(is_pair):
    page = text_of(html_of(World(is_pair, "length", 4).question(1).evidence))
    assert "j is biased by length." in page and "Cause unclear" not in page


def test_the_bias_table_names_its_units():
    page = text_of(html_of(World(False, "length", 4).question(1).evidence))
    assert "Judge − people Correlation for the judge Correlation for people" in page
    assert "Correlation of length with the judge’s error" in page


def answers_to_inputs(drawn, strategy="random"):
    facts = evidence({"ann": "A"}, {"j": "A"}, groups=["0"])
    properties = facts.settings.item_properties.model_copy(update={"system_keys": ["by"]})
    fields = {f"item-{n}": {"thread": str(n // 2), "by": "xy"[n % 2]} for n in range(300)}
    keys = drawn(InputGroups.of(properties, fields.items()), [*fields])
    return replace(
        facts,
        settings=facts.settings.model_copy(update={"item_properties": properties}),
        items=[ItemFacts(key, row, "all" if key in keys else None) for key, row in fields.items()],
        sample=SampleFacts(strategy, {"all": 300}),
        answers={"q": {}},
    )


def whole_inputs(groups, keys):
    return groups.draw({"all": keys}, 120, 42)["all"]


def test_a_sample_of_whole_inputs_is_described_as_one():
    assert (
        "a random sample of 60 of the 150 inputs, each with all its answers, which gave 120 of "
        "the 300 items (seed 42)"
    ) in methods_of(answers_to_inputs(whole_inputs))
    stratified = describe_run(answers_to_inputs(whole_inputs, "stratified")).sample.description
    assert "60 of the 150 inputs, stratified by" in stratified


@pytest.mark.parametrize(("test_share", "drawn"), [(0, 60), (0.3, 42)])
def test_a_run_describes_the_inputs_that_it_drew(make_run, services, test_share, drawn):
    rows = answers(150)
    run = make_run(
        items=[{key: row[key] for key in ("id", "text", "input", "system")} for row in rows],
        item_properties={"system_keys": ["system"], "group_key": "input"},
        verdicts=[{"item_id": row["id"], "judge": "j", "label": "positive"} for row in rows],
        labels=[{"item_id": row["id"], "rater": "p", "label": "positive"} for row in rows],
        sampling={"strategy": "random", "sample_size": 120, "test_share": test_share},
    )
    make_report(services, run.id, "tester", close=True)
    said = run.report["run"]["sample"]["description"]
    assert f"{drawn} of the {90 + drawn} inputs, each with all its answers" in said


def test_answers_that_were_drawn_one_by_one_are_a_simple_random_sample():
    facts = answers_to_inputs(lambda _, keys: keys[::3])
    assert "a simple random sample of 100 of the 300 items" in methods_of(facts)


def test_a_judges_badge_says_what_it_is_about():
    page = text_of(html_of(two_systems()))
    assert "j Check of the judge itself: Inconclusive Which system is better?" in page


def test_the_summary_says_how_each_figure_counts_a_missing_verdict():
    page = text_of(html_of(evidence({"ann": GOLD}, {"j": "??" + "A" * 98 + GOLD[100:]})))
    assert "no verdict on 2 of the 200 items. “Accuracy” counts a missing verdict as an" in page
    assert "The matrix leaves out 2 items without a verdict." in page
    assert "The judge’s own rate counts an item without a verdict as not having" in page
    assert "missing verdict as an" not in html_of(evidence({"ann": GOLD}, {"j": GOLD}))


def test_a_judge_that_clearly_fails_gets_no_advice_to_label_more():
    page = text_of(html_of(evidence({"ann": GOLD[:20]}, {"j": flipped(0, 16)[:20]})))
    assert "more labels will not change that" in page and "every figure is rough" in page
    assert "label more" not in page.lower()


def test_a_recorded_judge_is_improved_where_it_runs():
    facts = evidence({"ann": GOLD}, {"j": "A" * 150 + GOLD[150:]})
    facts = replace(facts, judges=[replace(facts.judges[0], recorded=True)])
    actions = [each.action for each in build_report(facts).schemes["q"].advice]
    assert actions[:2] == ["Change the judge", "Improve the judge in your own system"]


def test_a_plain_study_of_labels_hears_of_no_scores_groups_or_strata():
    facts = evidence({"ann": GOLD[:20]}, {"j": ["AAA", "BBA"] * 10})
    page = text_of(html_of(facts))
    assert "Self-consistency" in page and "It takes 30 labelled items with a verdict." in page
    assert [word for word in ("variance", "groups", "strata") if word in page.lower()] == []


@pytest.mark.parametrize(("threshold", "last_bin"), [(0.5, [0.95, 1]), (1, [1, 1.05])])
def test_the_highest_score_ends_the_histogram_unless_it_is_the_threshold(threshold, last_bin):
    table = [{"h": score > 0.5, "j": score} for score in (0, 0.2, 0.4, 0.7, 1, 1)]
    report = blindcal.audit(table, human="h", judge="j", positive=True, threshold=threshold)
    score = report.judge("j").score
    assert score.edges[-2:] == last_bin
    assert sum(each.counts[-1] for each in score.distributions) == 2


def test_the_labels_that_a_judge_saves_are_explained_without_opening_a_fold():
    facts = evidence({"ann": GOLD[:50]}, {"j": GOLD}, strata=["all"] * 50 + [None] * 150)
    page = html_of(replace(facts, sample=SampleFacts("random", {"all": 200})))
    assert "How many more items people" in re.sub(r"(?s)<details.*?</details>", "", page)
