import pytest

from blindcal.items.content import Content
from blindcal.judges.votes import Reading, read_value, read_vote
from tests.support.questions import FIVE_POINTS, PAIR, PASS_FAIL, SPANS, TONE, TOPICS, YES_NO

ITEM = Content("The total is wrong.")
LETTERS = {"Y": "pass", "N": "fail"}
HALVED = {str(point): str((point + 1) // 2) for point in range(1, 11)}


@pytest.mark.parametrize(
    ("question", "label_map", "reply", "expected"),
    [
        (PASS_FAIL, LETTERS, "Y", "pass"),
        (PASS_FAIL, LETTERS, "It is off.\nVerdict: n", "fail"),
        (PASS_FAIL, LETTERS, "[[N]]", "fail"),
        (PASS_FAIL, LETTERS, "pass", "pass"),
        (PASS_FAIL, LETTERS, "N/A", None),
        (PASS_FAIL, LETTERS, "Y or N", None),
        (PASS_FAIL, {"true": "fail", "false": "pass"}, '{"verdict": true}', "fail"),
        (PASS_FAIL, {"true": "fail", "false": "pass"}, "True", "fail"),
        (PASS_FAIL, {"true": "fail"}, '{"verdict": false}', None),
        (PASS_FAIL, {"yes": "fail", "no": "pass"}, '{"verdict": true}', "fail"),
        (PASS_FAIL, {"yes": "fail", "no": "pass"}, "Yes, it invents a date.", "fail"),
        (PASS_FAIL, {"1": "pass", "0": "fail"}, '{"score": 1.0}', "pass"),
        (PASS_FAIL, {"1": "pass", "0": "fail"}, "Score: 0", "fail"),
        (PASS_FAIL, {"1": "pass", "0": "fail"}, "Score: 0.5", None),
        (PASS_FAIL, {"Not OK": "FAIL"}, "not  ok.", "fail"),
        (YES_NO, {"yes": "no", "no": "yes"}, "Yes", "no"),
        (YES_NO, {"yes": "no", "no": "yes"}, '{"label": true}', "no"),
        (FIVE_POINTS, {"great": "5"}, "Rating: Great", "5"),
        (FIVE_POINTS, HALVED, "Rating: 4/10", "2"),
        (FIVE_POINTS, {"10": "5", "9": "5"}, "Rating: 4 (out of 10)", None),
        (FIVE_POINTS, HALVED, "Rating: 4/7", None),
        (PAIR, {"left": "A", "right": "B", "0": "tie"}, "Winner: right", "B"),
        (PAIR, {"0": "A", "1": "B"}, "1", "B"),
        (PAIR, {"0": "A", "1": "B"}, '{"winner": 0}', "A"),
        (TOPICS, {"meal": "food", "cost": "price"}, "Labels: cost, meal", ["food", "price"]),
        (
            SPANS,
            {"bug": "error"},
            '{"spans": [{"label": "Bug", "quote": "total"}]}',
            [{"start": 4, "end": 9, "label": "error"}],
        ),
        (TONE, LETTERS | {"R": "rude"}, '{"quality": "Y", "tone": "R"}', "rude"),
        (PASS_FAIL, LETTERS | {"R": "rude"}, '{"quality": "Y", "tone": "R"}', "pass"),
        (PASS_FAIL, LETTERS | {"R": "rude"}, '{"tone": "Y"}', None),
    ],
)
def test_a_judges_own_word_gives_the_label_that_it_stands_for(question, label_map, reply, expected):
    assert read_vote(question, ITEM, reply, reading=Reading(label_map=label_map)).label == expected


def test_the_word_that_a_pattern_finds_is_mapped():
    reading = Reading(r"=> (\w)", label_map=LETTERS)
    assert read_vote(PASS_FAIL, ITEM, "So => N", reading=reading).label == "fail"


@pytest.mark.parametrize(
    ("spellings", "reply", "expected"),
    [
        ({"3": "tie"}, "Both are equally good.\n3", "tie"),
        ({"3": "tie"}, "The first is right.\n1", "A"),
        ({"1": "A", "2": "B", "1.5": "tie"}, "Verdict: 1.5", "tie"),
        ({"A": "B", "B": "A"}, "[[A]]", "A"),
        ({"0": "A", "1": "B"}, "Response 1 is better.", "A"),
    ],
)
def test_the_studys_spellings_apply_to_replies(spellings, reply, expected):
    assert read_vote(PAIR, ITEM, reply, reading=Reading(spellings=spellings)).label == expected


@pytest.mark.parametrize(
    ("question", "label_map", "value", "expected"),
    [
        (YES_NO, {}, True, "yes"),
        (PASS_FAIL, {}, False, "fail"),
        (TONE, {}, True, None),
        (TONE, {"true": "rude", "false": "polite"}, True, "rude"),
        (TONE, {"1": "rude", "0": "polite"}, 0.0, "polite"),
        (FIVE_POINTS, {}, 4.0, "4"),
        (FIVE_POINTS, {}, True, None),
        (PASS_FAIL, {}, None, None),
        (TOPICS, {"meal": "food"}, ["meal"], ["food"]),
        (TONE, {}, {"quality": "pass", "tone": "rude"}, "rude"),
    ],
)
def test_a_programs_value_is_read_like_a_reply(question, label_map, value, expected):
    assert read_value(question, ITEM, value, Reading(label_map=label_map)).label == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *((each, 0.8) for each in ("0.8", ".8", "Score: 0.8", '{"score": 0.8}', "[[0.8]]")),
        *((each, 0.8) for each in ('{"label": "0.8"}', "It has 2 gaps.\nScore: 0,8", "8e-1")),
        ('{"pass": true, "score": 0.8, "reason": "Fine."}', 0.8),
        ('{"label": "pass", "score": 0.8}', 0.8),
        ('{"quality": 0.8, "tone": 0.1}', 0.8),
        ("Verdict: pass\nScore: 0.8", 0.8),
        ("Score: 0.8\nVerdict: pass", 0.8),
        ("<think>Score: 0.1</think>0.8 - one gap.", 0.8),
        ("Score: -1.25", -1.25),
        ("Rating: 8/10", 8),
        ("0", 0),
        *((each, None) for each in ("NaN", '{"score": NaN}', "inf", "1e999", '{"score": true}')),
        *((each, None) for each in ("pass", "It has 2 gaps.", "Score: 0.7-0.8", "Score: 1,000")),
        ("Score: 0.8\nScore: 0.2", None),
        ("Confidence: 0.9", None),
    ],
)
def test_a_judge_that_gives_scores_is_read_for_its_number(reply, expected):
    vote = read_vote(PASS_FAIL, ITEM, reply, reading=Reading(wants_score=True))
    assert (vote.score, vote.label) == (expected, None)
    assert bool(vote.unreadable) == (expected is None)


@pytest.mark.parametrize("reply", ["0.8", "Score: 0.8", '{"score": 0.8}', '{"label": 1}'])
def test_a_number_from_a_judge_that_is_not_listed_under_scores_has_its_own_reason(reply):
    assert read_vote(PASS_FAIL, ITEM, reply).unreadable == "number in place of a label"
