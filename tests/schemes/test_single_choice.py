from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.schemes import parse_scheme
from blindcal.schemes.votes import Rules, Vote


def radio(*labels):
    return parse_scheme({"annotation_type": "radio", "name": "q", "labels": list(labels)})


def votes(*labels):
    return [Vote(label) if label else Vote(unreadable="empty") for label in labels]


def test_the_verdict_is_the_modal_vote_and_its_confidence_the_share():
    verdict = radio("a", "b").reduce(votes("a", "b", "a", None, "a"), Rules("seed"))
    assert (verdict.label, verdict.confidence, verdict.split) == ("a", 0.6, False)
    assert verdict.per_label_confidence == {"a": 0.6, "b": 0.2}


def test_without_a_readable_vote_there_is_no_verdict():
    verdict = radio("a", "b").reduce(votes(None, None), Rules("seed"))
    assert (verdict.label, verdict.confidence) == (None, None)


def test_a_split_vote_is_flagged_and_favours_no_label():
    verdicts = [radio("a", "b").reduce(votes("a", "b"), Rules(str(seed))) for seed in range(1000)]
    assert all(verdict.split for verdict in verdicts)
    assert 450 < Counter(verdict.label for verdict in verdicts)["a"] < 550


@settings(derandomize=True)
@given(st.lists(st.sampled_from("abc"), min_size=1), st.permutations("abc"), st.randoms())
def test_neither_label_order_nor_arrival_order_matters(cast, labels, random):
    reordered = random.sample(cast, len(cast))
    first = radio(*"abc").reduce(votes(*cast), Rules("seed"))
    assert radio(*labels).reduce(votes(*reordered), Rules("seed")).label == first.label
