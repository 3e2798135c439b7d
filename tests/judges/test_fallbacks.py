"""A rejected request is made in another way, unless the user wrote it."""

import json
from contextlib import closing

import pytest

from blindcal.items.content import Content
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Keyring
from tests.support.judges import judge_from, settings_with
from tests.support.llm import Reply, spelled

OLD_NAME = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
ADAPTIVE = "adaptive thinking is not supported on this model"
LEVEL = "Thinking level is not supported for this model."
TOO_HIGH = "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"
TOO_MANY = "Invalid value for 'top_logprobs': must be less than or equal to 5."
CASES = [
    ("openai", {"max_tokens": 99}, '"max_tokens"', OLD_NAME, '"max_completion_tokens": 99'),
    ("anthropic", {"think": "low"}, "adaptive|effort", ADAPTIVE, '"budget_tokens": 2048'),
    (
        "anthropic",
        {"think": True, "max_tokens": 1500},
        "adaptive",
        ADAPTIVE,
        'budget_tokens": 1024',
    ),
    ("anthropic", {}, "32000", TOO_HIGH, '"max_tokens": 4096'),
    ("gemini", {"think": "high"}, "thinkingLevel", LEVEL, '"thinkingBudget": 16384'),
    ("openai", {"confidence": "logprobs"}, '"top_logprobs": 20', TOO_MANY, '"top_logprobs": 5'),
]
each_case = pytest.mark.parametrize(("provider", "settings", "rejected", "said", "wanted"), CASES)


def rejecting(rejected, said):
    def answer(request):
        if any(each in json.dumps(request.body) for each in rejected.split("|")):
            return Reply(said, status=400)
        return spelled({"positive": 0.9, "negative": 0.1})

    return answer


@each_case
def test_a_fallback_is_found_once_and_kept(llm, provider, settings, rejected, said, wanted):
    llm.answer = rejecting(rejected, said)
    entry = llm.judge(provider, **settings)
    judge, (scheme,) = judge_from(entry), settings_with(entry).schemes
    with closing(judge.connect(Keyring("secret"))) as connection:
        replies = [connection.call(judge.request(scheme, Content(text)), 1) for text in "ab"]

    assert [(reply.text, reply.had_schema) for reply in replies] == [("positive", True)] * 2
    assert [wanted in json.dumps(each.body) for each in llm.requests] == [False, True, True]


@each_case
def test_the_users_own_request_is_never_altered(
    call, llm, provider, settings, rejected, said, wanted
):
    llm.answer = rejecting(rejected, said)
    with pytest.raises(CallError, match=r"extra_body|lower max_tokens") as raised:
        call(provider, messages=[{"role": "user", "content": "{text}"}], **settings)
    assert (raised.value.remedy, len(llm.requests)) == (Remedy.PAUSE_JUDGE, 1)


def test_a_fallback_that_is_rejected_too_ends_the_tries(call, llm):
    llm.answer = lambda request: Reply(OLD_NAME, status=400)
    with pytest.raises(CallError) as raised:
        call(max_tokens=99)
    assert (raised.value.remedy, len(llm.requests)) == (Remedy.PAUSE_JUDGE, 2)


def test_azure_gets_the_newer_name_at_once():
    entry = {
        "endpoint_type": "openai",
        "model": "m",
        "max_tokens": 99,
        "base_url": "https://r.openai.azure.com/openai/v1",
    }
    judge, (scheme,) = judge_from(entry), settings_with(entry).schemes
    assert judge.show(judge.request(scheme, Content("a"))).body["max_completion_tokens"] == 99
