import pytest

from blindcal.items.content import Content
from blindcal.judges.presets import PRESETS
from tests.support.judges import judge_from, settings_with
from tests.support.llm import Reply

ADDRESSES = {
    "deepseek": "https://api.deepseek.com",
    "qwen": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "zhipu": "https://api.z.ai/api/paas/v4",
    "kimi": "https://api.moonshot.ai/v1",
    "azure": "https://RESOURCE.openai.azure.com/openai/v1",
}


def refusal(name, body):
    """What each provider is known to refuse."""
    if name in ("deepseek", "zhipu") and "response_format" in body:
        return "This response_format type is unavailable now"
    if name == "qwen" and body.get("enable_thinking") is not False:
        return "parameter.enable_thinking must be set to false for non-streaming calls"
    return None


@pytest.mark.parametrize("name", ADDRESSES)
def test_a_preset_is_answered_at_the_first_try(call, llm, name):
    def answer(request):
        why = refusal(name, request.body)
        return Reply(why, status=400) if why else "positive"

    llm.answer = answer
    reply = call(key="sk-test", **PRESETS[name].settings | {"base_url": llm.base_url()})

    (request,) = llm.requests
    assert (reply.text, request.headers["Authorization"]) == ("positive", "Bearer sk-test")


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_names_its_providers_address(name):
    preset = PRESETS[name]
    entry = {"model": "m", "base_url": preset.address_form} | preset.settings
    judge, (scheme,) = judge_from(entry), settings_with(entry).schemes
    shown = judge.show(judge.request(scheme, Content("Lovely.")))
    assert shown.target == f"POST {ADDRESSES[name]}/chat/completions"
