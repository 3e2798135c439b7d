"""How soon the command and the server answer.

python -m benchmarks.starting
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.commands import BLINDCAL, run
from tests.support.processes import Server, free_port


def seconds_to_help(_folder):
    began = time.perf_counter()
    run(BLINDCAL, "--help")
    return time.perf_counter() - began


def seconds_to_serve(folder):
    port, began = free_port(), time.perf_counter()
    server = Server([BLINDCAL, "serve", "--port", port], port, Path(folder, "log"))
    try:
        server.wait_for("/healthz")
        return time.perf_counter() - began
    finally:
        server.kill()


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BLINDCAL_DATA_DIR"] = folder
        helping, serving = (
            median(each(folder) for _ in range(5)) for each in (seconds_to_help, seconds_to_serve)
        )
    print(f"--help: {helping:.2f} s. Server ready: {serving:.2f} s.")
    if helping > 0.4 or serving > 2:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
