import io
import socket
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from urllib3.connection import HTTPConnection

from blindcal.judges.faults import CallError, Remedy
from tests.support.llm import Reply, ScriptedLLM


@pytest.fixture
def network(monkeypatch):
    """No socket is opened and no name is looked up. `sent` holds what would have gone out."""
    stub = SimpleNamespace(sent=[], resolved="192.0.2.1", peer="192.0.2.1")
    body = b'{"choices": [{"message": {"content": "positive"}}]}'

    def connect(connection):
        connection.sock = Mock(sendall=stub.sent.append, getpeername=lambda: (stub.peer, 80))
        connection.sock.makefile.return_value = io.BytesIO(b"HTTP/1.0 200 OK\r\n\r\n" + body)

    monkeypatch.setattr(HTTPConnection, "connect", connect)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (stub.resolved, 0))])
    return stub


def test_an_ordinary_address_is_called(ask, network):
    assert ask(base_url="http://judge.invalid").text == "positive"
    assert network.sent[0].startswith(b"POST /chat/completions ")


def test_a_proxy_from_the_environment_is_used(ask, network, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://me:word@proxy.invalid:3128")
    ask(base_url="http://judge.invalid")
    assert network.sent[0].startswith(b"POST http://judge.invalid/chat/completions ")
    assert b"proxy-authorization: basic" in network.sent[0].lower()


@pytest.mark.parametrize("when", ["resolved", "peer"])
@pytest.mark.parametrize("address", ["169.254.0.7", "fe80::1%eth0", "::ffff:169.254.0.7"])
def test_a_link_local_address_is_refused_before_anything_is_sent(ask, network, when, address):
    setattr(network, when, address)
    with pytest.raises(CallError, match="link-local") as raised:
        ask(base_url="http://judge.invalid")
    assert (raised.value.remedy, network.sent) == (Remedy.PAUSE_JUDGE, [])


def test_a_redirect_is_not_followed(ask, llm):
    with ScriptedLLM() as other:
        moved = {"Location": f"{other.base_url()}/chat/completions"}
        llm.answer = lambda request: Reply(status=307, headers=moved)
        with pytest.raises(CallError, match="Redirects are not followed"):
            ask(key="sk-test")
    assert not other.requests


def test_an_oversized_reply_is_refused(ask, llm):
    llm.answer = lambda request: "a" * 5 * 2**20
    with pytest.raises(CallError, match="limit of 4 MB"):
        ask()
