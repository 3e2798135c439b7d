"""Whether the 50th batch of a study costs as little CPU time as the first.

python -m benchmarks.batches [--live]
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from blindcal.config.loading import parse_settings
from blindcal.environment import Environment
from blindcal.runs.batches.results import update_due_batches
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.headless import conclude, generate
from blindcal.runs.services import Services
from tests.support.batches import batch_items, label_directly, send_batch
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.studies import SCHEME, make_items, write_jsonl

BATCHES, ITEMS, MOST_GROWTH = 50, 2_000, 1.3
REPEATS = 3
JUDGE = 'def grade(item):\n    return "negative" if "awful" in item["text"] else "positive"\n'


def calibrate(services, folder, name, is_live):
    calibration = {"human": {"labels": [write_jsonl(folder / "labels.jsonl", label_rows(200))]}}
    if is_live:
        (folder / "judge.py").write_text(JUDGE)
        judge = {"endpoint_type": "python", "function": "judge.py:grade", "name": "recorded"}
        calibration |= {"models": [judge], "k_samples": 1}
    else:
        calibration["recorded"] = [write_jsonl(folder / "verdicts.jsonl", verdict_rows(200))]
    study = {
        "annotation_task_name": name,
        "data_files": [write_jsonl(folder / "items.jsonl", make_items(200))],
        "annotation_schemes": [SCHEME],
        "judge_calibration": calibration,
    }
    settings = parse_settings(study).with_models(lambda own: own.found_from(folder))
    run_id = create_run(services, read_inputs(settings, folder), "benchmark")
    list(generate(services, run_id, "benchmark"))
    conclude(services, run_id, "benchmark")


def cpu_seconds(services, week, is_live):
    """Storing it, judging it, and its result before and after its 50 labels."""
    items = batch_items(ITEMS, week)
    verdicts = () if is_live else verdict_rows(ITEMS, reason=f"Week {week}")
    began = time.process_time()
    batch = send_batch(services, f"week {week}", items, verdicts)
    list(generate(services, batch.run.id, "benchmark"))
    batch.update()
    label_directly(batch, truth)
    update_due_batches(services)
    assert batch.stored["is_final"]
    return time.process_time() - began


def installation(stack, is_live):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    os.environ["BLINDCAL_DATA_DIR"] = str(folder)
    services = Services.open(Environment.read())
    stack.callback(services.database.close)
    calibrate(services, folder, "Orders", is_live)
    return services


def main(is_live):
    with ExitStack() as stack:
        old = installation(stack, is_live)
        for week in range(1, BATCHES):
            cpu_seconds(old, week, is_live)
        # In turn, so that both meet the same load, and neither pays for loading modules.
        pairs = [
            (
                cpu_seconds(installation(stack, is_live), 1, is_live),
                cpu_seconds(old, BATCHES + more, is_live),
            )
            for more in range(REPEATS)
        ]
    first, late = map(median, zip(*pairs, strict=True))
    print("| First batch | 50th batch | Ratio |\n|---|---|---|")
    print(f"| {first:.2f} s | {late:.2f} s | {late / first:.2f} |")
    if late > MOST_GROWTH * first:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main("--live" in sys.argv)
