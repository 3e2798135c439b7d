"""How long it takes to read and store items of 1 KB, and in how much memory.

python -m benchmarks.importing
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.environment import Environment
from blindcal.files.writing import FORMATS
from blindcal.runs.inputs import read_inputs
from blindcal.runs.services import Services
from blindcal.runs.setup import create_run

SIZES = (10_000, 100_000)
QUESTION = {"annotation_type": "radio", "name": "q", "labels": ["good", "bad"]}


def measure(suffix, size):
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLINDCAL_DATA_DIR"], path = name, Path(name, f"items.{suffix}")
        rows = (
            {"id": number, "text": f"{number} " + "Some, words. " * 77} for number in range(size)
        )
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(FORMATS[suffix](["id", "text"], rows))
        services = Services.open(Environment.read())
        study = {
            "annotation_task_name": "x",
            "data_files": [path.name],
            "annotation_schemes": [QUESTION],
        }
        began = time.perf_counter()
        create_run(services, read_inputs(parse_settings(study), path.parent), "benchmark")
        return time.perf_counter() - began, resource.getrusage(
            resource.RUSAGE_SELF
        ).ru_maxrss / 1024


def main():
    print("| Format | Items | Time | Peak memory |\n|---|---|---|---|")
    missed = False
    for suffix in FORMATS:
        times = []
        for size in SIZES:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, megabytes = pool.submit(measure, suffix, size).result()
            print(f"| {suffix} | {size:,} | {seconds:.1f} s | {megabytes:.0f} MB |", flush=True)
            times.append(seconds)
        missed |= seconds > 15 or megabytes > 400 or times[0] > 0.15 * times[1]
    if missed:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
