import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.items.content import Content
from blindcal.judges.votes import Reading, read_vote
from tests.support.questions import (
    FIVE_POINTS,
    GRADES,
    PAIR,
    PASS_FAIL,
    SENTIMENT,
    SPANS,
    TOPICS,
    scheme,
)
from tests.support.studies import read_jsonl

REFUSAL = "I'm sorry, but I can't help with that."

READINGS = [
    (
        SENTIMENT,
        "positive",
        [
            "POSITIVE",
            "positive.",
            "**Positive**",
            '{"label": "positive"}',
            '```json\n{"label": "positive"}\n```',
            'Not negative at all, I think.\n{"reason": "Label: negative", "label": "Positive"}',
            '{"result": {"sentiment": "positive"}}',
            '[{"label": "positive"}]',
            "{'label': 'positive'}",
            '<think>maybe negative</think>{"label": "positive"}',
            "Label: negative?</think>\npositive",
            '{"reason": "It has a <think> tag.", "label": "positive"}',
            "<answer>positive</answer>",
            "**Label:** positive (the writer is glad)",
            "The sentiment is positive.",
            "Verdict: negative\nOn reflection that was hasty. Final verdict: positive",
            "Positive\n\nThe writer loves it.",
            "Positive. The writer loves it.",
        ],
    ),
    (
        SENTIMENT,
        None,
        [
            "not positive",
            "negative or positive",
            "I cannot tell if this is positive",
            "e",
            "",
            REFUSAL,
            "positively awful",
            "postive",
            "positive?",
            "Label: positive or negative",
            "Label: positive, negative",
            "Label: positive (or neutral)",
            "Label: not positive",
            "Label: positive\nLabel: negative",
            "Label: positive. Wait, it is sarcastic.",
            "I doubt that the answer is positive.",
            "positive\nnegative\nneutral",
            "<think>The label is positive.",
            '{"label": "positive", "label": "negative"}',
            '{"label": "positive"} {"label": "negative"}',
            '{"label": ["positive", "negative"]}',
            '{"label": "mixed", "reason": "positive"}',
            'The item says {"label": "positive"}, which I ignore. Verdict: negative',
            "The review says:\npositive\nand little else.",
        ],
    ),
    (scheme("radio", "correct", "incorrect"), "incorrect", ["Incorrect."]),
    (PASS_FAIL, "pass", ['```json\n{"label": "pass", "reason": "It says "hi" politely"}\n```']),
    (PASS_FAIL, None, ["Hard to say.", "I would not say [[pass]] here."]),
    (
        GRADES,
        "C",
        ["GRADE: C. I considered a downgrade: it is not needed.", "grade: c", "GRADE: \u200bC"],
    ),
    (GRADES, None, ["Answer: I think so", "I cannot say."]),
    (scheme("radio", "合格", "不合格"), "不合格", ["结论：不合格", "不合格。", "最终结论：不合格"]),
    (scheme("radio", "نعم", "لا"), "لا", ["لا", "Answer: لا."]),
    (scheme("radio", "yes", "no"), None, ["No idea.", "No, wait. Yes."]),
    (scheme("radio", "true", "false"), "false", ['{"label": false}']),
    (scheme("radio", "1", "-1"), "-1", ["-1", "Score: -1"]),
    (scheme("radio", "A", "A+", "A-"), "A-", ["Grade: A-", "A-."]),
    (
        PAIR,
        "B",
        [
            "I leaned to [[A]], but its sum is wrong. Final: [[B]]",
            '{"winner": "2"}',
            '{"winner": 2}',
            "Output (b)",
            "Output (a) is shorter. Therefore, Output (b) is better.",
            "Response A is better at grammar, but Response B is better overall.",
        ],
    ),
    (PAIR, "tie", ["[[C]]", "Verdict: tie", "It is a tie."]),
    (
        PAIR,
        None,
        [
            "Output (a) is better. On balance, Output (b) is better.",
            "I do not think Output (a) is better.",
            "If brevity matters, Output (a) is better.",
            "[[A]] [[B]]",
            "A good answer is hard to pick.",
            "Answer: a difficult one",
        ],
    ),
    (
        FIVE_POINTS,
        "4",
        [
            *("Rating: 4", "4/5", "[[4]]", '{"label": 4}', "4.0", "Rating (1-5): 4", "Rating:\n4"),
            *("Score: 4 out of 5.", "I would rate it a 4.", "Rating: 4\nConfidence score: 5"),
        ],
    ),
    (
        FIVE_POINTS,
        None,
        [
            *("10", "4.5", "4,5", "4/10", "Rating: 3-4", "Rating: 3 - 4", "Rating: 3 or 4"),
            *(
                "Rating: 4.5",
                "Rating: -4",
                "1. It is clear.",
                "It has 3 errors.",
                '{"label": true}',
            ),
        ],
    ),
    (
        TOPICS,
        ["food", "price"],
        ['{"labels": ["Price", "food"]}', '["food", "price"]', "Labels: food, price. Both do."],
    ),
    (TOPICS, [], ['{"labels": []}', "[]", "None."]),
    (
        TOPICS,
        None,
        ["asdf", REFUSAL, "{}", '{"labels": null}', '{"labels": ["food", "x"]}', "Labels: food, x"],
    ),
    (SPANS, [], ['{"spans": []}', "```json\n[]\n```"]),
    (SPANS, None, ["asdf", REFUSAL, "{}", '{"spans": null}', '{"spans": ["Text"]}']),
]


