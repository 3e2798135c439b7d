from textwrap import dedent

import pytest

import blindcal as library
from blindcal.library.configs import load_inputs
from blindcal.library.observer import Observer
from blindcal.runs import lifecycle
from blindcal.runs.creation.setup import create_run
from tests.support.runs import RunHandle, label_rows

GRADER = """
def grade(item):
    return "negative" if "awful" in item["text"] else "positive"
"""
FUNCTION = {"endpoint_type": "python", "function": "graders.py:grade"}


@pytest.fixture
def write_function(write_config):
    """A config with human labels, beside a `graders.py` that holds `source`."""

    def write(source=GRADER, judge=(), **keys):
        usual = {"models": [FUNCTION | dict(judge)], "k_samples": 1, "labels": label_rows()}
        config = write_config(**usual | keys)
        config.with_name("graders.py").write_text(dedent(source))
        return config

    return write


@pytest.fixture
def start(services):
    """Starts a config's run, as `serve` would. Live judges need the `worker` fixture."""

    def begin(config):
        run_id = create_run(services, load_inputs(config, Observer()), "tester")
        lifecycle.start(services, run_id, "tester")
        return RunHandle(services, run_id)

    return begin


@pytest.fixture
def calibrate(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return library.run
