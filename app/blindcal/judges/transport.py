"""The only module that talks to the network."""

import json
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.request import getproxies, proxy_bypass

import certifi
import httpx

from blindcal.judges.calls import MAX_REPLY_MEGABYTES, HttpReply
from blindcal.judges.faults import CallError, Remedy
from blindcal.messages import Message, message

CONNECT_SECONDS = 10
HEADERS = {
    "User-Agent": "blindcal",
    "Content-Type": "application/json",
    "Accept-Encoding": "identity",
}

TIMED_OUT = message(
    "call_timed_out",
    "{url} did not answer in time. Raise {setting.timeout} for this judge. "
    "A provider may bill every call that times out.",
)
UNREACHABLE = message(
    "judge_unreachable",
    "Could not reach {url} ({cause}). Check the address, and that the server is running. "
    "If the same model has moved to another address, set {setting.moved_to}.",
)
UNREACHABLE_BY_PROXY = message(
    "judge_unreachable_by_proxy",
    "Could not reach {url} through the proxy {proxy} ({cause}). Check both addresses and the "
    "proxy's password, or add the judge's host to NO_PROXY and restart.",
)
UNTRUSTED = message(
    "certificate_untrusted",
    "Could not reach {url} ({cause}). If the server has a private certificate, set SSL_CERT_FILE "
    "to that certificate's file and restart Blindcal.",
)
BROKEN_REPLY = message("reply_broken", "the reply broke off, or was not valid HTTP")
TOO_LARGE = message(
    "reply_too_large", "A reply was over the limit of {megabytes} MB. Set {setting.max_tokens}."
)
BAD_ADDRESS = message("judge_address_invalid", "{url} is not a valid address. Correct it.")
LINK_LOCAL = message(
    "judge_address_link_local",
    "{address} is a link-local address. "
    "Blindcal does not call those, because cloud machines serve their credentials there. "
    "Give the judge another address.",
)
SOCKS_PROXY = message(
    "proxy_is_socks",
    "{variable} names a SOCKS proxy, which Blindcal cannot use. "
    "Name an HTTP proxy there, or add the judge's host to NO_PROXY, and restart.",
)
BAD_PROXY = message(
    "proxy_invalid",
    "{variable} is not the address of an HTTP proxy. Write it as http://host:port and restart.",
)


@dataclass(slots=True)
class _Line:
    """One thread's pool, and the socket that it has open."""

    pool: httpx.HTTPTransport
    opened: socket.socket | None = None
    is_busy: bool = False

    def hang_up(self) -> None:
        if not self.is_busy:
            self.pool.close()
        elif self.opened:
            # Closing would not wake the thread that reads. A TLS socket's own shutdown would
            # take its encryption away under that thread.
            with suppress(OSError):
                socket.socket.shutdown(self.opened, socket.SHUT_RDWR)


