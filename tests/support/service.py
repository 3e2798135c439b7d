"""A scripted grading service on a loopback port. It takes any JSON, at any path.

service.answer = lambda request: {"label": "positive"}
"""

import json
from types import SimpleNamespace

import pytest

from tests.support.llm import Reply, ScriptedLLM


class ScriptedService(ScriptedLLM):
    def __init__(self):
        super().__init__()
        self.answer = lambda request: {"label": "positive"}

    def judge(self, **settings):
        return {"endpoint_type": "http", "base_url": f"{self.url}/grade"} | settings

    def respond(self, path, headers, content):
        sent = SimpleNamespace(model=None, prompt=content.decode(), answer_schema=None, pieces=[])
        with self._counted(path, headers, json.loads(content), sent) as request:
            reply = self.answer(request)
            reply = reply if isinstance(reply, Reply) else Reply(body=json.dumps(reply))
            self._stopping.wait(reply.delay)
        return reply, reply.text if reply.body is None else reply.body


@pytest.fixture
def service():
    with ScriptedService() as server:
        yield server
    assert not server.crashes, f"The scripted service crashed:\n{server.crashes[0]}"
