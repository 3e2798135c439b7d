import pytest

from blindcal.errors import InputError
from blindcal.formats.results.tools.openai_chat import TOOL
from tests.support.results import SAMPLES, read, written

ASKED, REPLY = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
CHAT = {"messages": [ASKED, REPLY]}


def test_each_line_is_one_conversation_without_grades():
    outputs, left_out = read(TOOL, SAMPLES / "chat.jsonl")
    assert ([each.id for each in outputs], left_out) == ([str(n) for n in range(1, 17)], {})
    assert [turn["role"] for turn in outputs[0].shown["output"]] == ["system", "user", "assistant"]
    assert not any(each.grades for each in outputs)


def test_every_kind_of_message(tmp_path):
    media = [
        {"type": kind, kind: {"url": "data:"}} for kind in ("image_url", "input_audio", "file")
    ]
    calls = [
        {"id": "a", "function": {"name": "f", "arguments": "{not JSON"}},
        {"id": "b", "custom": {"name": "g", "input": "text"}},
    ]
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "user", "content": media},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "content": "Done", "tool_call_id": "a"},
        {"role": "assistant", "content": None, "function_call": {"name": "h", "arguments": "{}"}},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}], "weight": 0},
        {"role": "assistant", "content": None, "refusal": "Never."},
    ]
    [output], left_out = read(TOOL, written(tmp_path, "a.jsonl", {"messages": messages}))
    turns = output.shown["output"]
    said = ["Be brief.", "[image]\n[audio]\n[file]", "", "Done", "", "No.", "Never."]
    assert [turn["content"] for turn in turns] == said
    called = [[*call["function"].values()] for turn in turns for call in turn.get("tool_calls", [])]
    assert called == [["f", "{not JSON"], ["g", "text"], ["h", "{}"]]
    assert ("weight" in turns[5], left_out) == (False, {"results_not_text": 3})


def test_ids_metadata_and_a_conversation_without_a_reply(tmp_path):
    own = CHAT | {"id": 7, "metadata": {"topic": "law", "judgeScore": 1}}
    outputs, left_out = read(TOOL, written(tmp_path, "a.jsonl", own, own, {"messages": [ASKED]}))
    assert [(each.id, each.metadata) for each in outputs] == [
        ("7", {"topic": "law"}),
        ("7 (2)", {"topic": "law"}),
    ]
    assert (outputs[0].group, left_out) == (outputs[1].group, {"results_app_failed": 1})


@pytest.mark.parametrize("rows", [[CHAT, CHAT | {"label": "good"}], [{"messages": [ASKED]}]])
def test_a_table_with_its_own_columns_or_with_only_prompts_is_not_claimed(tmp_path, rows):
    assert not TOOL.recognises(written(tmp_path, "a.jsonl", *rows))


def test_a_line_without_messages_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"record 2, is not laid out .* \(messages"):
        read(TOOL, written(tmp_path, "a.jsonl", CHAT, {"id": "x"}))
