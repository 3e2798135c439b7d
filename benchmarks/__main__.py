"""Runs every benchmark in turn: python -m benchmarks"""

import subprocess
import sys

NAMES = (
    "starting",
    "commands",
    "importing",
    "images",
    "results",
    "reading",
    "report",
    "scaling",
    "labelling",
    "pages",
    "parts",
    "tuning",
    "juries",
    "batches",
    "biases",
    "coverage",
    "generation",
)

missed = []
for name in NAMES:
    print(f"\n## {name}\n", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]):
        missed.append(name)
sys.exit(f"Missed a target: {', '.join(missed)}." if missed else 0)
