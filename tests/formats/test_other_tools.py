import json

import pytest
import yaml

from blindcal.config.loading import load_config, parse_settings
from blindcal.errors import InputError
from blindcal.runs.creation.inputs import read_inputs

ITEMS = "id,text\na,First\nb,Second\n"
SCHEMES = [
    {"annotation_type": "radio", "name": "tone", "labels": ["none", "rude"]},
    {"annotation_type": "likert", "name": "v1.stars"},
    {"annotation_type": "multiselect", "name": "tags", "labels": ["x", "y"]},
]
EXPECTED = {("a", "7", "tone"): "none", ("b", "7", "v1.stars"): "4", ("b", "7", "tags"): ["x", "y"]}


def result(**values):
    return [{"from_name": name, "value": value} for name, value in values.items()]


RUDE = result(tone={"choices": ["rude"]})
TASKS = [
    {
        "id": 101,
        "data": {"id": "a", "text": "First"},
        "annotations": [
            {"completed_by": 7, "result": result(tone={"choices": ["none"]})},
            {"completed_by": 8, "result": RUDE, "was_cancelled": True},
            {"completed_by": 9, "result": RUDE, "parent_prediction": 3},
        ],
        "predictions": [{"model_version": "v2", "result": RUDE}],
    },
    {
        "id": 102,
        "data": {"id": "b", "text": "Second"},
        "annotations": [
            {
                "completed_by": 7,
                "result": result(tags={"choices": ["y", "x"]}, **{"v1.stars": {"rating": 4}}),
            }
        ],
    },
]
POTATO = [
    {"instance_id": "a", "user_id": "7", "labels": {"tone": {"none": "none", "rude": False}}},
    {
        "instance_id": "b",
        "user_id": "7",
        "labels": {"v1.stars": {"4": "3"}, "tags": {"x": "on", "y": "on"}},
    },
]


@pytest.fixture
def read(tmp_path):
    def inputs(files, items="items.csv", **calibration):
        for name, content in ({"items.csv": ITEMS} | files).items():
            (tmp_path / name).write_text(content)
        study = {"annotation_task_name": "x", "data_files": [items], "annotation_schemes": SCHEMES}
        return read_inputs(parse_settings(study | {"judge_calibration": calibration}), tmp_path)

    return inputs


def counted(inputs):
    return {label[:3]: label.value for label in inputs.labels if label.status == "counts"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("studio.json", json.dumps(TASKS)),
        (
            "studio.csv",
            "annotation_id,annotator,id,tags,text,tone,v1.stars\n1,7,101,,First,none,\n"
            '2,7,102,"{""choices"":[""x"",""y""]}",Second,,"[{""rating"":4}]"\n,,103,,Third,,\n',
        ),
        ("annotations.jsonl", "\n".join(map(json.dumps, POTATO))),
        (
            "annotations.csv",
            "instance_id,user_id,tone.none,v1.stars.4,tags.x,tags.y\na,7,none,,,\nb,7,,4,x,y\n",
        ),
    ],
    ids=range(4),
)
def test_each_tools_export_gives_the_same_labels(read, name, content):
    assert counted(read({name: content}, human={"labels": [name]})) == EXPECTED


def test_one_label_studio_file_gives_items_labels_and_verdicts(read):
    inputs = read(
        {"t.json": json.dumps(TASKS)}, "t.json", recorded=["t.json"], human={"labels": ["t.json"]}
    )
    assert [item.key for item in inputs.items] == ["a", "b"]
    assert counted(inputs) == EXPECTED
    (judge,) = (each for each in inputs.judges if each.name == "v2")
    assert [reply.vote for reply in judge.replies.values()] == [{"label": "rude"}]
    assert "had seen a judge's answer" in inputs.warnings[0]


def test_two_answers_to_a_single_choice_are_flagged(read):
    content = "instance_id,user_id,tone.none,tone.rude\na,7,none,rude\n"
    with pytest.raises(InputError, match="line 2: “none and rude”"):
        read({"a.csv": content}, human={"labels": ["a.csv"]})


def test_potatos_judge_output_keeps_its_failed_samples(read):
    line = {"model": "m", "instance_id": "a", "schema_name": "tone", "samples": ["rude", None]}
    (judge,) = read({"v.jsonl": json.dumps(line)}, recorded=["v.jsonl"]).judges
    assert [[*reply.vote] for reply in judge.replies.values()] == [["label"], ["unreadable"]]


def test_columns_and_odd_spellings_can_be_mapped(read):
    human = {"labels": ["a.csv"], "columns": {"item_id": "Case", "by": "Who", "label": "Said"}}
    content = "case;who;scheme;said\na;7;tone; OK\nb;7;v1.stars;4,0\nb;7;tags;x,y\n"
    assert counted(read({"a.csv": content}, human=human, spellings={"ok": "none"})) == EXPECTED


def test_a_potato_config_loads_unchanged(tmp_path):
    label = {"name": "olé", "key_value": "1", "color": "red"}
    config = {
        "annotation_task_name": "x",
        "task_dir": "task",
        "output_annotation_dir": "out",
        "data_files": [{"path": "items.csv", "encoding": "latin-1"}],
        "annotation_schemes": [{**SCHEMES[0], "labels": [label, "no"], "horizontal": True}],
        "judge_calibration": {
            "state_dir": "state",
            "models": [
                {"endpoint_type": "ollama", "model": "m", "endpoint_url": "http://127.0.0.1:9"}
            ],
        },
    }
    (tmp_path / "task").mkdir()
    (tmp_path / "task" / "items.csv").write_text("id,text\n1,Ångström", encoding="latin-1")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    told = []
    settings = load_config(tmp_path / "config.yaml", told.append)
    assert read_inputs(settings, tmp_path).items[0].content.text == "Ångström"
    assert settings.judge_calibration.models[0].base_url == "http://127.0.0.1:9"
    assert told[0].endswith("color, horizontal, output_annotation_dir, state_dir.")
