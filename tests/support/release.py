"""The last release, from this repository's history."""

import sys
from pathlib import Path

from tests.support.commands import run

ROOT = Path(__file__).parents[2]
RELEASE = "b20b06b6aac1d849072bc1fed5700147831e574f"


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
