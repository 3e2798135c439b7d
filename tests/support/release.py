"""The last release, from this repository's history."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.processes import Server, free_port

ROOT = Path(__file__).parents[2]
RELEASE = "b20b06b6aac1d849072bc1fed5700147831e574f"
# Only the release has `app.judging`, so this cannot run the checkout through its forwarded imports.
PROGRAM = "import app.judging, app.cli; app.cli.main()"


def install_release(folder):
    """Installs it with its own dependencies in a new environment, and gives that one's `bin`."""
    programs = folder / "bin"
    for command in (
        (sys.executable, "-m", "venv", folder),
        (programs / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}@{RELEASE}"),
    ):
        result = run(*command, timeout=None)
        assert result.returncode == 0, result.output
    return programs


class Release:
    """The release's `blindcal` command, on this environment's dependencies."""

    def __init__(self, source, folder):
        self._source, self._folder, self.servers = source, folder, []

    def __call__(self, *args):
        return self.python(PROGRAM, *args)

    def python(self, program, *args):
        """Gives what a successful program printed."""
        result = run(sys.executable, "-c", program, *args, **self._options())
        assert result.returncode == 0, result.output
        return result.stdout

    def serve(self, *args):
        port, log = free_port(), self._folder / f"release-{len(self.servers)}.log"
        command = [sys.executable, "-c", PROGRAM, "serve", *args, "--port", port]
        self.servers.append(server := Server(command, port, log, **self._options()))
        server.wait_for("/healthz")
        return server

    def _options(self):
        return {"cwd": self._folder, "env": os.environ | {"PYTHONPATH": str(self._source)}}


@pytest.fixture(scope="session")
def release_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ("git", "-C", ROOT, "archive", "--output", folder / "source.zip", RELEASE)
    if shutil.which("git") is None or run(*archive).returncode:
        pytest.skip("Needs git and a clone with the release in its history: git fetch --unshallow")
    shutil.unpack_archive(folder / "source.zip", folder / "source")
    return folder / "source"


@pytest.fixture
def release(release_source, environment, tmp_path):
    """`release(*args)` and `release.serve(*args)`, on the test's data folder and database."""
    release = Release(release_source, tmp_path)
    yield release
    for server in release.servers:
        server.kill()
