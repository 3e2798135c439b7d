"""How often the product's 95% intervals hold the truth, and its decisions keep their promises.

python -m benchmarks.coverage [REPLICATIONS] [--part NAME]... [--jobs N]
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from statistics import fmean

from benchmarks.coverage.bench import Bench

PARTS = (
    "estimators",
    "panels",
    "auto_accept",
    "scores",
    "differences",
    "slices",
    "batches",
    "stopping",
    "ppi",
)
LOWEST_MEAN = 0.94


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("replications", nargs="?", type=int, help="default: each part's own")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--jobs", type=int, help="processes; default: one for each core")
    options = parser.parse_args()
    misses = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in options.part or PARTS:
            part = import_module(f"benchmarks.coverage.{name}")
            replications = options.replications or part.REPLICATIONS
            bench = Bench(replications, map if options.jobs == 1 else pool.map)
            print(f"\n### {name}: {replications:,} studies for each figure\n", flush=True)
            part.run(bench)
            if covered := bench.coverages:
                mean = fmean(covered)
                print(f"{len(covered)} cells cover {mean:.1%}, and at least {min(covered):.1%}.")
                bench.require(mean >= LOWEST_MEAN, "the mean")
            misses += [f"{name}: {each}" for each in bench.misses]
    if misses:
        sys.exit("\n".join(["Missed:", *misses]))


if __name__ == "__main__":
    main()
