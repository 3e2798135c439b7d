"""The only module that talks to the network."""

import ssl
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from app.judging.faults import CallError, Remedy

CONNECT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes


class Transport:
    """Gives each thread a client of its own: one shared client is ten times slower under load."""

    def __init__(self, timeout: float) -> None:
        self._timeout = httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
        self._clients: dict[int, httpx.Client] = {}

    def post(self, url: str, headers: dict[str, str], body: dict[str, Any]) -> Response:
        try:
            response = self._client().post(url, headers=headers, json=body)
        except httpx.TimeoutException:
            raise CallError(Remedy.RETRY, f"{url} did not answer in time. Raise timeout.") from None
        except httpx.RequestError as error:
            message = f"Could not reach {url} ({error}). Check the address and that it is running."
            raise CallError(Remedy.RETRY, message) from None
        return Response(response.status_code, response.content)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self) -> httpx.Client:
        thread = threading.get_ident()
        if thread not in self._clients:
            self._clients[thread] = httpx.Client(verify=_tls(), timeout=self._timeout)
        return self._clients[thread]


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
