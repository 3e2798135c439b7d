"""Other tests rely on the scripted judge to refuse what a real provider would."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx
import pytest

from tests.support.llm import Reply

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.mark.parametrize(
    ("path", "fields", "status"),
    [
        ("/v1/chat/completions", {"temperature": 1}, 200),
        ("/v1/chat/completions", {"n": 1}, 400),
        ("/v1/chat/completions", {"temperature": None}, 400),
        ("/api/chat", {"stream": False, "truncate": False}, 200),
        ("/api/chat", {}, 400),
        ("/api/chat", {"stream": False, "truncate": False, "temperature": 1}, 400),
        ("/chat/completions", {}, 404),
    ],
)
def test_only_documented_requests_are_answered(llm, path, fields, status):
    assert httpx.post(llm.url + path, json=CHAT | fields).status_code == status


def test_a_reset_reaches_the_caller_as_a_broken_connection(llm):
    llm.answer = lambda request: Reply(reset=True)
    with pytest.raises(httpx.ReadError):
        httpx.post(f"{llm.url}/v1/chat/completions", json=CHAT)


def test_calls_in_flight_together_are_counted(llm):
    together = Barrier(3, timeout=30)
    llm.answer = lambda request: str(together.wait())
    with ThreadPoolExecutor(3) as pool:
        for _ in range(6):
            pool.submit(httpx.post, f"{llm.url}/v1/chat/completions", json=CHAT)
    assert (len(llm.requests), llm.peak_concurrency) == (6, 3)
