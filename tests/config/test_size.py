import pytest
import yaml

from blindcal.config import size
from blindcal.config.loading import load_mapping, read_yaml
from blindcal.errors import InputError
from tests.config.test_problems import STUDY, under


def test_a_huge_config_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.delattr(yaml, "compose")
    with pytest.raises(InputError, match="more than 50,000 values"):
        read_yaml(b"data_files: [" + b"a, " * 340_000 + b"]", "config.yaml")


def test_keys_are_not_counted_as_values(monkeypatch):
    monkeypatch.setattr(size, "MAX_VALUES", 7)
    assert read_yaml(b"{a: 1, b: [2, {c: 3}], d: 4}", "config.yaml")
    with pytest.raises(InputError, match="more than 7 values"):
        read_yaml(b"{a: 1, b: [2, {c: 3}], d: [4, 5]}", "config.yaml")


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        read_yaml(b"a: " + b"[" * 340_000, "config.yaml")


def test_a_program_meets_the_same_limit(sign_in):
    huge = STUDY | under(anchors=["a"] * 340_000)
    with pytest.raises(InputError, match="more than 50,000 values"):
        load_mapping(huge, print)
    refused = sign_in("admin").post("/api/v1/studies", json=huge | {"data_files": []})
    assert "more than 50,000 values" in refused.json["error"]
