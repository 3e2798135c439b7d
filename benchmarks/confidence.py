"""Confidence from one call beside confidence from five votes, on a real local model.

python -m benchmarks.confidence WEIGHTS

It needs Ollama on PATH, and the folder of a model's weights: see docs/benchmarks.md.
"""

import argparse
import csv
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import yaml

import blindcal
from blindcal.number_formats import with_interval
from tests.support.ollama import MODEL, serving
from tests.support.studies import ROOT, write_jsonl
from tests.test_tutorial import POSITIVE

DEMO = ROOT / "examples" / "demo"
JUDGE = {
    "name": "judge",
    "endpoint_type": "ollama",
    "model": MODEL,
    "explain": False,
    "max_concurrency": 1,
}
WAYS = {
    "One call, temperature 0": (1, {"temperature": 0, "confidence": "logprobs"}),
    "Five votes, temperature 0.7": (5, {"temperature": 0.7}),
}


def write_labels(path):
    with (DEMO / "items.csv").open(encoding="utf-8") as items:
        keys = [row["id"] for row in csv.DictReader(items)]
    labels = {key: "positive" if int(key[1:]) in POSITIVE else "negative" for key in keys}
    write_jsonl(
        path, [{"item_id": key, "rater": "model-labelled", "label": labels[key]} for key in keys]
    )


def measure(url, labels, k, settings):
    config = yaml.safe_load((DEMO / "config.yaml").read_text())
    config["data_files"] = [str(DEMO / "items.csv")]
    config["judge_calibration"] = {
        "prompt": config["judge_calibration"]["prompt"],
        "k_samples": k,
        "models": [JUDGE | settings | {"base_url": url}],
        "human": {"labels": [str(labels)]},
    }
    began = time.monotonic()
    report = blindcal.run(config)
    seconds = time.monotonic() - began
    judge, used = report.judge("judge"), report.to_dict()["run"]["judges"]["judge"]
    found = judge.calibration
    return [
        str(found.ece.n),
        *map(with_interval, (judge.accuracy, found.ece)),
        f"{found.ece_floor.value:.2f}",
        with_interval(found.brier),
        f"{sum(used['served_models'].values()):,}",
        f"{used['input_tokens']:,} + {used['output_tokens']:,}",
        f"{seconds:.0f} s",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    weights = parser.parse_args().weights
    program = shutil.which("ollama") or sys.exit("Put Ollama on PATH.")
    print("| Confidence | n | Accuracy | ECE | ECE by chance | Brier score ", end="")
    print("| Calls | Tokens in + out | Time |")
    print("|---" * 9 + "|")
    with serving(program, weights) as server, tempfile.TemporaryDirectory() as folder:
        os.environ["BLINDCAL_DATA_DIR"] = folder
        os.environ.pop("BLINDCAL_DATABASE_URL", None)
        write_labels(labels := Path(folder, "labels.jsonl"))
        for name, (k, settings) in WAYS.items():
            print(
                f"| {name} | {' | '.join(measure(server.url, labels, k, settings))} |", flush=True
            )


if __name__ == "__main__":
    main()
