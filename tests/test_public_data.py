"""Whole runs on public data, against figures that were computed independently."""

import json
import math

import pytest
from pytest import approx


@pytest.fixture
def run_on(invoke, shared_data, tmp_path):
    def run(name):
        result = invoke("run", shared_data / name / "config.yaml", "--out", "out")
        assert result.exit_code == 0, result.output
        report = json.loads((tmp_path / "out" / "report.json").read_text())
        expected = json.loads((shared_data / name / "expected.json").read_text())
        return report["schemes"], expected["recomputed"]

    return run


def assert_matches(figures, expected, **names):
    """Each keyword maps one of our figures to its name in expected.json."""
    for ours, theirs in names.items():
        assert figures[ours]["value"] == approx(expected[theirs], abs=1e-6), ours


def assert_people_match(people, expected, alpha="alpha_nominal"):
    assert_matches(
        people,
        expected,
        fleiss_kappa="fleiss_kappa",
        krippendorff_alpha=alpha,
        pair_agreement="pair_agreement_pooled",
    )


def assert_judges_match(judges, expected):
    assert set(judges) == set(expected)
    for name, judge in judges.items():
        theirs = expected[name]["vs_plurality"]
        assert judge["accuracy"]["n"] == theirs["n"]
        same_names = {figure: figure for figure in ("accuracy", "cohen_kappa", "macro_f1")}
        assert_matches(judge, theirs, **same_names)


def test_cebab_aspects(run_on):
    schemes, expected = run_on("cebab_aspects")
    assert_people_match(schemes["sentiment"]["humans"], expected["humans"])
    assert_judges_match(schemes["sentiment"]["judges"], expected["judges"])
    for name, judge in schemes["sentiment"]["judges"].items():
        theirs = expected["judges"][name]
        same_names = {figure: figure for figure in ("winning_rate", "advantage_probability")}
        assert_matches(judge["alt_test"], theirs["alt_test"], **same_names)
        assert_matches(judge["rates"]["Positive"], theirs["ppi"], corrected="truth")


def test_topical_chat(run_on):
    schemes, expected = run_on("topical_chat")
    assert_people_match(schemes["engagingness"]["humans"], expected["humans"], "alpha_ordinal")
    for name, theirs in expected["judges"].items():
        judge = schemes["engagingness"]["judges"][name]
        # Their other figures break a judge's split votes downward, and ours do not.
        assert judge["accuracy"]["n"] == theirs["vs_plurality"]["n"]
        assert_matches(judge, theirs["vs_human_mean"], pearson="pearson", spearman="spearman")


def test_llmbar_natural(run_on):
    schemes, expected = run_on("llmbar_natural")
    judges = schemes["preference"]["judges"]
    for name, theirs in expected["judges"].items():
        judge, per_order = judges[name], theirs["per_order"]
        assert_matches(judge, per_order, accuracy_all="accuracy_swap_tie")
        assert_matches(judge["swap"], per_order, first_slot_share="first_slot_rate")
        flips = per_order["always_first"] + per_order["always_second"]
        assert judge["swap"]["counts"]["inconsistent"] == flips
        assert judge["swap"]["fractions"]["parse_coverage"] == [200 - per_order["null_calls"], 200]
    assert judges["gpt-4-cot"]["swap"]["fractions"]["consistency"] == [91, 100]
    position = {name: judge["biases"]["audits"]["position"] for name, judge in judges.items()}
    assert position["falcon-vanilla"]["finding"] == "bias"
    assert position["gpt-4-vanilla"]["finding"] == "none"


def test_pandalm(run_on):
    schemes, expected = run_on("pandalm")
    preference = schemes["preference"]
    assert_people_match(preference["humans"], expected["humans"])
    assert_matches(
        preference["humans"]["mt_bench"], expected["humans"], with_ties="pair_agreement_pooled"
    )
    assert_judges_match(preference["judges"], expected["judges"])
    for name, judge in preference["judges"].items():
        assert_matches(judge, expected["judges"][name], accuracy_all="accuracy_null_as_wrong")
        assert judge["swap"]["consistency"]["value"] is None
    raters = {"humans": preference["humans"], **preference["judges"]}
    for name, theirs in {"humans": expected["humans"], **expected["judges"]}.items():
        for system, strength in theirs["bradley_terry"]["ties_half"].items():
            rating = raters[name]["ranking"][system]["value"]
            assert rating == approx(1000 + 400 * strength / math.log(10), abs=1)  # the penalty


def test_d2t_spans(run_on):
    schemes, expected = run_on("d2t_spans")
    for name, theirs in expected["judges"].items():
        spans = schemes["error_spans"]["judges"][name]["spans"]
        assert spans["char_f1"]["n"] == theirs["spans_vs_slot1"]["n_items"]
        assert_matches(spans, theirs["spans_vs_slot1"]["char_labelled"], char_f1="f1")
        assert_matches(spans, theirs["spans_vs_slot1"]["char_any"], char_f1_any_label="f1")
        same_names = {figure: figure for figure in ("exact_match", "micro_f1", "mean_jaccard")}
        sets = schemes["error_types"]["judges"][name]
        assert_matches(sets, theirs["error_types_vs_slot1"], **same_names)


def test_hanna_explanations(run_on):
    schemes, expected = run_on("hanna_explanations")
    people = schemes["flags"]["humans"]
    assert_matches(people, expected, krippendorff_alpha="alpha_exact_set")
    for label, theirs in expected["per_label"].items():
        assert_people_match(people["per_label"][label], theirs)
        assert_matches(people["per_label"][label], theirs, gwet_ac1="gwet_ac1")
