import pytest

from blindcal.config.rules import RuleSet
from blindcal.items.content import Content

RULES = RuleSet(required=["refund | money back", ["退款"]], forbidden=["no"], max_length=40)


@pytest.mark.parametrize(
    ("text", "failures"),
    [
        ("I know: MONEY\n back. 可以退款了", []),
        ("No refund. 退款", ["says “no”"]),
        ("Refunded. " * 5, ["lacks “refund”", "lacks “退款”", "is over 40 characters"]),
    ],
)
def test_phrases_match_as_whole_words_in_any_case(text, failures):
    assert RULES.broken_by(Content(text), {}) == [failures]


@pytest.mark.parametrize("cell", ["a|b; c", '[["a", "b"], "c"]', "a | b\nc\n"])
def test_an_items_own_rules_check_each_answer(cell):
    pair = Content("Say c.", responses=("b c", "a"))
    assert RuleSet(required_key="points").broken_by(pair, {"points": cell}) == [[], ["lacks “c”"]]


@pytest.mark.parametrize(
    ("text", "failures"),
    [
        ("It is $5, or $5.", []),
        ("It is $5,000 or $5.99", ["lacks “$5”"]),
        ("As an **AI**, I say $5", ["says “as an AI”"]),
    ],
)
def test_numbers_match_whole_and_emphasis_hides_no_phrase(text, failures):
    assert RuleSet(required=["$5"], forbidden=["as an AI"]).broken_by(Content(text), {}) == [
        failures
    ]


def test_rules_read_the_judged_turn_of_a_chat():
    chat = '[{"role": "user", "content": "Sorry, $5?"}, {"role": "assistant", "content": "No."}]'
    rules = RuleSet(required=["$5"], forbidden=["sorry", "content"])
    assert rules.broken_by(Content(chat), {}) == [["lacks “$5”"]]
