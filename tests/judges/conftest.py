import os
import socket
from contextlib import closing

import pytest

from blindcal.items.content import Content
from blindcal.judges.keyring import Keyring
from blindcal.schemes.single_choice import SingleChoice
from tests.support.judges import judge_from


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def hosts(monkeypatch):
    """The only hosts that exist, so that neither a look-up nor a call can leave this machine."""
    known, look_up = {"127.0.0.1", "localhost"}, socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        host.encode("idna")  # as the real one does
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    return known


@pytest.fixture
def call(llm):
    """`call(endpoint_type, key, **settings)`: one try, straight at the scripted server."""
    scheme = SingleChoice(annotation_type="radio", name="mood", labels=["positive", "negative"])

    def once(endpoint_type="openai", key=None, **settings):
        judge = judge_from(llm.judge(endpoint_type, api_key=key, **settings))
        with closing(judge.connect(Keyring("secret"))) as connection:
            return connection.call(judge.request(scheme, Content("Lovely.")), seed=1)

    return once
