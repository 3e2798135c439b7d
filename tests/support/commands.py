"""The `blindcal` command, run in the test's folder and environment."""

import subprocess
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

from blindcal.cli import main
from tests.support.processes import Server, free_port, wait_until

BLINDCAL = Path(sysconfig.get_path("scripts")) / "blindcal"


def run(*command, timeout=300, **options):
    """A finished process, whose `.output` joins both streams."""
    result = subprocess.run(
        [str(part) for part in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    result.output = result.stdout + result.stderr
    return result


@pytest.fixture
def blindcal(environment, tmp_path):
    """`blindcal(*args)`: the real script's `.returncode`, `.stdout`, `.stderr` and `.output`."""

    def command(*args, cwd=tmp_path, **options):
        return run(BLINDCAL, *args, cwd=cwd, **options)

    return command


@pytest.fixture
def invoke(environment, tmp_path, monkeypatch):
    """`invoke(*args)`: Click's result, without the seconds that a new process spends on imports."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def serve(environment, tmp_path):
    """`serve(config=None, port=None)`: a healthy server with `.url`, `.output` and `.kill()`."""
    servers = []

    def start(config=None, port=None, options=()):
        port = port or free_port()
        command = [BLINDCAL, "serve", *([config] if config else []), "--port", port, *options]
        server = Server(command, port, tmp_path / f"serve-{len(servers)}.log", cwd=tmp_path)
        servers.append(server)
        server.wait_for("/healthz")
        return server

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def start_workers(environment, tmp_path):
    """`start_workers(count)`: that many `blindcal worker` processes, each with `.kill()`."""
    workers = []

    def start(count):
        for _ in range(count):
            log = tmp_path / f"worker-{len(workers)}.log"
            workers.append(Server([BLINDCAL, "worker"], None, log, cwd=tmp_path))
        wait_until(lambda: all("Waiting" in worker.output for worker in workers))
        return workers[-count:]

    yield start
    for worker in workers:
        worker.kill()
