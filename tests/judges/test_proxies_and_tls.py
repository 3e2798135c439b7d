"""Real connections, all on loopback. Only the proxy knows judge.test, unless `hosts` is told."""

import socket
from contextlib import closing

import pytest

from blindcal.judges import transport
from blindcal.judges.faults import CallError, Remedy
from tests.support.llm import ScriptedLLM
from tests.support.network import Authority, ForwardingProxy

POSITIVE = '{"label": "positive"}'


@pytest.fixture
def authority(tmp_path):
    transport._tls.cache_clear()  # a process reads the variables once
    yield Authority(tmp_path)
    transport._tls.cache_clear()


@pytest.fixture
def trusted(authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))


@pytest.fixture
def secure_llm(authority):
    with authority.secure(ScriptedLLM(), "judge.test", "localhost") as server:
        yield server


@pytest.fixture
def proxy():
    with ForwardingProxy() as server:
        yield server


def at(server, origin="http://judge.test"):
    return f"{origin}:{server.server_port}/v1"


def fault(call, address):
    with pytest.raises(CallError) as raised:
        call(key="sk-secret", base_url=address)
    assert "secret" not in str(raised.value)
    return raised.value


@pytest.mark.parametrize(
    ("variable", "part"), [("SSL_CERT_FILE", "file"), ("SSL_CERT_DIR", "folder")]
)
def test_a_private_authority_is_trusted(call, secure_llm, authority, monkeypatch, variable, part):
    monkeypatch.setenv(variable, str(getattr(authority, part)))
    assert call(base_url=at(secure_llm, "https://localhost")).text == POSITIVE


@pytest.mark.parametrize("host", ["localhost", "judge.test"])
def test_an_unknown_authority_is_refused_with_the_fix(call, secure_llm, proxy, monkeypatch, host):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    assert "set SSL_CERT_FILE to" in str(fault(call, at(secure_llm, f"https://{host}")))
    assert not secure_llm.requests


def test_failed_tunnels_do_not_use_up_a_clients_connections(secure_llm, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    with closing(transport.Transport(at(secure_llm, "https://judge.test"), {}, 30)) as calls:
        for _ in range(101):  # one more than httpx's pool holds
            with pytest.raises(CallError, match="SSL_CERT_FILE"):
                calls.post({})


def test_a_certificate_for_another_name_is_refused(call, secure_llm, trusted, hosts):
    hosts.add("other.test")
    assert "not valid for 'other.test'" in str(fault(call, at(secure_llm, "https://other.test")))
    assert not secure_llm.requests


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_forwards_http(call, llm, proxy, monkeypatch, variable, scheme):
    proxy.login = b"me:p@ss"
    monkeypatch.setenv(variable, f"{scheme}me:p%40ss@{proxy.address}")
    assert call(base_url=at(llm)).text == POSITIVE
    assert proxy.seen == [("POST", f"{at(llm)}/chat/completions")]


def test_a_proxy_tunnels_https(call, secure_llm, trusted, proxy, monkeypatch):
    proxy.login = b"me:word"
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:word@{proxy.address}")
    assert call(key="sk-test", base_url=at(secure_llm, "https://judge.test")).text == POSITIVE
    assert proxy.seen == [("CONNECT", f"judge.test:{secure_llm.server_port}")]
    headers = secure_llm.requests[0].headers
    assert (headers["Authorization"], headers["Proxy-Authorization"]) == ("Bearer sk-test", None)


def test_a_proxy_may_itself_speak_https(call, secure_llm, authority, trusted, monkeypatch):
    with authority.secure(ForwardingProxy(), "localhost") as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"https://localhost:{proxy.server_port}")
        assert call(base_url=at(secure_llm, "https://judge.test")).text == POSITIVE


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("192.0.2.7", "example.test, 192.0.2.0/24", True),
        ("192.0.2.7", "192.0.2.9/24", True),
        ("192.0.2.7", "192.0.2.7", True),
        ("192.0.2.7", "192.0.2.128/25,2001:db8::/32,not/a/range", False),
        ("[2001:db8::7]", "192.0.2.0/24,2001:db8::/32", True),
        ("judge.test", ".test", True),
        ("judge.test", "*", True),
        ("judge.test", "udge.test,192.0.2.0/24", False),
        ("127.0.0.1", "", True),
        ("127.0.0.2", "", True),
        ("[::1]", "", True),
        ("0.0.0.0", "", True),
        ("localhost", "", True),
        ("judge.localhost", "", True),
        ("localhost.test", "", False),
    ],
)
def test_who_bypasses_the_proxy(call, llm, proxy, hosts, monkeypatch, host, no_proxy, is_direct):
    hosts.add(host.strip("[]"))
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert call(base_url=at(llm, f"http://{host}")).text == POSITIVE
    assert len(proxy.seen) == (0 if is_direct else 1)


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("HTTP_PROXY", "socks5://me:secret@proxy.test:1080", "HTTP_PROXY names a SOCKS proxy"),
        ("all_proxy", "socks://proxy.test:1080", "ALL_PROXY names a SOCKS proxy"),
        ("HTTP_PROXY", "ftp://me:secret@proxy.test", "HTTP_PROXY is not the address"),
        ("HTTP_PROXY", "http://me:secret/@proxy.test", "HTTP_PROXY is not the address"),
        ("HTTP_PROXY", "http://me:1/secret@proxy.test", "HTTP_PROXY is not the address"),
        ("HTTP_PROXY", "proxy..test", "HTTP_PROXY is not the address"),
        ("HTTP_PROXY", "http://", "HTTP_PROXY is not the address"),
    ],
)
def test_an_unusable_proxy_pauses_the_judges_behind_it(
    call, llm, monkeypatch, variable, value, said
):
    monkeypatch.setenv(variable, value)
    error = fault(call, at(llm))
    assert (error.remedy, said in str(error)) == (Remedy.PAUSE_JUDGE, True)
    assert call().text == POSITIVE


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_wrong_proxy_password_is_explained(call, llm, proxy, monkeypatch, scheme):
    proxy.login = b"me:word"
    monkeypatch.setenv("ALL_PROXY", f"me:secret@{proxy.address}")
    said = str(fault(call, at(llm, f"{scheme}://judge.test")))
    assert all(word in said for word in ("proxy", "password", "407"))


def test_a_proxy_that_is_down_is_named(call, llm, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("HTTP_PROXY", f"me:secret@{address}")
        assert f"through the proxy http://{address} (" in str(fault(call, at(llm)))
