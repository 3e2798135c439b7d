"""The only module that talks to the network."""

import json
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, ReadTimeoutError, SSLError

from blindcal.judges.faults import CallError, Remedy

CONNECT_SECONDS = 10
MAX_REPLY_MEGABYTES = 4
UNREACHABLE = "Check the address and that it is running."
UNTRUSTED = "If it has a private certificate, name that file in SSL_CERT_FILE and restart."


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    def __init__(self, url: str, headers: dict[str, str], timeout: float, connections: int) -> None:
        self._url = urllib3.util.parse_url(url)
        self._headers = {"User-Agent": "blindcal", "Content-Type": "application/json"} | headers
        self._timeout = timeout
        self._is_address_checked = False
        proxy = _proxy_for(self._url)
        self._pool = _pool(url, proxy, timeout, connections)
        self._target = url if proxy and self._url.scheme == "http" else self._url.request_uri

    def post(self, body: dict[str, Any]) -> Response:
        self._check_address()
        deadline = time.monotonic() + self._timeout
        try:
            response = self._pool.urlopen(
                "POST",
                self._target,
                json.dumps(body).encode(),
                self._headers,
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
            return Response(response.status, response.headers, _read(response, deadline))
        except (ReadTimeoutError, TimeoutError):
            message = (
                f"{self._url} did not answer in time. Raise the judge's timeout: "
                "a provider may bill every try that times out."
            )
            raise CallError(Remedy.RETRY, message) from None
        except HTTPError as error:
            cause = error.__cause__ or error.args[-1]
            advice = UNTRUSTED if isinstance(error, SSLError) else UNREACHABLE
            raise CallError(
                Remedy.RETRY, f"Could not reach {self._url} ({cause}). {advice}"
            ) from None

    def close(self) -> None:
        self._pool.close()

    def _check_address(self) -> None:
        if not self._is_address_checked:
            with suppress(OSError, UnicodeError):  # a proxy may know a name that we do not
                for *_, address in socket.getaddrinfo(str(self._url.host).strip("[]"), None):
                    _refuse_link_local(str(address[0]))
            self._is_address_checked = True


class _Guarded(HTTPConnection):
    """A name can change its address after it was checked. This runs before a request is sent."""

    def connect(self) -> None:
        super().connect()
        _refuse_link_local(self.sock.getpeername()[0])


class _GuardedTls(_Guarded, HTTPSConnection):
    pass


def _proxy_for(url: urllib3.util.Url) -> str | None:
    return None if proxy_bypass(str(url.netloc)) else getproxies().get(str(url.scheme))


def _credentials(proxy: str) -> dict[str, str]:
    return urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth_decoded_joined)


def _pool(url: str, proxy: str | None, timeout: float, size: int) -> urllib3.HTTPConnectionPool:
    limits = urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout)
    options: dict[str, Any] = {"timeout": limits, "maxsize": size, "ssl_context": _tls()}
    manager = (
        urllib3.ProxyManager(proxy, proxy_headers=_credentials(proxy), **options)
        if proxy
        else urllib3.PoolManager(**options)
    )
    pool = manager.connection_from_url(url)
    pool.ConnectionCls = _GuardedTls if pool.scheme == "https" else _Guarded
    return pool


def _read(response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
    content = bytearray()
    try:
        for chunk in response.stream():
            content += chunk
            if len(content) > MAX_REPLY_MEGABYTES * 2**20:
                message = f"A reply was over the limit of {MAX_REPLY_MEGABYTES} MB. Set max_tokens."
                raise CallError(Remedy.GIVE_UP, message)
            if chunk.isspace() and time.monotonic() > deadline:  # some servers stall with blanks
                raise TimeoutError
    except BaseException:
        response.close()
        raise
    finally:
        response.release_conn()
    return bytes(content)


def _refuse_link_local(text: str) -> None:
    address = ip_address(text)
    if (getattr(address, "ipv4_mapped", None) or address).is_link_local:
        message = f"{address} is a link-local address, where clouds keep their secrets."
        raise CallError(Remedy.PAUSE_JUDGE, f"{message} Give the judge another address.")


@cache
def _tls() -> ssl.SSLContext:
    """Shared, as loading the certificates takes as long as thirty calls."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context
