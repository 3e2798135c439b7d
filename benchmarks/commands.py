"""A whole `blindcal run` and a `blindcal audit`, each against the release.

python -m benchmarks.commands
"""

import csv
import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.release import release_programs
from benchmarks.studies import Usage, measure_command, write_study

ROUNDS = 11


def write_table(path, rows=200):
    rng = random.Random(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "text", "human", "judge"])
        for number in range(rows):
            human = rng.choice(["good", "bad"])
            judge = human if rng.random() < 0.8 else rng.choice(["good", "bad"])
            table.writerow([number, f"Item {number}. " + "Some words. " * 40, human, judge])
    return path


def compare(programs, arguments):
    """Each side's median. The first round is left out, as it compiles modules and templates."""
    rounds = [[measure_command(each, *arguments) for each in programs] for _ in range(1 + ROUNDS)]
    sides = zip(*rounds[1:], strict=True)
    return [Usage(*map(median, zip(*side, strict=True))) for side in sides]


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    programs = release_programs() / "blindcal", Path(sys.executable).with_name("blindcal")
    with tempfile.TemporaryDirectory() as name:
        config, table = write_study(Path(name)), write_table(Path(name, "table.csv"))
        columns = "--id", "id", "--text", "text", "--human", "human", "--judge", "judge"
        found = {
            "run": compare(programs, ["run", config, "--out", "report"]),
            "audit": compare(programs, ["audit", table, *columns]),
        }
    print("| Command | Version | CPU | Time | Peak memory |\n|---|---|---|---|---|")
    for command, sides in found.items():
        for version, (cpu, seconds, megabytes) in zip(("release", "today"), sides, strict=True):
            print(f"| {command} | {version} | {cpu:.1f} s | {seconds:.1f} s | {megabytes:.0f} MB |")
    (run_then, run_now), (audit_then, audit_now) = found.values()
    targets = [
        ("run, CPU", run_now.cpu / run_then.cpu, 0.5),
        ("audit, CPU", audit_now.cpu / audit_then.cpu, 0.5),
        ("audit, memory", audit_now.megabytes / audit_then.megabytes, 1),
    ]
    print()
    for what, ratio, most in targets:
        outcome = "met" if ratio <= most else "MISSED"
        print(f"{what}: {ratio:.2f} of the release's, against at most {most}: {outcome}")
    if any(ratio > most for _, ratio, most in targets):
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
