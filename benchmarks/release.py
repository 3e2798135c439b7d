"""The release that the speed targets compare with, in an environment of its own."""

import os
import shutil
from pathlib import Path

from tests.support.release import RELEASE, install_release

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "blindcal-benchmarks")


def release_programs():
    """The folder with its `blindcal` and `python`. It is installed on first use, and then kept."""
    folder = CACHE / RELEASE
    if not (folder / "bin" / "blindcal").exists():
        shutil.rmtree(folder, ignore_errors=True)
        install_release(folder)
    return folder / "bin"
