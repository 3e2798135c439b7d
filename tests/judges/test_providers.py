import pytest

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.providers import PROVIDERS
from tests.support.dialects import DIALECTS
from tests.support.llm import Reply

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def chat(message=None, **choice):
    return {"choices": [{"message": message or {"content": "positive"}, **choice}]}


@each_provider
@pytest.mark.parametrize("think", [None, False, True, "low"])
def test_a_provider_is_asked_in_its_own_terms_and_its_reply_is_read(call, llm, provider, think):
    llm.answer = lambda request: "positive"
    reply = call(provider, "sk-test", temperature=0.5, max_tokens=99, think=think)

    assert reply == Completion("positive", Finish.COMPLETE, "scripted", 40, 7)
    (request,) = llm.requests
    assert request.schema["properties"]["label"]["enum"] == ["positive", "negative"]
    assert request.headers[DIALECTS[provider].key_header].removeprefix("Bearer ") == "sk-test"
    assert ": 0.5" in str(request.body)
    assert ": 99" in str(request.body)


@each_provider
def test_a_reply_that_was_cut_off_is_named_truncated(call, llm, provider):
    llm.answer = lambda request: Reply("posi", truncated=True)
    assert call(provider).finish == Finish.TRUNCATED
    assert "temperature" not in str(llm.requests[0].body)


@pytest.mark.parametrize(
    ("provider", "body", "finish"),
    [
        ("openai", chat({"content": None, "refusal": "No."}), Finish.REFUSED),
        ("openai", chat(finish_reason="content_filter"), Finish.REFUSED),
        ("openai", chat(finish_reason="some_new_reason"), Finish.COMPLETE),
        ("anthropic", {"content": [], "stop_reason": "refusal"}, Finish.REFUSED),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, Finish.REFUSED),
        ("gemini", {"candidates": [{"finishReason": "RECITATION"}]}, Finish.REFUSED),
        ("gemini", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, Finish.TRUNCATED),
    ],
)
def test_finish_reasons(call, llm, provider, body, finish):
    llm.answer = lambda request: Reply(body=body)
    reply = call(provider)
    assert (reply.finish, reply.input_tokens, reply.output_tokens) == (finish, None, None)


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openrouter", {"error": {"code": 502, "message": "Upstream died"}}),
        ("openrouter", chat(finish_reason="error")),
        ("anthropic", {"content": ["positive"], "stop_reason": "schema_enforcement_failed"}),
    ],
)
def test_an_error_under_status_200_is_named_and_quotes_no_answer(call, llm, provider, body):
    llm.answer = lambda request: Reply(body=body)
    with pytest.raises(CallError, match="an error instead of an answer") as raised:
        call(provider)
    assert "positive" not in str(raised.value)


@pytest.mark.parametrize(
    "body", ["<html>", [], {"choices": []}, chat({"content": 7}), chat() | {"model": "a\0"}]
)
def test_a_body_of_another_shape_is_no_reply(call, llm, body):
    llm.answer = lambda request: Reply(body=body)
    with pytest.raises(CallError, match="not in the format of a model's API"):
        call()


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("ollama", {"message": {"content": "positive"}, "prompt_eval_count": 256}),
        ("openai", chat() | {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 4096}}),
    ],
)
def test_a_reply_to_a_prompt_that_ollama_cut_is_discarded(call, llm, provider, body):
    llm.answer = lambda request: Reply(body=body)
    with pytest.raises(CallError, match="raise num_ctx") as raised:
        call(provider, num_ctx=256)
    assert raised.value.remedy is Remedy.FAIL_ITEM


@each_provider
def test_a_rejected_schema_is_left_out_and_that_is_recorded(call, llm, provider):
    rejection = Reply("This model does not support json_schema", status=400)
    llm.answer = lambda request: rejection if request.schema else "positive"
    reply = call(provider)
    assert (reply.text, reply.had_schema) == ("positive", False)


def test_a_rejected_seed_is_left_out(call, llm):
    rejection = Reply('Unknown name "seed"', status=400)
    llm.answer = lambda request: rejection if "seed" in request.body else "positive"
    reply = call()
    assert (reply.text, reply.had_schema) == ("positive", True)
