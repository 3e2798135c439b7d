"""Swapped pairs, each given as the slot chosen in the original order and then in the other."""

import pytest
from pytest import approx

from blindcal.runs.results.reports import make_report


@pytest.fixture
def judge_of(make_run, services):
    def measure(slots, humans):
        run = make_run(
            items=[
                {"id": f"i{n}", "text": f"Question {n}", "a": "Short.", "b": "Much, much longer."}
                for n in range(len(slots))
            ],
            item_properties={"response_keys": ["a", "b"]},
            annotation_schemes=[{"annotation_type": "pairwise", "name": "better"}],
            verdicts=[
                {"item_id": f"i{n}", "judge": "j", "order": order, "label": slot}
                for n, pair in enumerate(slots)
                for order, slot in zip(("ab", "ba"), pair, strict=True)
            ],
            labels=[{"item_id": f"i{n}", "rater": "r", "label": x} for n, x in enumerate(humans)],
        )
        make_report(services, run.id, "tester", close=True)
        return run.report["schemes"]["better"]["judges"]["j"]

    return measure


def test_five_outcomes_stay_apart_and_each_rate_has_its_own_denominator(judge_of):
    swap = judge_of([("A", "B"), ("A", "A"), ("tie", "tie"), (None, "B")], "AAAA")["swap"]
    assert swap["counts"] == {"A": 1, "B": 0, "tie": 1, "inconsistent": 1, "invalid": 1}
    fractions = {
        "parse_coverage": [7, 8],
        "valid_pair_coverage": [3, 4],
        "consistency": [2, 3],
        "consistent_share": [2, 4],
    }
    for rate, (part, whole) in fractions.items():
        assert swap["fractions"][rate] == [part, whole]
        assert swap[rate]["value"] == approx(part / whole)


def test_two_errors_are_invalid_and_not_a_tie(judge_of):
    swap = judge_of([(None, None)], "A")["swap"]
    assert (swap["counts"]["invalid"], swap["counts"]["tie"]) == (1, 0)
    assert swap["consistency"]["value"] is None and swap["consistency"]["note"]


def test_a_judge_that_follows_length_and_position(judge_of):
    slots = [("B", "A"), ("B", "A"), ("A", "A"), ("B", "A"), ("A", "A"), (None, "tie")]
    judge = judge_of(slots, ["A", "B", "A", "tie", "A", "tie"])
    fractions = judge["swap"]["fractions"]
    assert (fractions["parse_coverage"], fractions["consistency"]) == ([11, 12], [3, 5])
    assert fractions["first_slot_share"] == [7, 10]
    assert (judge["accuracy"]["value"], judge["accuracy"]["n"]) == (approx(0.2), 5)
    assert judge["cohen_kappa"]["value"] == approx(0, abs=1e-9)
