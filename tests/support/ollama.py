"""A real Ollama, on a port and in a home folder of its own."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.processes import Server, free_port
from tests.support.skips import MODEL_NOT_DOWNLOADED

MODEL = "smollm2-360m"


@pytest.fixture(scope="session")
def ollama():
    """Serves `MODEL` at `.url`."""
    program, weights = shutil.which("ollama"), os.environ.get("BLINDCAL_TEST_MODEL")
    if program is None:
        pytest.skip("Needs Ollama on PATH: see https://ollama.com/download")
    if os.environ.get("BLINDCAL_TEST_MODEL_NOT_DOWNLOADED"):
        pytest.skip(MODEL_NOT_DOWNLOADED)
    if not weights:
        pytest.skip(
            "Needs a model: hf download HuggingFaceTB/SmolLM2-360M-Instruct --local-dir DIR "
            "--exclude 'onnx/*', then set BLINDCAL_TEST_MODEL=DIR"
        )
    with serving(program, weights) as server:
        yield server


@contextmanager
def serving(program, weights):
    # Not under pytest's own folder, which would keep the weights of the last three runs.
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        env = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
        server = Server([program, "serve"], port, Path(home, "ollama.log"), env=env)
        try:
            server.wait_for("/api/version")
            # More threads spin while they wait for each other, which is ruinous on busy cores.
            modelfile = Path(home, "Modelfile")
            modelfile.write_text(f"FROM {Path(weights).resolve()}\nPARAMETER num_thread 1\n")
            created = run(program, "create", MODEL, "--file", modelfile, env=env)
            assert created.returncode == 0, created.output
            yield server
        finally:
            server.kill()
