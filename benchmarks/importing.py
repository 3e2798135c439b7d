"""How long it takes to read and store items of 1 KB, in how much memory, and how long a
label of another study waits while they are imported and deleted.

python -m benchmarks.importing
"""

import os
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.environment import Environment
from blindcal.files.writing import FORMATS
from blindcal.maintenance.deletion import delete_study
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.services import Services

SIZES = (10_000, 100_000)
QUESTION = {"annotation_type": "radio", "name": "q", "labels": ["good", "bad"]}


def write_study(folder, suffix, size, **calibration):
    rows = ({"id": number, "text": f"{number} " + "Some, words. " * 77} for number in range(size))
    with Path(folder, f"many.{suffix}").open("w", encoding="utf-8", newline="") as file:
        file.writelines(FORMATS[suffix](["id", "text"], rows))
    study = {
        "annotation_task_name": "x",
        "data_files": [f"many.{suffix}"],
        "annotation_schemes": [QUESTION],
        "judge_calibration": calibration,
    }
    return parse_settings(study)


def measure(suffix, size):
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLINDCAL_DATA_DIR"] = name
        settings, services = write_study(name, suffix, size), Services.open(Environment.read())
        began = time.perf_counter()
        create_run(services, read_inputs(settings, Path(name)), "benchmark")
        return time.perf_counter() - began, resource.getrusage(
            resource.RUSAGE_SELF
        ).ru_maxrss / 1024


def while_labelling(person, work):
    """How long the work takes, and the longest that a save waits meanwhile."""

    def label():
        while not done.wait(0.05):
            person.label("good", len(person.acknowledged) + 1)

    done, began = threading.Event(), time.perf_counter()
    person.waits.clear()
    with ThreadPoolExecutor(1) as pool:
        labelling = pool.submit(label)
        try:
            work()
        finally:
            done.set()
        labelling.result()
    return time.perf_counter() - began, max(person.waits)


def longest_wait():
    """The server is another process, so its saves have to find the gaps between the steps."""
    from benchmarks.labelling import study  # here, or its imports would count as memory above
    from tests.support.crowd import Annotator

    size = SIZES[-1]
    with study(5_000) as (url, names):
        services, person = Services.open(Environment.read()), Annotator(url, 1, names[0])
        folder = services.environment.data_dir
        verdicts = ({"item_id": n, "judge": "j", "label": "good"} for n in range(size))
        (folder / "verdicts.jsonl").write_text("".join(FORMATS["jsonl"]([], verdicts)))
        inputs = read_inputs(write_study(folder, "csv", size, recorded=["verdicts.jsonl"]), folder)
        cases = {
            "Import": while_labelling(person, lambda: create_run(services, inputs, "benchmark")),
            "Delete": while_labelling(person, lambda: delete_study(services, 2, [])),
        }
    print(f"\n| {size:,} items with verdicts | Time | Longest save |\n|---|---|---|")
    for case, (seconds, wait) in cases.items():
        print(f"| {case} | {seconds:.1f} s | {wait:.2f} s |")
    return max(wait for _, wait in cases.values())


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
    if longest_wait() > 2 or missed:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
