"""OpenRouter, which speaks OpenAI's protocol."""

from dataclasses import replace

from blindcal.judges.providers.base import ProviderRequest
from blindcal.judges.providers.openai import OpenAI


class OpenRouter(OpenAI):
    title = "OpenRouter"
    default_base_url = "https://openrouter.ai/api/v1"
    key_variable = "OPENROUTER_API_KEY"

    def body(self, request: ProviderRequest) -> dict[str, object]:
        if request.is_as_written:
            return super().body(request)
        # Otherwise it silently drops whatever the chosen backend lacks. Few take a seed.
        return super().body(replace(request, seed=None)) | {
            "provider": {"require_parameters": True}
        }


PROVIDER = OpenRouter()
