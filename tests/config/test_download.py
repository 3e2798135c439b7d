import re

from blindcal.config.loading import load_config, parse_settings
from blindcal.exports.config_file import portable_yaml
from tests.config.test_problems import STUDY

ADDRESSES = [
    "https://a-b.invalid/v1",
    "https://a.b.invalid/v1",
    "http://a.b.invalid/v1",
    "https://a.b.invalid/other/v1",
    "https://模型.invalid",
]


def downloaded(*addresses):
    models = [
        {"endpoint_type": "openai", "model": "m", "base_url": address, "api_key": "sk-hush"}
        for address in addresses
    ]
    return portable_yaml(parse_settings(STUDY | {"judge_calibration": {"models": models}}))


def variables(text):
    return re.findall(r"\$\{([A-Z][A-Z0-9_]*)\}", text)


def test_each_address_has_its_own_variable_in_every_download(tmp_path, monkeypatch):
    text = downloaded(None, *ADDRESSES, ADDRESSES[0])
    usual, *own, repeated = variables(text)
    assert usual == "OPENAI_API_KEY" and "sk-hush" not in text
    assert len({usual, *own}) == 1 + len(ADDRESSES) and repeated == own[0]
    assert [variables(downloaded(address))[0] for address in ADDRESSES] == own

    for name in (usual, *own):
        monkeypatch.setenv(name, name.lower())
    (tmp_path / "config.yaml").write_text(text)
    judges = load_config(tmp_path / "config.yaml").judge_calibration.models
    assert [judge.api_key.upper() for judge in judges] == [usual, *own, repeated]


def test_the_providers_own_address_keeps_its_usual_variable():
    assert variables(downloaded("https://api.openai.com/v1/")) == ["OPENAI_API_KEY"]
