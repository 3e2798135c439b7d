"""Held-out kappa before and after a prompt search, with a real model as judge and writer.

python -m benchmarks.search CONFIG URL MODEL DIR

CONFIG has one question and imported human labels. URL is a running Ollama that serves MODEL.
The study is kept in DIR, so the same command resumes.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import yaml
from sqlalchemy import select

from blindcal.environment import Environment
from blindcal.number_formats import with_interval
from blindcal.report.models import latest_report
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.tuning.holdout_test import open_holdout

JUDGE, MAX_CALLS = "judge", 180
SAMPLING = {"sample_size": 70, "test_share": 0.5, "seed": 42}
ONE_PARAGRAPH = {"options": {"stop": ["\n\n"]}}
"""A small model rambles until it is cut off, and a search discards such a reply."""


def write_config(source, url, name, folder):
    config = yaml.safe_load(source.read_text())
    human = config["judge_calibration"]["human"]
    for files in (config["data_files"], human["labels"]):
        files[:] = [str(source.parent.resolve() / each) for each in files]
    model = {"endpoint_type": "ollama", "model": name, "base_url": url, "temperature": 0}
    model |= {"max_concurrency": 1, "timeout": 1800}
    config["judge_calibration"] = {
        "models": [model | {"name": JUDGE, "explain": False, "max_tokens": 20}],
        "optimizer": model | {"temperature": 0.7, "max_tokens": 250, "extra_body": ONE_PARAGRAPH},
        "k_samples": 1,
        "sample_only": True,
        "sampling": SAMPLING,
        "human": human,
    }
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    return path


def blindcal(*arguments):
    subprocess.run([Path(sys.executable).with_name("blindcal"), *map(str, arguments)], check=True)


def show_held_out():
    services = Services.open(Environment.read())
    with services.database.read() as session:
        runs = session.scalars(select(Run).order_by(Run.id)).all()
    print("\n| Prompt | Working items | Kappa | Held-out items | Kappa | Accuracy |")
    print("|---" * 6 + "|")
    for run in runs:
        open_holdout(services, run, JUDGE, "benchmark")
        with services.database.read() as session:
            (question,) = latest_report(session, run.id).document.schemes.values()
        judge = question.judges[JUDGE]
        working, held_out = judge.figure("cohen_kappa"), judge.sealed.figure("cohen_kappa")
        cells = ["after" if run.parent_id else "before", working.n, with_interval(working)]
        cells += [held_out.n, with_interval(held_out), with_interval(judge.sealed.accuracy)]
        print(f"| {' | '.join(map(str, cells))} |")
    if len(runs) == 1:
        print("\nThe search found nothing better, so the prompt is unchanged.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("config", Path), ("url", str), ("model", str), ("dir", Path)):
        parser.add_argument(name, type=kind)
    given = parser.parse_args()
    given.dir.mkdir(parents=True, exist_ok=True)
    os.environ["BLINDCAL_DATA_DIR"] = str(given.dir / "data")
    os.environ.pop("BLINDCAL_DATABASE_URL", None)
    config = write_config(given.config, given.url, given.model, given.dir)
    blindcal("run", config)
    blindcal("improve", config, "--max-calls", MAX_CALLS, "--out", given.dir / "search")
    show_held_out()


if __name__ == "__main__":
    main()
