import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.items.content import Content
from blindcal.judges.votes import read_vote
from blindcal.schemes import parse_scheme
from blindcal.schemes.span import Mark, marks
from blindcal.schemes.votes import Rules, Vote

SPAN = parse_scheme({"annotation_type": "span", "name": "errors", "labels": ["x", "y"]})


def quoting(text, *quotes):
    spans = [{"label": "x"} | ({"quote": q} if isinstance(q, str) else q) for q in quotes]
    return read_vote(SPAN, Content(text), json.dumps({"spans": spans}))


def vote(*spans):
    return Vote([Mark(*span)._asdict() for span in spans])


@pytest.mark.parametrize(
    ("text", "quotes", "places"),
    [
        ("👩‍👩‍👧 很好 cat", ["很好", "cat"], [(6, 8), (9, 12)]),
        ("a cat, the cat", [{"quote": "cat", "before": "cat, the"}], [(11, 14)]),
        ("a cat, the cat", ["cat", "cat"], [(2, 5), (11, 14)]),
        ("concatenate a cat", ["cat"], [(14, 17)]),
        ("It’s  very\nbad", ["it's very bad"], [(0, 14)]),
    ],
)
def test_a_quote_is_found_by_code_point(text, quotes, places):
    assert [mark[:2] for mark in marks(quoting(text, *quotes).label)] == places


def test_quotes_that_are_missing_or_fit_twice_are_counted():
    found = quoting("a cat, the cat", "dog", "cat")
    assert (len(found.label), found.lost_quotes, found.ambiguous_quotes) == (1, 1, 1)


def test_a_reply_whose_every_quote_is_missing_does_not_say_that_the_text_is_clean():
    found = quoting("a cat", "dog")
    assert (found.label, found.lost_quotes) == (None, 1)


def test_a_clusters_confidence_is_the_share_of_votes_that_contain_it():
    votes = [
        vote((0, 10, "x"), (20, 25, "x")),
        vote((0, 10, "x")),
        vote((1, 11, "x"), (0, 10, "y")),
        Vote(unreadable="empty"),
    ]
    verdict = SPAN.reduce(votes, Rules("seed"))
    assert (marks(verdict.label), verdict.confidence) == ([(0, 10, "x")], 1 / 4)
    assert [tuple(cluster.values()) for cluster in verdict.detail["clusters"]] == [
        (0, 10, "x", 3 / 4),
        (0, 10, "y", 1 / 4),
        (20, 25, "x", 1 / 4),
    ]


SPANS = st.sets(st.tuples(st.integers(0, 5), st.integers(6, 12), st.sampled_from("xy")), max_size=4)


@settings(derandomize=True)
@given(SPANS, st.integers(1, 3))
def test_votes_that_agree_are_the_verdict(spans, k):
    verdict = SPAN.reduce([vote(*spans)] * k, Rules("seed"))
    assert (set(marks(verdict.label)), verdict.confidence) == (spans, 1)


@settings(derandomize=True)
@given(st.lists(SPANS, min_size=1, max_size=4))
def test_every_span_joins_one_cluster_whatever_the_order(cast):
    votes = [vote(*spans) for spans in cast]
    clusters = SPAN.reduce(votes, Rules("seed")).detail["clusters"]
    assert round(sum(c["confidence"] for c in clusters) * len(cast)) == sum(map(len, cast))
    assert SPAN.reduce(votes[::-1], Rules("seed")).detail["clusters"] == clusters


@pytest.mark.parametrize("span", [(0, 5), (2, 2), (-1, 2), ("0", 2), (0.5, 2)])
def test_offsets_outside_the_text_are_refused(span):
    with pytest.raises(ValueError, match="not within"):
        SPAN.parse_answer([Mark(*span, "x")._asdict()], Content("😀abc"))
