import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.items.chats import ToolCall, ToolResult
from blindcal.items.content import Content
from blindcal.items.formats import Formats
from blindcal.items.images import Image
from blindcal.items.parts import parse, parts_of

CAT = Image("a" * 64, "image/png", 4, 3)
WEATHER = ToolCall("weather", '{"city": "Oslo"}', "c1")


def turns(*messages):
    return parse(json.dumps(messages), images=[CAT]).turns


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It costs 3 * 4 * 5 euros.\nThat is all.", "text"),
        ("[sic]", "text"),
        ("[1, 2]", "text"),
        ("", "text"),
        ("This is **bold**.", "markdown"),
        ("Steps:\n1. one\n2. two", "markdown"),
        ("a | b\n--- | ---\n1 | 2", "markdown"),
        ("|a|b|\n|-|-|\n|1|2|", "markdown"),
        ("```python\nx = 1\n```", "markdown"),
        ("def f(x):\n    # a comment\n    return x", "code"),
        ('{"city": "Oslo"}', "code"),
        ('[{"role": "user", "content": "Hi"}]', "chat"),
        ("[{'role': 'user', 'content': \"it's\"}]", "chat"),
        ('[{"from": "human", "value": "Hi"}]', "chat"),
        ('[{"type": "ai", "content": "Hi"}]', "chat"),
        ('{"messages": [{"role": "user", "content": "Hi"}]}', "chat"),
        ('["One.", "Two."]', "passages"),
        ('[{"page_content": "One."}]', "passages"),
        (CAT.reference, "image"),
        (json.dumps([CAT.reference] * 2), "image"),
        (f"See ![a cat]({CAT.reference})", "markdown"),
        ("image:" + "b" * 64, "text"),
    ],
)
def test_a_part_is_found_by_its_shape(source, expected):
    assert parse(source, images=[CAT]).format == expected


def test_a_given_format_wins_and_a_cell_without_its_shape_is_text():
    assert parse("**bold**", "text").format == "text"
    assert parse('["One."]', "code").format == "code"
    assert parse("**bold**", "chat").format == "text"
    assert [each.text for each in parse("Only one.", "passages").passages] == ["Only one."]


def test_both_answers_of_a_pair_look_alike():
    pair = Content("Q", responses=("plain", "**bold**"))
    assert [each.format for each in parts_of(pair).responses] == ["markdown", "markdown"]
    as_code = parts_of(pair, Formats(responses="code"))
    assert [each.format for each in as_code.responses] == ["code", "code"]


def test_openai_tool_calls_need_no_content():
    function = {"name": "weather", "arguments": WEATHER.arguments}
    call, result = turns(
        {"role": "assistant", "tool_calls": [{"id": "c1", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": "4 degrees"},
    )
    assert (call.calls, call.text) == ([WEATHER], "")
    assert (result.speaker, result.results) == ("tool", [ToolResult("4 degrees", "c1")])


def test_anthropic_blocks_are_told_apart():
    use = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}
    said = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Wait."}, use]
    failed = {"type": "tool_result", "tool_use_id": "c1", "content": "Down", "is_error": True}
    call, result = turns(
        {"role": "assistant", "content": said}, {"role": "user", "content": [failed]}
    )
    assert (call.thinking, call.text, call.calls) == ("Hm.", "Wait.", [WEATHER])
    assert (result.speaker, result.results) == ("tool", [ToolResult("Down", "c1", True)])


def test_the_judged_turn_is_the_assistants_last_without_its_thinking():
    said = [("assistant", "A"), ("model", "<think>Hm.</think>\nB"), ("user", "Thanks")]
    part = parse(json.dumps([{"role": role, "content": text} for role, text in said]))
    assert (part.judged_turn.thinking, part.judged_turn.text) == ("Hm.", "B")


def test_images_stay_in_place_and_what_is_unknown_is_kept():
    picture = {"type": "image_url", "image_url": {"url": CAT.reference}}
    (turn,) = turns({"role": "user", "content": [picture, {"beep": 1}], "mood": "sad", "x": None})
    assert turn.text == f'{CAT.reference}\n\n{{"beep": 1}}'
    assert turn.extra == {"mood": "sad"}


def test_a_document_keeps_its_title_source_and_other_fields():
    document = {"page_content": "One.", "metadata": {"title": "T", "source": "a.pdf", "page": 3}}
    _, second = parse(json.dumps(["Zero.", document])).passages
    assert second == (2, "One.", "T", "a.pdf", {"page": "3"})


WORDS = st.sampled_from(
    [
        *("role", "content", "type", "text", "tool_calls", "function", "name", "messages", "user"),
        *("tool", "tool_use", "tool_result", "parts", "metadata", "image", "assistant", "from", ""),
    ]
)
VALUES = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(WORDS, st.dictionaries(WORDS, VALUES, max_size=4))
def test_any_json_gives_a_part_that_keeps_its_source(role, rest):
    source = json.dumps([{"role": role, "content": "x"} | rest])
    part = parse(source)
    assert part.source == source
    assert all(isinstance(turn.text + turn.thinking + turn.role, str) for turn in part.turns)
