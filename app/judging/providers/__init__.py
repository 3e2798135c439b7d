"""One small adapter for each kind of endpoint."""

from app.config.judges import EndpointType, JudgeSettings
from app.judging.providers.anthropic import Anthropic
from app.judging.providers.base import Provider
from app.judging.providers.gemini import Gemini
from app.judging.providers.ollama import Ollama
from app.judging.providers.openai import VLLM, HuggingFace, OpenAI, OpenRouter

PROVIDERS: dict[EndpointType, Provider] = {
    "openai": OpenAI(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "ollama": Ollama(),
    "vllm": VLLM(),
    "openrouter": OpenRouter(),
    "huggingface": HuggingFace(),
}


def address_of(judge: JudgeSettings) -> str:
    return judge.base_url or PROVIDERS[judge.endpoint_type].default_base_url
