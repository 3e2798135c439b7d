"""The time and memory that 1,000 images of 1 MB take to import, back up and delete.

python -m benchmarks.images

Set BLINDCAL_DATABASE_URL to an empty PostgreSQL database to measure that instead of SQLite.
"""

import json
import os
import resource
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.environment import Environment
from blindcal.errors import InputError
from blindcal.maintenance.backups import back_up
from blindcal.maintenance.deletion import delete_study
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.services import Services
from blindcal.studies.lookup import study_of_config
from tests.support.pictures import data_address, noise

COUNT, SIDE, TARGET_MEGABYTES = 1000, 591, 400
QUESTION = {"annotation_type": "radio", "name": "q", "labels": ["good", "bad"]}
STUDY = {"annotation_task_name": "x", "annotation_schemes": [QUESTION]}


def write_files(folder):
    (folder / "loose").mkdir()
    with (
        zipfile.ZipFile(folder / "images.zip", "w") as archive,
        (folder / "inline.jsonl").open("w") as inline,
    ):
        for number in range(COUNT):
            data = noise(number, SIDE)
            (folder / "loose" / f"{number}.png").write_bytes(data)
            archive.writestr(f"{number}.png", data)
            inline.write(json.dumps({"text": data_address(data)}) + "\n")
    names = "".join(json.dumps({"text": f"{number}.png"}) + "\n" for number in range(COUNT))
    (folder / "loose" / "items.jsonl").write_text(names)
    (folder / "items.jsonl").write_text(names)


def import_from(folder, items, *zips):
    settings = parse_settings(STUDY | {"data_files": [items], "image_files": list(zips)})
    inputs = read_inputs(settings, folder)
    assert len({item.content.images for item in inputs.items}) == COUNT
    create_run(Services.open(Environment.read()), inputs, "benchmark")


def delete():
    services = Services.open(Environment.read())
    with services.database.read() as session:
        study = study_of_config(session, "x")
    delete_study(services, study.id, [])


def backup(target):
    back_up(Environment.read(), target)
    target.unlink()


def measure(work, *arguments):
    began, outcome = time.perf_counter(), "done"
    try:
        work(*arguments)
    except InputError:
        outcome = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return outcome, time.perf_counter() - began, peak


def main():
    print("| Work | Outcome | Time | Peak memory |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder, os.environ["BLINDCAL_DATA_DIR"] = Path(name), f"{name}/data"
        write_files(folder)
        is_sqlite = Environment.read().database_url.startswith("sqlite")
        for title, expected, *work in [
            ("Import from paths", "done", import_from, folder, "loose/items.jsonl"),
            *[("Back up", "done", backup, folder / "backup.zip")] * is_sqlite,
            ("Delete", "done", delete),
            ("Import from a zip", "done", import_from, folder, "items.jsonl", "images.zip"),
            ("Import from data addresses", "refused", import_from, folder, "inline.jsonl"),
        ]:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                outcome, seconds, megabytes = pool.submit(measure, *work).result()
            print(f"| {title} | {outcome} | {seconds:.1f} s | {megabytes:.0f} MB |", flush=True)
            missed |= megabytes > TARGET_MEGABYTES or outcome != expected
    if missed:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
