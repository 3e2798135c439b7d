"""Providers that speak OpenAI's protocol at an address of their own, for the wizard to offer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from blindcal.messages import Message, message


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str | None
    """None where each customer has an address of their own, shaped like `address_form`."""
    model_hint: Message
    address_hint: Message | None = None
    address_form: str | None = None
    endpoint_type: str = "openai"
    structured_output: bool = True
    extra_body: Mapping[str, JsonValue] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, JsonValue]:
        """An entry for `models`, but for the model and the key. Defaults are left out."""
        entry: dict[str, JsonValue] = {"endpoint_type": self.endpoint_type}
        if self.base_url:
            entry["base_url"] = self.base_url
        if not self.structured_output:
            entry["structured_output"] = False
        if self.extra_body:
            entry["extra_body"] = dict(self.extra_body)
        return entry


SUCH_AS = message(
    "preset_model_hint", "A name from the provider's list of models, such as {model}."
)
IN_CHINA = message("preset_address_in_china", "With an account in mainland China, use {address}.")

PRESETS: dict[str, Preset] = {
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com",
        SUCH_AS(model="deepseek-v4-pro"),
        structured_output=False,
    ),
    "qwen": Preset(
        message("provider_qwen", "Qwen (DashScope)"),
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        SUCH_AS(model="qwen-plus"),
        IN_CHINA(address="https://dashscope.aliyuncs.com/compatible-mode/v1"),
        extra_body={"enable_thinking": False},  # some models think only in a streamed reply
    ),
    "zhipu": Preset(
        message("provider_zhipu", "Zhipu (GLM)"),
        "https://api.z.ai/api/paas/v4",
        SUCH_AS(model="glm-4.7"),
        IN_CHINA(address="https://open.bigmodel.cn/api/paas/v4"),
        structured_output=False,
    ),
    "kimi": Preset(
        "Kimi (Moonshot)",
        "https://api.moonshot.ai/v1",
        SUCH_AS(model="kimi-k2.6"),
        IN_CHINA(address="https://api.moonshot.cn/v1"),
    ),
    "azure": Preset(
        "Azure OpenAI (v1)",
        None,
        message("preset_azure_model", "The name of your deployment, not of the model behind it."),
        message(
            "preset_azure_address",
            "Put your resource's name in place of RESOURCE. No api-version is needed.",
        ),
        address_form="https://RESOURCE.openai.azure.com/openai/v1",
    ),
}
