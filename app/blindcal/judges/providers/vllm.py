"""vLLM's server, which speaks OpenAI's protocol."""

from blindcal.judges.providers.openai import OpenAI


class VLLM(OpenAI):
    title = "vLLM"
    default_base_url = "http://localhost:8000/v1"
    key_variable = "VLLM_API_KEY"


PROVIDER = VLLM()
