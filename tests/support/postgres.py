"""A PostgreSQL server of a test's own, which the test may restart."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.processes import free_port


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder, self._port = programs, folder, free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        password = secrets.token_hex()
        Path(folder, "password").write_text(password)
        if self._user:
            shutil.chown(folder, self._user)
        self._call("initdb", "-Ublindcal", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "-N")
        self.url = f"postgresql://blindcal:{password}@127.0.0.1:{self._port}/postgres"

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._call("pg_ctl", "start", "--log=log", "--options", options)

    def crash(self):
        self._call("pg_ctl", "stop", "--mode=immediate")

    def _call(self, program, *arguments):
        command = (self._programs / program, *arguments, "--pgdata=data")
        result = run(*command, cwd=self._folder, user=self._user)
        assert result.returncode == 0, result.output


@pytest.fixture
def cluster():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if found is None:
        pytest.skip("Needs PostgreSQL's own programs: apt install postgresql")
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(found).parent, folder)
        cluster.start()
        yield cluster
        cluster.crash()
