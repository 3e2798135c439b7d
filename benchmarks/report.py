"""How long a report takes, with three judges (k = 5) and three people on every item.

python -m benchmarks.report
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.studies import write_study

SIZES = (2_000, 20_000)


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(size):
    """In a process of its own, so that the first report pays for every import."""
    with tempfile.TemporaryDirectory() as name:
        from blindcal.config.loading import load_config
        from blindcal.environment import Environment
        from blindcal.runs import lifecycle, models
        from blindcal.runs.creation import inputs, setup
        from blindcal.runs.results import reports as reporting
        from blindcal.runs.results.evidence import gather
        from blindcal.runs.services import Services

        folder = Path(name)
        os.environ["BLINDCAL_DATA_DIR"] = name
        write_study(folder, items=size, labelled=size, raters=3)
        services = Services.open(Environment.read())
        config = load_config(folder / "config.yaml")
        run_id = setup.create_run(services, inputs.read_inputs(config, folder), "benchmark")
        lifecycle.start(services, run_id, "benchmark")
        first = timed(lambda: reporting.make_report(services, run_id, "benchmark", close=True))
        again = timed(lambda: reporting.make_report(services, run_id, "benchmark"))

        from blindcal.report.document import build_report

        with services.database.read() as session:
            evidence = gather(session, session.get_one(models.Run, run_id), interim=False)
        return timed(lambda: build_report(evidence)), again, first


def main():
    print("| Items | Statistics | Whole report | The first, with imports |\n|---|---|---|---|")
    results = []
    for size in SIZES:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results.append(pool.submit(measure, size).result())
        print(f"| {size:,} | " + " | ".join(f"{seconds:.2f} s" for seconds in results[-1]) + " |")
    (statistics, whole, first), (large_statistics, large_whole, _) = results
    if (
        statistics > 0.9
        or first > 3
        or large_statistics > 10 * statistics
        or large_whole > 10 * whole
    ):
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
