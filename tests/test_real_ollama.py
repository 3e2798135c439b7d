"""A real model behind a real server, through both protocols that Ollama speaks."""

import json

import pytest
from pytest import approx

from tests.support.colours import photo_study
from tests.support.ollama import MODEL
from tests.support.studies import read_jsonl

REVIEWS = {
    "positive": "I love it. A wonderful product, and I am very happy.",
    "negative": "I hate it. A terrible product, and I am very angry.",
}


def test_a_real_judge_labels_easy_items_through_both_adapters(
    ollama, blindcal, write_config, tmp_path
):
    judge = {"model": MODEL, "temperature": 0, "explain": False, "max_concurrency": 1}
    config = write_config(
        items=[{"id": label, "text": text} for label, text in REVIEWS.items()],
        labels=[{"item_id": label, "rater": "author", "label": label} for label in REVIEWS],
        prompt="Review: {text}\nIs this review positive or negative?",
        k_samples=2,
        models=[
            judge | {"name": "native", "endpoint_type": "ollama", "base_url": ollama.url},
            judge | {"name": "v1", "endpoint_type": "openai", "base_url": f"{ollama.url}/v1"},
        ],
    )
    before = len(ollama.output)  # other tests share the server

    result = blindcal("run", config, "--out", tmp_path / "out")

    assert result.returncode == 0, result.output
    verdicts = read_jsonl(tmp_path / "out" / "llm_labels.jsonl")
    assert {(row["model"], row["instance_id"]): row["samples"] for row in verdicts} == {
        (name, label): [label, label] for name in ("native", "v1") for label in REVIEWS
    }
    judges = json.loads((tmp_path / "out" / "report.json").read_text())["schemes"]["sentiment"]
    for name in ("native", "v1"):
        accuracy = judges["judges"][name]["accuracy"]
        assert (accuracy["value"], accuracy["n"]) == (1, 2)
    assert ollama.output[before:].count('"/api/chat"') == 4
    assert ollama.output[before:].count('"/v1/chat/completions"') == 4


def test_one_call_to_a_real_judge_gives_a_confidence(ollama, blindcal, write_config, tmp_path):
    judge = {
        "model": MODEL,
        "temperature": 0,
        "explain": False,
        "max_concurrency": 1,
        "confidence": "logprobs",
    }
    texts = REVIEWS | {"unclear": "It is a box. Some parts are good and some are bad."}
    config = write_config(
        items=[{"id": key, "text": text} for key, text in texts.items()],
        labels=[{"item_id": label, "rater": "author", "label": label} for label in REVIEWS],
        prompt="Review: {text}\nIs this review positive or negative?",
        k_samples=1,
        models=[
            judge | {"name": "native", "endpoint_type": "ollama", "base_url": ollama.url},
            judge | {"name": "v1", "endpoint_type": "openai", "base_url": f"{ollama.url}/v1"},
        ],
    )

    result = blindcal("run", config, "--out", tmp_path / "out")

    assert result.returncode == 0, result.output
    rows = read_jsonl(tmp_path / "out" / "llm_labels.jsonl")
    native, v1 = (
        {
            row["instance_id"]: row["per_label_confidence"]["positive"]
            for row in rows
            if row["model"] == name
        }
        for name in ("native", "v1")
    )
    assert 0 < native["negative"] < 0.5 < native["positive"] < 1
    assert native["negative"] < native["unclear"] < native["positive"]
    assert v1 == approx(native, abs=0.05)


def test_a_prompt_that_does_not_fit_fails_and_is_not_cut(ollama, blindcal, write_config):
    judge = {"endpoint_type": "ollama", "model": MODEL, "base_url": ollama.url, "num_ctx": 256}
    items = [{"id": "long", "text": "Some words. " * 400}]
    result = blindcal("run", write_config(items=items, k_samples=1, models=[judge]))
    assert result.returncode == 1
    assert "too long" in result.output


@pytest.mark.parametrize(
    ("endpoint_type", "path", "cause"),
    [("ollama", "", "does not list vision"), ("openai", "/v1", "does not pass them on")],
)
def test_a_model_without_vision_stops_the_run_though_its_server_takes_the_images(
    ollama, blindcal, write_config, tmp_path, endpoint_type, path, cause
):
    judge = {"endpoint_type": endpoint_type, "model": MODEL, "base_url": ollama.url + path}
    judge |= {"temperature": 0, "explain": False, "max_concurrency": 1, "max_tokens": 20}
    photos = photo_study(tmp_path / "study", count=2)
    result = blindcal("run", write_config(k_samples=1, models=[judge], **photos))
    assert result.returncode == 1
    assert "cannot take images" in result.output and cause in result.output
