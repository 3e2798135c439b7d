"""Studies on disk: a small made-up one, and the public data sets."""

import json
from pathlib import Path

import pytest
import yaml

from blindcal.config.settings import JudgeCalibration

ROOT = Path(__file__).parents[2]
LABELS = ["positive", "negative"]
SCHEME = {
    "annotation_type": "radio",
    "name": "sentiment",
    "description": "How does the writer feel?",
    "labels": LABELS,
}


def make_items(count):
    """Ids i0, i1, …; the even ones read as positive and the odd ones as negative."""
    return [
        {"id": f"i{at}", "text": f"Order {at} was {'awful' if at % 2 else 'great'}."}
        for at in range(count)
    ]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path.name


def read_jsonl(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture
def write_config(tmp_path):
    """Writes a study and returns its config's path.

    `items` is a count or rows. `verdicts` and `labels` are rows of recorded verdicts and human
    labels, where `scheme` may be left out. Any other keyword is a config key, from the top level
    or from under `judge_calibration`: `write_config(models=[llm.judge()], k_samples=3)`.
    """

    def write(items=12, verdicts=(), labels=(), folder="study", **keys):
        folder = tmp_path / folder
        folder.mkdir(exist_ok=True)
        items = make_items(items) if isinstance(items, int) else items
        calibration = dict(keys.pop("judge_calibration", {}))
        calibration |= {key: keys.pop(key) for key in JudgeCalibration.model_fields if key in keys}
        config = {
            "annotation_task_name": "Orders",
            "data_files": [write_jsonl(folder / "items.jsonl", items)],
            "annotation_schemes": [SCHEME],
            "judge_calibration": calibration,
        } | keys

        def file_of(name, rows):
            scheme = config["annotation_schemes"][0]["name"]
            return [write_jsonl(folder / name, [{"scheme": scheme, **row} for row in rows])]

        if verdicts:
            calibration["recorded"] = file_of("verdicts.jsonl", verdicts)
        if labels:
            human = calibration.get("human", {})
            calibration["human"] = {**human, "labels": file_of("labels.jsonl", labels)}
        path = folder / "config.yaml"
        path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("Needs the public data sets in ../shared/data, which may not be redistributed")
    return folder
