"""Made-up studies with recorded judges, and what it costs to run a command on one."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

LABELS = ["good", "bad", "unclear"]


class Usage(NamedTuple):
    cpu: float  # Seconds, over all threads and child processes.
    seconds: float
    megabytes: float


def write_study(folder, *, items=1_000, labelled=200, judges=3, raters=5, questions=1, k=5):
    """Returns the path of a config that the release accepts too.

    Every rater labels the first `labelled` items.
    """
    rng = random.Random(0)

    def noisy(truth, slip):
        return rng.choice(LABELS) if rng.random() < slip else truth

    names = [f"q{number}" for number in range(questions)]
    truths = {name: rng.choices(LABELS, [6, 3, 1], k=items) for name in names}
    tables = {
        "items": [("id", "text", "topic")]
        + [(n, f"Item {n}. " + "Some words. " * 40, n % 5) for n in range(items)],
        "labels": [("item_id", "scheme", "rater", "label")]
        + [
            (n, name, f"r{rater}", noisy(truth, 0.1))
            for name in names
            for n, truth in enumerate(truths[name][:labelled])
            for rater in range(raters)
        ],
        "verdicts": [("item_id", "scheme", "judge", "sample", "label", "reason")]
        + [
            (n, name, f"j{judge}", sample, noisy(belief, 0.2), "It reads that way.")
            for name in names
            for judge in range(judges)
            for n, truth in enumerate(truths[name])
            for belief in [noisy(truth, 0.1 + 0.15 * judge / judges)]
            for sample in range(k)
        ],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    config = {
        "annotation_task_name": "Benchmark",
        "data_files": ["items.csv"],
        "item_properties": {"slice_keys": ["topic"]},
        "annotation_schemes": [
            {"annotation_type": "radio", "name": name, "labels": LABELS} for name in names
        ],
        "judge_calibration": {
            "recorded": ["verdicts.csv"],
            "k_samples": k,
            "human": {"labels": ["labels.csv"], "gold": "majority", "num_raters": raters},
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def measure_command(*command):
    """Runs in an empty folder, so with a new database, and exits if the command fails.

    Call it from a small process: a child's peak memory starts at its parent's.
    """
    variables = {k: v for k, v in os.environ.items() if not k.startswith("BLINDCAL_")}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{output.read()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Usage(used.ru_utime + used.ru_stime, seconds, used.ru_maxrss * unit / 1e6)
