"""Hugging Face's router, which speaks OpenAI's protocol."""

from blindcal.judges.providers.openai import OpenAI


class HuggingFace(OpenAI):
    title = "Hugging Face"
    default_base_url = "https://router.huggingface.co/v1"
    key_variable = "HF_TOKEN"


PROVIDER = HuggingFace()
