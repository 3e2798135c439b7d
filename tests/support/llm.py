"""A scripted judge on a loopback port.

llm.answer = lambda request: "negative" if "awful" in request.prompt else "positive"
llm.answer = lambda request: Reply(status=429, headers={"Retry-After": "0"})
write_config(models=[llm.judge("ollama", name="strict")])
"""

import json
import socket
import struct
import threading
import traceback
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError

from tests.support.dialects import DIALECTS


@dataclass(frozen=True)
class Request:
    number: int
    """Its place in the order of arrival, from 0."""
    path: str
    headers: Message
    body: dict
    model: str
    prompt: str
    """The texts of all its messages, system text first."""
    schema: dict | None
    pieces: list
    """Its texts and the files of its images, in order."""

    @property
    def images(self):
        return [piece for piece in self.pieces if isinstance(piece, bytes)]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    """What the model says or, with an error status, the error's message."""
    status: int = 200
    body: object = None
    """JSON, text or bytes to send in place of the protocol's own body."""
    headers: dict = field(default_factory=dict)
    truncated: bool = False
    delay: float = 0
    reset: bool = False
    finish: str | None = None
    """The provider's own word for why the model stopped."""
    tokens: tuple = ()
    """For a request that asks for log-probabilities. See `spelled`."""

    @property
    def chances(self):
        """Each token that was written, with the probabilities of all that could have been."""
        each = (token if isinstance(token, dict) else {token: 1} for token in self.tokens)
        return [(next(iter(chances)), chances) for chances in each]


def spelled(*tokens):
    """A reply token by token. A dict gives probabilities, and its first key was written.

    spelled('{"label": "', {"positive": 0.7, "negative": 0.3}, '"}')
    """
    written = [token for token, _ in Reply(tokens=tokens).chances]
    data = b"".join(each if isinstance(each, bytes) else each.encode() for each in written)
    return Reply(data.decode(), tokens=tokens)


def first_label(request):
    labels = request.schema["properties"]["label"]["enum"] if request.schema else ["positive"]
    return json.dumps({"label": labels[0]})


class ScriptedLLM(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = first_label
        self.capabilities = ["completion", "vision"]
        """What Ollama says of the model. None is a server that does not say."""
        self.requests = []
        self.rejected = []
        self.crashes = []
        self.peak_concurrency = 0
        self.in_flight = 0
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def base_url(self, endpoint_type="openai"):
        return self.url + DIALECTS[endpoint_type].base_path

    def judge(self, endpoint_type="openai", **settings):
        """An entry for `models` that points here."""
        address = self.base_url(endpoint_type)
        return {"endpoint_type": endpoint_type, "model": "scripted", "base_url": address} | settings

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        self.crashes.append(traceback.format_exc())

    def respond(self, path, headers, content):
        """The reply to one call, and the body that carries it."""
        if path == "/api/show" and self.capabilities:
            return Reply(), {"capabilities": self.capabilities}
        dialect = next((known for known in DIALECTS.values() if known.path == path), None)
        if dialect is None:
            return Reply(status=404), "404 page not found"
        if any(headers[name] != value for name, value in dialect.required_headers.items()):
            return Reply(status=400), dialect.failure(f"Send {dialect.required_headers}")
        try:
            chat = dialect.model_validate_json(content)
        except ValidationError as error:
            self.rejected.append(str(error))
            return Reply(status=400), dialect.failure(str(error))
        with self._counted(path, headers, json.loads(content), chat) as request:
            reply = self.answer(request)
            reply = reply if isinstance(reply, Reply) else Reply(reply)
            self._stopping.wait(reply.delay)
        if reply.body is not None:
            return reply, reply.body
        if reply.status != 200:
            return reply, dialect.failure(reply.text or "Scripted failure")
        return reply, chat.success(reply)

    @contextmanager
    def _counted(self, path, headers, body, chat):
        with self._lock:
            request = Request(
                len(self.requests),
                path,
                headers,
                body,
                chat.model,
                chat.prompt,
                chat.answer_schema,
                chat.pieces,
            )
            self.requests.append(request)
            self.in_flight += 1
            self.peak_concurrency = max(self.peak_concurrency, self.in_flight)
        try:
            yield request
        finally:
            with self._lock:
                self.in_flight -= 1


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Callers time out and get killed on purpose.
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply, body = self.server.respond(self.path, self.headers, content)
        if reply.reset:
            self._reset()
            return
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _reset(self):
        # Closing with a zero linger sends RST in place of an orderly FIN.
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def log_message(self, *_):
        pass


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        yield server
    assert not server.crashes, f"The scripted judge crashed:\n{server.crashes[0]}"
