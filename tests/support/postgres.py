"""A PostgreSQL server of a test's own, which the test may restart, and PgBouncer."""

import os
import secrets
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from sqlalchemy import make_url

from tests.support.commands import run
from tests.support.processes import Server, free_port, wait_until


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


PGBOUNCER_INI = """
[databases]
* = host={url.host} port={port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users
pool_mode = {mode}
default_pool_size = {size}
ignore_startup_parameters = {ignored}
"""


@pytest.fixture
def pgbouncer(postgres_url):
    """`pgbouncer(mode)`: the address of `postgres_url` through a PgBouncer on loopback."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        pytest.skip("Needs PgBouncer: apt install pgbouncer")
    url = make_url(postgres_url)
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def start(mode, size=20, ignored=""):
        folder, port = Path(started.enter_context(tempfile.TemporaryDirectory())), free_port()
        where = {"url": url, "port": url.port or 5432, "listen_port": port, "folder": folder}
        (folder / "ini").write_text(
            PGBOUNCER_INI.format(**where, mode=mode, size=size, ignored=ignored)
        )
        (folder / "users").write_text(f'"{url.username}" "{url.password or ""}"\n')
        if user:
            shutil.chown(folder, user)
        server = Server([program, folder / "ini"], port, folder / "log", user=user)
        started.callback(server.kill)
        wait_until(lambda: "process up" in server.output or server.process.poll() is not None)
        assert server.process.poll() is None, server.output
        return url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)

    with ExitStack() as started:
        yield start
