"""Servers that a test starts as real processes."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, pause=0.02):
    """The first true value of `condition()`. The limit only stops a test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(pause)
    return value


class Server:
    def __init__(self, command, port, log, **options):
        self.port, self.url, self._log = port, f"http://127.0.0.1:{port}", log
        with log.open("wb") as sink:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        """All that it has printed so far, on either stream."""
        return self._log.read_text(errors="replace")

    def wait_for(self, path):
        with httpx.Client(base_url=self.url, trust_env=False) as client:
            wait_until(lambda: self._answers(client, path))

    def kill(self):
        """End it and its children with no chance to tidy up, as a power cut would."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def _answers(self, client, path):
        assert self.process.poll() is None, f"The server stopped:\n{self.output}"
        try:
            return client.get(path).is_success
        except httpx.TransportError:
            return False
