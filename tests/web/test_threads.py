import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import httpx
import pytest

from blindcal.web.threads import THREADS
from tests.support.crowd import Annotator, enrol


def test_pages_are_served_while_saves_wait_for_another_writer(serve, make_run, database):
    if not database.is_sqlite:
        pytest.skip("Only SQLite has one write lock")
    make_run(items=200)
    server = serve()
    crowd = [Annotator(server.url, 1, name) for name in enrol(database, 1, 2 * THREADS)]
    with ThreadPoolExecutor(len(crowd)) as pool, closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        labelling = [pool.submit(person.label, "positive", 1) for person in crowd]
        assert not wait(labelling, timeout=1).done
        assert httpx.get(f"{server.url}/login", timeout=30, trust_env=False).is_success
    assert [len(person.acknowledged) for person in crowd] == [1] * len(crowd)


def test_a_request_without_a_path_is_refused(serve):
    with socket.create_connection(("127.0.0.1", serve().port), timeout=30) as connection:
        connection.sendall(b"nonsense\r\n\r\n")
        assert b" 400 " in connection.recv(100)
