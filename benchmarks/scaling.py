"""How a whole `run` grows with raters, judges, questions and k, beside the release.

python -m benchmarks.scaling [CASE ...]
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.release import release_programs
from benchmarks.studies import measure_command, write_study
from tests.support.commands import BLINDCAL

BASE = {"raters": 5, "judges": 3, "questions": 1, "k": 5}
LARGE = {"raters": 50, "judges": 30, "questions": 20, "k": 50}
MOST_FOR_RATERS = 2
MOST_OF_THE_RELEASE = 0.5


def written(folder, **sizes):
    with ProcessPoolExecutor(1) as pool:  # so that this process stays small
        return pool.submit(write_study, folder, **BASE | sizes).result()


def cpu_of(blindcal, config):
    return measure_command(blindcal, "run", config, "--out", "results").cpu


def measure(case, base, folder, release):
    """Prints the case's row, and returns whether it meets each target."""
    large, name = written(folder, **{case: LARGE[case]}), f"{case} = {LARGE[case]}"
    turns = [
        (cpu_of(BLINDCAL, base), cpu_of(BLINDCAL, large))
        for _ in range(3 if case == "raters" else 1)
    ]
    small, ours = map(median, zip(*turns, strict=True))
    row = f"| {name} | {small:.1f} s | {ours:.1f} s | {ours / small:.2f} |"
    most = MOST_FOR_RATERS if case == "raters" else LARGE[case] / BASE[case]
    targets = {f"{name}: at most {most:g} times the base case": ours <= most * small}
    if case == "raters":
        print(f"{row} | |", flush=True)
        return targets
    theirs = cpu_of(release, large)
    print(f"{row} {theirs:.1f} s | {ours / theirs:.2f} |", flush=True)
    return targets | {f"{name}: half the release's time": ours <= MOST_OF_THE_RELEASE * theirs}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(LARGE)} (default: all)")
    cases = parser.parse_args().cases or list(LARGE)
    if unknown := {*cases} - {*LARGE}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    release, targets = release_programs() / "blindcal", {}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| CPU time with | Base case | This case | Times the base | The release | Share of it |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        base = written(Path(folder, "base"))
        for blindcal in (BLINDCAL, release):
            cpu_of(blindcal, base)  # compiles its bytecode
        for case in cases:
            targets |= measure(case, base, Path(folder, case), release)
    print()
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    if not all(targets.values()):
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
