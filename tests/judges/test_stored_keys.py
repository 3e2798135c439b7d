"""Replies are found by fingerprint and request hash. If either changes, they are paid for again.

The expected values are those of version 0.1.0.
"""

import json

import pytest

from blindcal.config.loading import load_config
from blindcal.digest import digest
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run

CHAT = json.dumps([{"role": "user", "content": "Soup?"}, {"role": "bot", "content": "Café 好"}])
ITEMS = [
    {"id": "i0", "text": CHAT, "note": CHAT, "a": "Yes.", "b": "No.", "key": "yes"},
    {"id": "i1", "text": "Cold </text> {labels}", "note": "", "a": "Hm.", "b": "Ha.", "key": ""},
]
SCHEMES = [
    {
        "annotation_type": "radio",
        "name": "mood",
        "labels": ["good", "bad"],
        "guidelines": "Be fair.",
    },
    {"annotation_type": "likert", "name": "stars", "size": 5},
    {"annotation_type": "multiselect", "name": "topics", "labels": ["food", "price"]},
    {"annotation_type": "pairwise", "name": "better"},
    {"annotation_type": "span", "name": "marks", "labels": ["dish"]},
]
PROVIDERS = ("openai", "anthropic", "gemini", "ollama", "vllm", "openrouter", "huggingface")
EVERY_KEY = {
    "endpoint_type": "ollama",
    "model": "big",
    "name": "tuned",
    "family": "llama",
    "base_url": "http://127.0.0.1:9/",
    "api_key": "sk-test",
    "revision": 2,
    "prompt": "Is {a} or {b} right about {text}? Key: {key}",
    "examples": ["One.", "Two."],
    "reference_keys": ["key"],
    "explain": False,
    "abstain": True,
    "structured_output": False,
    "temperature": 1,
    "max_tokens": 99,
    "think": "low",
    "timeout": 5,
    "max_concurrency": 2,
    "requests_per_minute": 60,
    "num_ctx": 4096,
    "price": {"input": 1, "output": 2},
}
MODELS = [
    *({"endpoint_type": name, "model": "m", "name": name} for name in PROVIDERS),
    {"endpoint_type": "openai", "model": "m", "pattern": r"\[\[(\w+)\]\]"},
    EVERY_KEY,
]
RECORDED = [
    {"item_id": "i1", "scheme": "mood", "label": "Good", "reason": "Why not."},
    {"item_id": "i0", "scheme": "mood", "label": ""},
    {"item_id": "i0", "scheme": "mood", "sample": 2, "raw": "bad"},
    {"item_id": "i0", "scheme": "stars", "abstained": True},
    {"item_id": "i0", "scheme": "topics", "label": ["price", "food"]},
    {"item_id": "i0", "scheme": "better", "order": "BA", "label": "A"},
    {"item_id": "i1", "scheme": "better", "label": "tie"},
]

JOBS = """
    SELECT name, fingerprint, k, calls, answered, item_id, scheme_id, pair_order, request_hash
    FROM jobs JOIN asks ON asks.job_id = jobs.id ORDER BY jobs.id, item_id, scheme_id, pair_order
"""
FINGERPRINTS = {
    "openai": "2d8df111c1cf942ca3f92291e0d29522",
    "anthropic": "f7258de5bed70e74a4cbbf691326e2e9",
    "gemini": "251214d4df45286029e402863ec43c0b",
    "ollama": "2ccb8333f8fb0e9c3844237831566528",
    "vllm": "bc486b3a44a57aea431e08cfd0f2da4f",
    "openrouter": "80753f9f46f52435d9c0e38df5704c5b",
    "huggingface": "676bc1bec2241b6418077706695b9261",
    "m": "2d8df111c1cf942ca3f92291e0d29522",
    "tuned": "29e36f24fba0846408ce8a33fac1ebcf",
    "old": "f086643876a5189b8002bb80ce0b42ca",
}
EXPECTED = {
    4: {"requests": "93dcaab026e1672ef837837f17d2eee6", "run": "47503929007eacec4e59ed8719366312"},
    5: {"requests": "5e5bf21fb73ed0926afed84a610f81bb", "run": "fa417f7e4ab02212c0870ffe4076fe1f"},
}
"""By the number of questions. A span question turns conversations into plain text."""


def write_study(folder, schemes):
    for name, rows in {"items": ITEMS, "old": [row | {"judge": "old"} for row in RECORDED]}.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    config = {
        "annotation_task_name": "Pinned",
        "data_files": ["items.jsonl"],
        "item_properties": {"context_keys": ["note"], "response_keys": ["a", "b"]},
        "annotation_schemes": SCHEMES[:schemes],
        "judge_calibration": {"k_samples": 2, "models": MODELS, "recorded": ["old.jsonl"]},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


@pytest.mark.parametrize("schemes", EXPECTED, ids=["without spans", "with spans"])
def test_a_config_gives_the_released_fingerprints_requests_and_run(services, tmp_path, schemes):
    create_run(services, read_inputs(load_config(write_study(tmp_path, schemes)), tmp_path), "me")

    with services.database.engine.connect() as connection:
        rows = [tuple(row) for row in connection.exec_driver_sql(JOBS)]
        identity = connection.exec_driver_sql("SELECT identity FROM runs").scalar()
    assert {name: fingerprint for name, fingerprint, *_ in rows} == FINGERPRINTS
    assert {"requests": digest(rows), "run": identity} == EXPECTED[schemes]
