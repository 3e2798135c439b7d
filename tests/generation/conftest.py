from contextlib import closing

import pytest

from blindcal.config.judges import JudgeSettings
from blindcal.generation import caller
from blindcal.items.content import Content
from blindcal.judges.endpoint import Endpoint
from blindcal.judges.model import Judge
from blindcal.schemes.single_choice import SingleChoice


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def ask(llm):
    """`ask(endpoint_type, key, **settings)`: one try, straight at the scripted server."""
    scheme = SingleChoice(annotation_type="radio", name="mood", labels=["positive", "negative"])

    def once(endpoint_type="openai", key=None, **settings):
        judge = Judge.from_settings(JudgeSettings(**llm.judge(endpoint_type, **settings)))
        with closing(Endpoint(judge, key)) as endpoint:
            return endpoint.ask(judge.question(scheme, Content("Lovely.")), seed=1)

    return once
