import pytest

from blindcal.errors import InputError
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds.model import ModelSettings

ELSEWHERE = "http://127.0.0.1:9/v1"


def test_a_key_from_the_environment_serves_its_providers_address_only(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-server")
    keyring, judge = Keyring("secret"), ModelSettings(endpoint_type="openai", model="m")
    assert keyring.key_for(judge) == "sk-server"
    assert keyring.key_for(judge.model_copy(update={"base_url": ELSEWHERE})) is None


def test_an_encrypted_key_opens_only_with_its_secret_and_for_its_address():
    keyring = Keyring("secret")
    stored = keyring.encrypt(ModelSettings(endpoint_type="openai", model="m", api_key="sk-typed"))
    assert "sk-typed" not in stored.model_dump_json()
    assert keyring.key_for(stored) == "sk-typed"
    with pytest.raises(InputError, match="Enter a key for the new address"):
        keyring.key_for(stored.model_copy(update={"base_url": ELSEWHERE}))
    with pytest.raises(InputError, match="another BLINDCAL_SECRET_KEY"):
        Keyring("other").key_for(stored)
