import gzip
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.transport import Transport
from tests.support.llm import Reply, ScriptedLLM

ANSWER = json.dumps({"choices": [{"message": {"content": "positive"}}]}).encode()
CHAT = {"model": "scripted", "messages": [{"role": "user", "content": "Lovely."}]}


@pytest.fixture
def network(monkeypatch):
    """No socket is opened and no name is looked up. `sent` holds what would have gone out."""
    stub = SimpleNamespace(sent=[], resolved="192.0.2.1", peer="192.0.2.1")
    stub.chunks = iter([b"HTTP/1.0 200 OK\r\n\r\n" + ANSWER])
    stub.socket = Mock(
        send=lambda data: stub.sent.append(data) or len(data),
        recv=lambda size: next(stub.chunks, b""),
        getpeername=lambda: (stub.peer, 80),
    )
    monkeypatch.setattr(socket, "create_connection", lambda *_, **__: stub.socket)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (stub.resolved, 0))])
    return stub


def test_an_ordinary_address_is_called(call, network):
    assert call(base_url="http://judge.invalid").text == "positive"
    assert network.sent[0].startswith(b"POST /chat/completions ")


@pytest.mark.parametrize("when", ["resolved", "peer"])
@pytest.mark.parametrize("address", ["169.254.0.7", "fe80::1%eth0", "::ffff:169.254.0.7"])
def test_a_link_local_address_is_refused_before_anything_is_sent(call, network, when, address):
    setattr(network, when, address)
    with pytest.raises(CallError, match="link-local") as raised:
        call(base_url="http://judge.invalid")
    assert (raised.value.remedy, network.sent) == (Remedy.PAUSE_JUDGE, [])
    assert network.socket.close.called == (when == "peer")


def test_a_server_that_stalls_with_blanks_times_out(call, network):
    def endless():
        yield b"HTTP/1.0 200 OK\r\n\r\n"
        while True:
            yield b" "

    network.chunks = endless()
    with pytest.raises(CallError, match="did not answer in time"):
        call(base_url="http://judge.invalid", timeout=0.05)


def test_a_broken_reply_is_not_quoted_as_it_can_echo_the_key(call, network):
    network.chunks = iter([b"HTTP/1.0 200 OK\r\nBearer sk-secret\r\n\r\n"])
    with pytest.raises(CallError, match="not valid HTTP") as raised:
        call(key="sk-secret", base_url="http://judge.invalid")
    assert "sk-secret" not in str(raised.value)


def test_a_silent_server_times_out(call, llm):
    llm.answer = lambda request: Reply("late", delay=60)
    with pytest.raises(CallError, match="Raise timeout for this judge") as raised:
        call(timeout=0.2)
    assert raised.value.remedy is Remedy.RETRY


@pytest.mark.parametrize(
    ("host", "said"), [("judge.test", "Could not reach"), ("judge..test", "not a valid address")]
)
def test_a_wrong_host_is_named(call, host, said):
    with pytest.raises(CallError, match=said) as raised:
        call(base_url=f"http://{host}")
    assert host in str(raised.value)


def test_a_redirect_is_not_followed(call, llm):
    with ScriptedLLM() as other:
        moved = {"Location": f"{other.base_url()}/chat/completions"}
        llm.answer = lambda request: Reply(status=307, headers=moved)
        with pytest.raises(CallError, match="does not follow redirects"):
            call(key="sk-test")
    assert not other.requests


def test_an_oversized_reply_is_refused(call, llm):
    llm.answer = lambda request: "a" * 5 * 2**20
    with pytest.raises(CallError, match="limit of 4 MB"):
        call()


def test_a_compressed_reply_is_read_up_to_the_same_limit(call, llm):
    bodies = [ANSWER, ANSWER + b" " * 5 * 2**20]
    llm.answer = lambda request: Reply(
        body=gzip.compress(bodies[request.number]), headers={"Content-Encoding": "gzip"}
    )
    assert call().text == "positive"
    with pytest.raises(CallError, match="limit of 4 MB"):
        call()


def test_no_cookie_is_sent_back(llm):
    llm.answer = lambda request: Reply("positive", headers={"Set-Cookie": "visit=1"})
    with closing(Transport(f"{llm.base_url()}/chat/completions", {}, 60)) as transport:
        assert [transport.post(CHAT).status for _ in range(2)] == [200, 200]
    assert llm.requests[1].headers["Cookie"] is None


def test_each_thread_keeps_one_connection_until_the_transport_is_closed(llm):
    def ports():
        own = psutil.Process().net_connections()
        return {each.laddr.port for each in own if each.raddr[1:] == (llm.server_port,)}

    def post(_):
        together.wait()
        return transport.post(CHAT).status

    together = threading.Barrier(4)
    transport = Transport(f"{llm.base_url()}/chat/completions", {}, 60)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(post, range(12))) == [200] * 12
    assert len(ports()) == 4
    transport.close()
    assert not ports()
