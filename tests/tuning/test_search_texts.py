"""What is sent to the writer, and what is made of its reply."""

import textwrap

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE
from blindcal.items.images import Image
from blindcal.tuning.search.candidates import placeholders_in, repaired, worth_rewriting
from blindcal.tuning.search.writer import example, text_in

ORIGINAL = "Grade this.\n{text}\nFor {{ the user }}.\nSay Y or N."
COLUMNS = ["text", "the user", "human label"]
PIECES = [*"{}$ \n\r\t\0\x85\u2028:#", "{text}", "{gold}", "{human label}", "gold", "Y", "```"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@settings(derandomize=True, max_examples=200, deadline=None)
def test_any_text_keeps_the_placeholders_and_answer_words_and_can_be_pasted(written):
    if text := repaired(written, ORIGINAL, COLUMNS, ["Y", "N"]):
        assert set(placeholders_in(text, COLUMNS)) == {"text", "the user"}
        assert "Say Y or N." in text and "${text}" not in text
        block = textwrap.indent(f"{text}\n", "  ", lambda line: True)
        assert yaml.safe_load(f"prompt: |\n{block}")["prompt"] == f"{text}\n"


def test_json_in_a_prompt_is_no_placeholder_and_an_unchanged_text_is_no_candidate():
    text = 'Be strict. {text} Reply {"label": "Y"}'
    assert repaired(text, "Grade {text}", COLUMNS, []) == text
    assert repaired(" Grade\n{text}", "Grade {text}", COLUMNS, []) is None
    assert repaired("", "Grade {text}", COLUMNS, []) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Be strict.",
        "<think>Or <new_prompt>a much longer draft</new_prompt>?</think>\nBe strict.",
        "Here it is, in <new_prompt> tags:\n<new_prompt>\nBe strict.\n</new_prompt>\nGood luck!",
        "<new_prompt>\n```text\nBe strict.\n```\n</new_prompt>",
        "Sure:\n```\nBe strict.\n```\nDone.",
    ],
)
def test_the_text_is_found_in_a_reply(reply):
    assert text_in(reply) == "Be strict."


def test_a_message_that_only_lays_out_the_item_is_not_rewritten():
    assert worth_rewriting({"a": "Q: {q} A: {a}", "b": "You are a strict grader."}) == ["b"]


def test_an_image_is_described_and_a_long_text_is_shortened():
    image = Image("a" * 64, "image/png", 1, 1)
    content = Content("Start " + "x" * 50_000 + " end", {"photo": image.reference}, (), (image,))
    shown = example(content, {}, BY_SHAPE, [])
    assert image.hash not in shown and "an image" in shown
    assert "Start" in shown and " end" in shown and len(shown) < 3000


@pytest.mark.parametrize(
    ("original", "back"),
    [
        ("Fail it if rude. Answer Y if fine or N if not.", "Answer Y if fine or N if not."),
        ("Fail it if rude! Grade this: {text}", "Grade this: {text}"),
        ("Fail it if rude. Give a letter, e.g. Y. Thanks.", "Give a letter, e.g. Y."),
        ('Fail it if rude. Say {"why": "A. B.", "is": "Y"}', 'Say {"why": "A. B.", "is": "Y"}'),
        ("粗鲁即不合格。回答 Y 或 N。", "回答 Y 或 N。"),
    ],
)
def test_only_the_sentence_that_is_needed_comes_back(original, back):
    assert repaired("Be strict.", original, COLUMNS, ["Y", "N"]) == f"Be strict.\n\n{back}"
