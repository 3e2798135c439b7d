"""Whole runs on public data, against figures that were computed independently."""

import json

import pytest
from pytest import approx


@pytest.fixture
def run_on(blindcal, shared_data, tmp_path):
    def run(name):
        result = blindcal("run", shared_data / name / "config.yaml", "--out", "out")
        assert result.returncode == 0, result.output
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
