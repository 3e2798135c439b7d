"""The forms in which judges' own prompts have them answer."""

import pytest

from blindcal.items.content import Content
from blindcal.judges.votes import read_vote
from tests.support.questions import CHINESE, FIVE_POINTS, PAIR, PASS_FAIL, TONE, TOPICS, YES_NO

FORMS = [
    (
        PAIR,
        "A",
        [
            "The first is far more accurate. My final verdict is [[A>>B]]",
            "My final verdict is Assistant A is significantly better: [[A>>B]]",
            "Assistant A is slightly better: [[A>B]].",
            "Therefore, my final verdict is:\n\n**Assistant A is slightly better: [[A > B]]**",
            "Thus, Assistant A's answer is slightly better due to its clarity [[A>B]].",
            "Assistant B does not cite a source, so my verdict is [[A>B]].",
            "Final Verdict: [[A>>B]] (Assistant A is significantly better)",
            "Both are good, but Assistant A provides more detail. [[A>B]]",
            'My final verdict is: "Assistant A is slightly better: [[A>B]]".',
            "Therefore, the final verdict is:\n\nAssistant A is slightly better: [[A>B]]",
            "Only the first includes examples, and Assistant A is clearer, so: [[A>B]]",
            "While B contains more examples, Assistant A is slightly better: [[A>B]]",
            "My final verdict is:\n1. Assistant A is significantly better: [[A>>B]]",
            "Final verdict: Assistant A is slightly better [[A>B]]\n\nIt is more complete.",
            "My answer:\n```python\nx = [[1]]\n```\nB is wrong.\nVerdict: [[A>>B]]",
            "My final verdict is [[A>B]], indicating that Assistant A is slightly better.",
            "My final verdict is that Assistant A is slightly better: [[A>B]].",
            "Assistant A's answer is significantly better than Assistant B's: [[A>>B]]",
            "Assistant A is better as it does not skip a step: [[A>B]]",
            "Answer: B\n\nOnly A has that.\n\n### Final Verdict\n[[A>>B]]",
            *("[[B<A]]", "Verdict: A>B", "Feedback: B skips a step. [RESULT] A"),
        ],
    ),
    (
        PAIR,
        "B",
        [
            *("[[B>A]]", "[[B>>A]]", "The second is right.\n\\boxed{B}", "$$\\boxed{\\text{B}}$$"),
            *("[RESULT] Response B", "[RESULT] (B)", "B - it has the right total."),
            *("Preferred: B", "<winner>B</winner>", "\\[\n\\boxed{B}\n\\]"),
        ],
    ),
    (
        PAIR,
        "tie",
        [
            "Neither stands out: [[A=B]]",
            "My final verdict is tie: [[A=B]]",
            "Neither is better than the other, so it is a tie [[A=B]].",
            "Tie, relatively the same: [[A=B]]",
        ],
    ),
    (
        FIVE_POINTS,
        "3",
        [
            "Feedback: It covers two of the three steps. [RESULT] 3",
            "Feedback: It does not cite a source, so the overall score is 3. [RESULT] 3",
            "Feedback: It is not clear [RESULT] 3",
            *("[RESULT] (3)", "[RESULT]: 3", "[RESULT]\n3", "[RESULT] Score: 3", "[RESULT]3"),
            "Evaluation: it skips a step.\nTotal rating: 3",
            *(
                "Overall score: 3",
                "Total score: 3/5",
                "Overall: 3",
                "Clarity: 5\nOverall rating: 3",
            ),
            "It has 2 out of 3 steps.\nRating: 3",
            "It should list 1 to 10 items.\nRating: 3",
            "It quotes a 7/10 review.\nRating: 3/5",
        ],
    ),
    (
        FIVE_POINTS,
        "4",
        [
            *("4 - clear, with one gap.", "4 — clear.", "4/5 - one gap.", "4 (one gap)"),
            *("4: clear, with one gap.", "Score (1-5): 4", "Rating: 4 on a five-point scale"),
            *("Helpfulness score: 4", "Helpfulness rating: 4/5", "Score for helpfulness: 4"),
            *("Clarity score: 2\nHelpfulness score: 4", '{"helpfulness_score": 4, "clarity": 2}'),
            *("综合评分：4", "回答基本正确。总分：4分", "最终得分：4分", "评分：4/5", "我给4分。"),
            *("One gap. Final answer: $\\boxed{4}$", "The final answer is \\(\\boxed{4}\\)."),
            *('{"score": 4, "max_score": 5}', "<helpfulness>4</helpfulness>", "Rating: [[4]]"),
            *("## Rating\n4", "| Rating | 4 |", "score=4", "Rating - 4", "Score: 4 (Good)"),
        ],
    ),
    (
        YES_NO,
        "yes",
        [
            *("Yes, every claim is in the passage.", "**Yes** - all supported.", "YES: it is."),
            *('{"label": true}', '{"grounded": true}', '{"is_grounded": true}', "Verdict: True"),
            "Yes, 3 claims are made and all are in the passage.",
        ],
    ),
    (
        YES_NO,
        "no",
        [
            '{"reason": "No date is given.", "verdict": false}',
            *(
                "No, the date is not in the passage.",
                "No. It invents a date.",
                '{"answer": "false"}',
            ),
        ],
    ),
    (
        PASS_FAIL,
        "fail",
        [
            *("Fail - the total is wrong.", "Fail. It does not cite a source.", "FAIL: no source"),
            *("Fail (wrong total)", "Fail, because the total is wrong.", "Fail—the total is wrong"),
            *('{"pass": false, "score": 0.0}', '{"passed": false}', "reason: x\nverdict: fail"),
            "Fail. 2 of the totals are wrong.",
        ],
    ),
    (PASS_FAIL, "pass", ['{"pass": true, "score": 1.0, "reason": "Fine."}', "Pass: true"]),
    (PASS_FAIL, "fail", ["Pass: false", "Pass: no", '{"pass": "false"}']),
    (
        CHINESE,
        "不合格",
        ["评估结果：不合格", "不合格，因为总额有误。", "【结论】不合格", "判定为不合格。"],
    ),
    (
        TONE,
        "rude",
        ["<tone>rude</tone>", "<Tone>\nRude\n</Tone>", "<why>Curt.</why><tone>rude</tone>"],
    ),
    (TONE, "rude", ['{"tone": {"label": "rude"}, "quality": {"label": "pass"}}']),
    (TOPICS, ["food", "price"], ["<topics>food, price</topics>", '{"topics": ["food", "price"]}']),
]


@pytest.mark.parametrize(
    ("question", "expected", "reply"),
    [(question, label, reply) for question, label, replies in FORMS for reply in replies],
)
def test_a_stated_verdict_is_read(question, expected, reply):
    assert read_vote(question, Content("Text"), reply).label == expected
