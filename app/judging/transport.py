"""The only module that talks to the network."""

import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import Any

import httpx

from app.judging.faults import CallError, Remedy

CONNECT_SECONDS = 10
MAX_REPLY_MEGABYTES = 4


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    """Gives each thread a client of its own: one shared client is ten times slower under load."""

    def __init__(self, url: str, headers: dict[str, str], timeout: float) -> None:
        self._url = httpx.URL(url)
        self._headers = {"User-Agent": "blindcal"} | headers
        self._timeout = timeout
        limits = httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
        self._extensions = {"timeout": limits.as_dict(), "trace": _check_peer}
        self._clients: dict[int, httpx.Client] = {}

    def post(self, body: dict[str, Any]) -> Response:
        request = httpx.Request(
            "POST", self._url, headers=self._headers, json=body, extensions=self._extensions
        )
        deadline = time.monotonic() + self._timeout
        try:
            response = self._client().send(request, stream=True, follow_redirects=False)
            return Response(response.status_code, response.headers, _read(response, deadline))
        except httpx.TimeoutException:
            message = f"{self._url} did not answer in time. Raise timeout."
            raise CallError(Remedy.RETRY, message) from None
        except httpx.RequestError as error:
            message = (
                f"Could not reach {self._url} ({error}). Check the address and that it is running."
            )
            raise CallError(Remedy.RETRY, message) from None

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self) -> httpx.Client:
        thread = threading.get_ident()
        if thread not in self._clients:
            with suppress(OSError, UnicodeError):  # a proxy may know a name that we do not
                for *_, address in socket.getaddrinfo(self._url.host, None):
                    _refuse_link_local(str(address[0]))
            self._clients[thread] = httpx.Client(verify=_tls())
        return self._clients[thread]


def _read(response: httpx.Response, deadline: float) -> bytes:
    content = bytearray()
    try:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_MEGABYTES * 2**20:
                message = f"A reply was over the limit of {MAX_REPLY_MEGABYTES} MB. Set max_tokens."
                raise CallError(Remedy.GIVE_UP, message)
            if chunk.isspace() and time.monotonic() > deadline:  # some servers stall with blanks
                raise httpx.ReadTimeout("")
    finally:
        response.close()
    return bytes(content)


def _check_peer(event: str, details: dict[str, Any]) -> None:
    """A name can change its address after it was checked. This runs before a byte is sent."""
    if event == "connection.connect_tcp.complete":
        stream = details["return_value"]
        try:
            with suppress(OSError):  # already reset, so nothing can be sent
                _refuse_link_local(stream.get_extra_info("server_addr")[0])
        except CallError:
            stream.close()
            raise


def _refuse_link_local(text: str) -> None:
    address = ip_address(text)
    if (getattr(address, "ipv4_mapped", None) or address).is_link_local:
        message = f"{address} is a link-local address, where clouds keep their secrets."
        raise CallError(Remedy.PAUSE_JUDGE, f"{message} Give the judge another address.")


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
