import pytest

from blindcal.generation import caller


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.001)
