import pytest

from blindcal.items.content import Content
from blindcal.schemes import parse_scheme
from blindcal.schemes.votes import Rules, Vote

TOPICS = parse_scheme({"annotation_type": "multiselect", "name": "q", "labels": list("abc")})


def test_each_label_goes_by_its_own_majority():
    votes = [Vote(["a", "b"]), Vote(["a"]), Vote(["a", "c"]), Vote(unreadable="empty")]
    verdict = TOPICS.reduce(votes, Rules("seed"))
    assert (verdict.label, verdict.confidence) == (["a"], 1 / 4)
    assert verdict.per_label_confidence == {"a": 3 / 4, "b": 1 / 4, "c": 1 / 4}


def test_none_is_a_verdict_and_unreadable_is_not():
    assert TOPICS.reduce([Vote([])], Rules("seed")).label == []
    assert TOPICS.reduce([Vote(unreadable="empty")], Rules("seed")).label is None


def test_gold_is_a_majority_for_each_label_and_a_tie_has_none():
    assert TOPICS.majority([["a", "b"], ["a", "c"], ["b"]]) == ["a", "b"]
    assert TOPICS.majority([["a", "b"], ["a"]]) is None


@pytest.mark.parametrize("cell", ['["c", "a"]', ["A", "c"], "a, c", "c;a", "['a', 'c']"])
def test_a_list_is_read_however_it_was_typed(cell):
    assert TOPICS.parse_answer(cell, Content("")) == ["a", "c"]
