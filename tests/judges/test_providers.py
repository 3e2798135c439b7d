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


def from_ollama(read, **more):
    return Reply(body={"message": {"content": "positive"}, "prompt_eval_count": read, **more})


@pytest.mark.parametrize(
    "context", [{"num_ctx": 256}, {"extra_body": {"options": {"num_ctx": 256}}}]
)
def test_a_reply_to_a_prompt_that_ollama_cut_is_discarded(call, llm, context):
    llm.answer = lambda request: from_ollama(256)
    with pytest.raises(CallError, match="raise num_ctx") as raised:
        call("ollama", **context)
    assert raised.value.remedy is Remedy.FAIL_ITEM


@pytest.mark.parametrize(
    ("model", "more"),
    [("gpt-oss:120b-cloud", {}), ("glm:cloud", {}), ("mine", {"remote_host": "https://x.test"})],
)
def test_a_cloud_model_may_read_more_than_num_ctx(call, llm, model, more):
    llm.answer = lambda request: from_ollama(20_000, **more)
    assert call("ollama", model=model).text == "positive"


@pytest.mark.parametrize(
    ("words", "read"),
    [(1, 4096), (1, 4095), (1, 2050), (1, 2051), (1, 3001), (600, 130), (900, 900)],
)
def test_ollama_needs_its_own_type_for_a_prompt_that_it_may_have_cut(call, llm, words, read):
    body = chat() | {"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": read}}
    llm.answer = lambda request: Reply(body=body)
    with pytest.raises(CallError, match="Set endpoint_type to Ollama") as raised:
        call(prompt="word " * words)
    assert raised.value.remedy is Remedy.PAUSE_JUDGE


@pytest.mark.parametrize(("total", "wrote"), [(547, 507), (47, 7), (40, 7), (None, 7)])
def test_reasoning_that_is_counted_only_in_the_total_is_output(call, llm, total, wrote):
    usage = {"prompt_tokens": 40, "completion_tokens": 7, "total_tokens": total}
    llm.answer = lambda request: Reply(body=chat() | {"usage": usage})
    assert call().output_tokens == wrote


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Verdict: fail? No."}]}


@pytest.mark.parametrize(
    ("parts", "text", "finish"),
    [
        ([THOUGHT, {"type": "text", "text": '{"label":"pass"}'}], '{"label":"pass"}', "complete"),
        ([{"type": "reasoning", "text": "fail"}, {"text": "pa"}, "ss"], "pass", "complete"),
        ([THOUGHT], "", "complete"),
        ([], "", "complete"),
        ([{"type": "refusal", "refusal": "No."}], "No.", "refused"),
    ],
)
def test_content_that_is_a_list_is_read_from_its_text_parts(call, llm, parts, text, finish):
    llm.answer = lambda request: Reply(body=chat({"content": parts}))
    reply = call()
    assert (reply.text, reply.finish) == (text, finish)


@pytest.mark.parametrize(
    ("provider", "reason", "outcome"),
    [
        ("gemini", "LANGUAGE", Finish.REFUSED),
        ("gemini", "ESCALATION", Finish.REFUSED),
        ("gemini", "CONTINUATION", Finish.TRUNCATED),
        ("gemini", "OTHER", Remedy.RETRY),
        ("gemini", "MALFORMED_RESPONSE", Remedy.RETRY),
        ("gemini", "PUP_LIMITED_DISABLED", Remedy.PAUSE_JUDGE),
        ("openai", "model_length", Finish.TRUNCATED),
        ("openai", "sensitive", Finish.REFUSED),
        ("openai", "network_error", Remedy.RETRY),
        ("openai", "insufficient_system_resource", Remedy.RETRY),
        ("openrouter", "SAFETY", Finish.REFUSED),
    ],
)
def test_a_reply_that_stopped_early_is_never_complete(call, llm, provider, reason, outcome):
    llm.answer = lambda request: Reply("positive", finish=reason)
    try:
        found = call(provider).finish
    except CallError as error:
        found = error.remedy
    assert found is outcome


def coded(code, said="No."):
    return {"error": {"code": code, "message": said}}


@pytest.mark.parametrize(
    ("status", "body", "remedy", "advice"),
    [
        (
            429,
            coded("insufficient_quota", "See error-code#token-limit"),
            Remedy.SLOW_DOWN,
            "tokens a",
        ),
        (400, {"code": "DataInspectionFailed"}, Remedy.FAIL_ITEM, "filter"),
        (400, coded("data_inspection_failed"), Remedy.FAIL_ITEM, "filter"),
        (400, coded("invalid_request_error", "Content Exists Risk"), Remedy.FAIL_ITEM, "filter"),
        (400, coded("1301"), Remedy.FAIL_ITEM, "filter"),
        (400, coded(1301), Remedy.FAIL_ITEM, "filter"),
        (400, coded("13010"), Remedy.GIVE_UP, "rejected"),
        (429, coded("1113"), Remedy.PAUSE_JUDGE, "credit"),
        (429, {"error": {"type": "exceeded_current_quota_error"}}, Remedy.PAUSE_JUDGE, "credit"),
        (400, coded("Arrearage"), Remedy.PAUSE_JUDGE, "credit"),
    ],
)
def test_the_errors_of_compatible_providers_are_told_apart(call, llm, status, body, remedy, advice):
    llm.answer = lambda request: Reply(status=status, body=body)
    with pytest.raises(CallError, match=advice) as raised:
        call()
    assert raised.value.remedy is remedy


def test_anthropic_is_given_room_to_think(call, llm):
    call("anthropic")
    assert llm.requests[0].body["max_tokens"] == 32_000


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
