import json

import pytest


@pytest.mark.parametrize(
    "example", ["demo-zh", "likert", "multiselect", "span", "pairwise", "simulated"]
)
def test_each_example_runs_without_a_key(example, invoke, tmp_path):
    def blindcal(*arguments):
        result = invoke(*arguments)
        assert (result.exit_code, result.stderr.strip()) == (0, "")
        return result.stdout

    blindcal("init", tmp_path / "study", "--example", example)
    said = blindcal("run", tmp_path / "study/config.yaml", "--out", tmp_path)
    assert ("COMPLETED" if example in ("likert", "simulated") else "HUMAN_CALIBRATION") in said
    if example == "likert":
        report = json.loads((tmp_path / "report.json").read_text())
        assert "model-labelled" in report["run"]["description"]