class Transport:
    """Posts JSON to one address, from any number of threads.

    Each thread has its own pool: a shared one spends its time searching itself under a lock.
    There is no `httpx.Client`, which would keep cookies, and leave each reply in a reference cycle.
    Collecting those would stop every call for a fifth of a second at a time.
    """

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        timeout: float,
        max_megabytes: int = MAX_REPLY_MEGABYTES,
    ) -> None:
        self._url = url
        self._headers = httpx.Headers(HEADERS)
        self._headers.update(headers)
        self._timeout = timeout
        self._timeouts = httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)).as_dict()
        self._max_bytes = max_megabytes * 2**20
        self._route: _Route | None = None
        self._lines: dict[int, _Line] = {}
        self._is_closed = False

    def post(self, body: object) -> HttpReply:
        """Raises CallError unless a whole reply arrives. No redirect is followed."""
        route = self._route = self._route or _route_to(self._url)
        line = self._line(route)
        request = httpx.Request(
            "POST",
            route.url,
            headers=self._headers,
            content=json.dumps(body).encode(),
            extensions={"timeout": self._timeouts, "trace": partial(self._trace, line)},
        )
        deadline = time.monotonic() + self._timeout
        line.is_busy = True
        try:
            with closing(line.pool.handle_request(request)) as response:
                content = _read(response, deadline, self._max_bytes)
                return HttpReply(response.status_code, response.headers, content)
        except (httpx.RequestError, httpx.InvalidURL, zlib.error) as error:
            # A tunnel whose handshake failed would hold its place in the pool for good.
            self._lines.pop(threading.get_ident()).pool.close()
            raise CallError(Remedy.RETRY, self._explain(error, route.proxy)) from None
        finally:
            line.is_busy = False
            if self._is_closed:
                line.pool.close()

    def close(self) -> None:
        """Hangs up on the calls in flight, so that the server can stop working on them."""
        self._is_closed = True
        for line in list(self._lines.values()):
            line.hang_up()

    def _line(self, route: "_Route") -> _Line:
        thread = threading.get_ident()
        if thread not in self._lines:
            self._lines[thread] = _Line(httpx.HTTPTransport(verify=_tls(), proxy=route.proxy))
        return self._lines[thread]

    def _trace(self, line: _Line, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            _check_peer(event, details)
            stream = details["return_value"]
            line.opened = stream.get_extra_info("socket")
            if self._is_closed:  # while it was connecting
                stream.close()
                raise httpx.ConnectError("closed")

    def _explain(self, error: Exception, proxy: httpx.Proxy | None) -> Message:
        if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
            return TIMED_OUT(url=self._url)
        # The other errors quote raw headers, which can hold a key.
        is_quotable = isinstance(
            error, httpx.NetworkError | httpx.TimeoutException | httpx.ProxyError
        )
        cause = str(error) if is_quotable else BROKEN_REPLY
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            return UNTRUSTED(url=self._url, cause=cause)
        if proxy:  # httpx keeps a proxy's password out of its `url`
            return UNREACHABLE_BY_PROXY(url=self._url, proxy=str(proxy.url), cause=cause)
        return UNREACHABLE(url=self._url, cause=cause)


def prepare_for_calls() -> None:
    """Loads the certificates and httpx's lazy parts. The first calls would each do it at once."""
    httpx.HTTPTransport(verify=_tls()).close()


@dataclass(frozen=True)
class _Route:
    url: httpx.URL
    proxy: httpx.Proxy | None


def _route_to(address: str) -> _Route:
    try:
        url = httpx.URL(address)
        with suppress(OSError):  # a proxy may know a name that we do not
            for *_, found in socket.getaddrinfo(url.raw_host.decode(), None):
                _refuse_link_local(str(found[0]))
        return _Route(url, _proxy_for(url))
    except (httpx.InvalidURL, UnicodeError):
        raise CallError(Remedy.PAUSE_JUDGE, BAD_ADDRESS(url=address)) from None


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """httpx's own choice would send loopback to the proxy, and match no range in NO_PROXY."""
    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or _is_direct(url, proxies.get("no", "")):
        return None
    given, variable = proxies[scheme].strip(), f"{scheme.upper()}_PROXY"
    address = given if "://" in given else f"http://{given}"
    if address.lower().startswith("socks"):
        raise CallError(Remedy.PAUSE_JUDGE, SOCKS_PROXY(variable=variable))
    with suppress(httpx.InvalidURL, ValueError):  # their messages can quote the password
        is_secure = address.lower().startswith("https:")
        proxy = httpx.Proxy(address, ssl_context=_tls() if is_secure else None)
        if proxy.url.host.encode("idna") and "@" not in str(proxy.url):
            return proxy
    raise CallError(Remedy.PAUSE_JUDGE, BAD_PROXY(variable=variable))


def _is_direct(url: httpx.URL, no_proxy: str) -> bool:
    if proxy_bypass(url.netloc.decode()):
        return True
    try:
        address = _address(url.host)
    except ValueError:
        return url.host.rstrip(".").rpartition(".")[2] == "localhost"
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if address in ip_network(entry.strip(), strict=False):
                return True
    return address.is_loopback or address.is_unspecified


def _read(response: httpx.Response, deadline: float, max_bytes: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_raw():
        content += chunk
        _check_size(content, max_bytes)
        if chunk.isspace() and time.monotonic() > deadline:  # some servers stall with blanks
            raise httpx.ReadTimeout("stalled")
    if response.headers.get("Content-Encoding", "").lower() not in ("gzip", "deflate"):
        return bytes(content)
    # Some servers compress unasked, and httpx would unpack that without a limit.
    unpacked = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, max_bytes + 1)
    _check_size(unpacked, max_bytes)
    return unpacked


def _check_size(content: bytes | bytearray, max_bytes: int) -> None:
    if len(content) > max_bytes:
        raise CallError(Remedy.GIVE_UP, TOO_LARGE(megabytes=max_bytes // 2**20))


def _check_peer(event: str, details: Mapping[str, Any]) -> None:
    """A name can change its address after it was checked. This runs before a request is sent."""
    if event == "connection.connect_tcp.complete":
        stream = details["return_value"]
        try:
            _refuse_link_local(stream.get_extra_info("server_addr")[0])
        except OSError as error:  # the peer has hung up already
            stream.close()
            raise httpx.ConnectError(str(error)) from None
        except CallError:
            stream.close()
            raise


def _refuse_link_local(text: str) -> None:
    if _address(text).is_link_local:
        raise CallError(Remedy.PAUSE_JUDGE, LINK_LOCAL(address=text))


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    return getattr(address, "ipv4_mapped", None) or address


@cache
def _tls() -> ssl.SSLContext:
    """Shared, as loading the certificates takes as long as thirty calls.

    SSL_CERT_FILE and SSL_CERT_DIR add to certifi's authorities; in httpx they would replace them.
    """
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context
