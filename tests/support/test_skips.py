import os
import sys

import pytest

from tests.support.commands import run
from tests.support.studies import ROOT

pytestmark = pytest.mark.slow

TESTS = """
import pytest

@pytest.mark.parametrize("tool", ["Chromium", "Chromium", "Ollama"])
def test_needs(tool):
    pytest.skip(f"Needs {tool}")
"""


def run_tests(folder, *options, ci):
    (folder / "test_some.py").write_text(TESTS)
    env = os.environ | {"PYTHONPATH": str(ROOT), "CI": ci}
    return run(
        sys.executable, "-m", "pytest", "-p", "tests.support.skips", *options, cwd=folder, env=env
    )


def test_a_run_ends_by_saying_what_was_skipped_and_how_to_run_it(tmp_path):
    result = run_tests(tmp_path, "--numprocesses", "1", ci="")
    assert result.stdout.splitlines()[-4:] == [
        "Skipped tests: 3",
        "    2  Needs Chromium",
        "    1  Needs Ollama",
        "To install what they need and run every test: .ci/run",
    ]


def test_a_skip_fails_in_ci(tmp_path):
    assert "3 failed" in run_tests(tmp_path, ci="true").stdout