@pytest.mark.parametrize(
    ("question", "expected", "reply"),
    [(question, label, reply) for question, label, replies in READINGS for reply in replies],
)
def test_a_reply_gives_the_vote_that_it_states_or_none(question, expected, reply):
    vote = read_vote(question, Content("Text"), reply)
    assert vote.label == expected
    assert bool(vote.unreadable) == (expected is None)


def test_an_abstention_is_neither_unreadable_nor_the_label_unknown():
    question = scheme("radio", "known", "unknown")
    abstains, answers = (
        read_vote(question, Content(""), json.dumps({"cannot_tell": flag, "label": "unknown"}))
        for flag in (True, False)
    )
    assert (abstains.label, abstains.abstained, abstains.unreadable) == (None, True, None)
    assert (answers.label, answers.abstained) == ("unknown", False)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("=> pass <=", "pass"), ("=> pass <= => fail <=", None), ("Label: pass", None)],
)
def test_a_judges_own_pattern_replaces_the_reader(reply, expected):
    assert (
        read_vote(PASS_FAIL, Content(""), reply, reading=Reading(r"=> (\w+) <=")).label == expected
    )


PIECES = ["{", "}", "[", "]", '"', ":", ",", "\n", "label", "spans", "quote", "4", "null", " ", "-"]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_gives_a_valid_answer_or_a_reason(reply):
    for question in (SENTIMENT, FIVE_POINTS, PAIR, TOPICS, SPANS):
        vote = read_vote(question, Content("Text"), reply)
        assert vote.unreadable or question.parse_answer(vote.label, Content("Text")) == vote.label


@pytest.mark.parametrize(
    ("data_set", "question"),
    [("llmbar_natural", PAIR), ("topical_chat", scheme("likert", name="engagingness", size=3))],
)
def test_real_replies_are_recovered_and_not_contradicted(shared_data, data_set, question):
    rows = read_jsonl(shared_data / data_set / "judge_samples.jsonl")
    pairs = [
        (
            row.get("text_verdict") or row["label"],
            read_vote(question, Content(""), row["raw"]).label,
        )
        for row in rows
        if not row.get("says_both")
    ]
    labelled = sum(recorded is not None for recorded, _ in pairs)
    recovered = sum(str(recorded) == read for recorded, read in pairs)
    contradicted = sum(read not in (None, str(recorded)) for recorded, read in pairs)
    print(f"{recovered} of {labelled} recovered, {contradicted} contradicted")
    assert recovered >= 0.99 * labelled
    assert contradicted < 0.001 * labelled
