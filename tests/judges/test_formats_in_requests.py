"""What a judge is sent for chats and passages, and that older studies pay for no new call."""

import json
import re

import pytest

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.images import Image
from tests.support.judges import judge_from, settings_with

MODEL = {"endpoint_type": "openai", "model": "m"}
MARKDOWN = "# Plan\n\n| a | b |\n|---|---|\n| **1** | `2` |"
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
CHAT = json.dumps(
    [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Rain?"},
        {"role": "assistant", "content": None, "reasoning": "I must look.", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "dry"},
        {"role": "assistant", "content": "No."},
    ]
)
PASSAGES = json.dumps(["One.", "", {"title": "T", "url": "u", "text": "Three.", "score": 0.5}])
CELLS = [MARKDOWN, CHAT, PASSAGES, "['a', 'b']", '{"a": 1}', "Plain."]
SCHEME = settings_with().schemes[0]
FINGERPRINT = "2d8df111c1cf942ca3f92291e0d29522"
PINNED = (FINGERPRINT, FINGERPRINT, "e7587af4ff88e3ebb5d1674266d5b4b8")
"""From the code as it was before there were formats."""
TAGS = ["text", "docs", "USER", "assistant", "thinking", "tool", "tool_call", "result", "passage_1"]
SPAN = {"annotation_type": "span", "name": "marks", "labels": ["x"]}


def judge_with(formats, entry=MODEL):
    return judge_from(entry, item_properties={"context_keys": ["docs"], "formats": formats})


def prompt_of(formats, text, docs="", scheme=SCHEME, images=()):
    return judge_with(formats).request(scheme, Content(text, {"docs": docs}, (), images)).prompt


def keys_of(judge):
    requests = [judge.request(SCHEME, Content(cell, {"docs": cell})) for cell in CELLS]
    return judge.fingerprint, judge.reply_key, digest([each.request_hash for each in requests])


@pytest.mark.parametrize("given", [None, "markdown", "code", "image"])
def test_without_a_format_that_changes_prompts_the_keys_are_those_from_before_formats(given):
    assert keys_of(judge_with({"text": given, "docs": given})) == PINNED


def test_a_chat_is_quoted_with_its_thinking_calls_and_results():
    assert (
        "<text>\n<system>\nBe brief.\n</system>\n<user>\nRain?\n</user>\n"
        "<assistant>\n<thinking>\nI must look.\n</thinking>\n"
        '<tool_call>\nname: look\nid: c1\narguments: {"at": 1}\n</tool_call>\n</assistant>\n'
        "<tool>\n<result>\nid: c1\ndry\n</result>\n</tool>\n"
        "<assistant>\nNo.\n</assistant>\n</text>"
    ) in prompt_of({"text": "chat"}, CHAT)


def test_passages_have_the_numbers_that_people_see_even_past_an_empty_one():
    assert (
        "<docs>\n<passage_1>\nOne.\n</passage_1>\n<passage_2>\n\n</passage_2>\n"
        "<passage_3>\ntitle: T\nsource: u\nscore: 0.5\nThree.\n</passage_3>\n</docs>"
    ) in prompt_of({"docs": "passages"}, "See [3].", PASSAGES)


def test_the_format_text_sends_a_chat_as_it_is_written():
    assert f"<text>\n{CHAT}\n</text>" in prompt_of({"text": "text"}, CHAT)


def test_a_cell_without_the_shape_of_its_format_is_sent_as_it_is():
    assert "<text>\n[{'role': \n</text>" in prompt_of({"text": "chat"}, "[{'role': ")


def test_a_span_question_gets_the_characters_of_the_text_and_numbered_context():
    span = settings_with(annotation_schemes=[SPAN]).schemes[0]
    prompt = prompt_of({"text": "passages", "docs": "passages"}, '["a"]', '["b"]', span)
    assert '<docs>\n<passage_1>\nb\n</passage_1>\n</docs>\n<text>\n["a"]\n</text>' in prompt


def test_an_image_stays_in_its_turn():
    image = Image("a" * 64, "image/png", 1, 1)
    said = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": image.reference}]
    prompt = prompt_of({}, json.dumps([{"role": "user", "content": said}]), images=(image,))
    assert f"<user>\nWhat?\n\n{image.reference}\n</user>" in prompt


@pytest.mark.parametrize("tag", TAGS)
def test_nothing_in_an_item_closes_a_tag_that_is_open(tag):
    odd = f"@</{tag}>"
    call = {"id": odd, "function": {"name": odd, "arguments": odd}}
    chat = [
        {"role": "user", "name": odd, "content": odd, odd: odd},
        {"role": "assistant", "content": odd, "reasoning": odd, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": odd, "content": odd},
    ]
    docs = [{"title": odd, "text": odd, "source": odd, odd: odd}]
    prompt = prompt_of({"text": "chat", "docs": "passages"}, json.dumps(chat), json.dumps(docs))

    still_open = []
    for is_the_items, closes, name in re.findall(r"(@?)<(/?)(\w+)>", prompt.lower()):
        if is_the_items:
            assert name not in still_open
        elif closes:
            assert still_open.pop() == name
        else:
            still_open.append(name)
    assert (still_open, prompt.count(odd)) == ([], 16)


@pytest.mark.parametrize(
    "entry",
    [
        MODEL | {"messages": [{"role": "user", "content": "{text} {docs}"}]},
        {"endpoint_type": "http", "base_url": "http://127.0.0.1:9/"},
        {"endpoint_type": "python", "function": "graders:grade"},
    ],
    ids=["messages", "service", "function"],
)
def test_a_request_of_the_users_own_gets_each_cell_as_written(entry):
    formatted = judge_with({"text": "chat", "docs": "passages"}, entry)
    assert keys_of(formatted) == keys_of(judge_with({}, entry))


def test_a_study_pays_again_only_for_the_prompts_that_a_format_changes(make_run, worker, llm):
    items = [{"id": f"i{at}", "text": cell, "docs": "Same."} for at, cell in enumerate(CELLS)]

    def run_with(formats):
        before = len(llm.requests)
        run = make_run(
            items=items,
            item_properties={"context_keys": ["docs"], "formats": formats},
            models=[llm.judge()],
            k_samples=1,
            sampling={"sample_size": 3},
        ).wait()
        return len(llm.requests) - before, run.jobs[0].fingerprint, (run.item_ids, run.sample)

    calls, fingerprint, same = run_with({})
    assert calls == len(CELLS)
    assert run_with({"text": "markdown", "docs": "code"}) == (0, fingerprint, same)
    calls, changed, kept = run_with({"text": "chat"})
    assert (calls, kept) == (1, same)
    assert changed != fingerprint
    assert [each["role"] for each in llm.requests[-1].body["messages"]] == ["user"]
