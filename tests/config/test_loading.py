import pytest

from blindcal.config.loading import load_config, read_yaml
from blindcal.errors import InputError

CONFIG = """\
annotation_task_name: Orders
data_files: [items.csv]
annotation_schemes:
  - {annotation_type: radio, name: ok, labels: [yes, no, None, 0, NA, null, 007, 1.50]}
judge_calibration:
  k_samples: 3
"""
JUDGE = "  models:\n    - {endpoint_type: openai, model: m, %s}\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_text(text)
        return load_config(tmp_path / "config.yaml")

    return load


def test_labels_are_the_very_text_that_was_typed(load):
    names = ["yes", "no", "None", "0", "NA", "null", "007", "1.50"]
    assert load(CONFIG).schemes[0].label_names == names


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "k_samples",
            "k_sample",
            r"line 6, judge_calibration.k_sample: .*Did you mean k_samples\?",
        ),
        ("labels", "lables", r"line 4, annotation_schemes\[0\].lables: .*Did you mean labels\?"),
        (": 3", ": 0", "line 6, .*greater than or equal to 1"),
        (": 3", ": 3\n  k_samples: 4", "line 7: k_samples is given twice"),
        ("NA", "YES", "“yes” is listed twice"),
        ("[items.csv]", "[items.csv", "not valid YAML"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(load, right, wrong, message):
    with pytest.raises(InputError, match=message):
        load(CONFIG.replace(right, wrong))


def test_variables_expand_in_a_file_on_disk_and_nowhere_else(load, monkeypatch):
    text = CONFIG + JUDGE % 'api_key: "${JUDGE_KEY}"'
    with pytest.raises(InputError, match=r"line 8, uses \$\{JUDGE_KEY\}, which is not set"):
        load(text)
    monkeypatch.setenv("JUDGE_KEY", "sk-secret")
    assert load(text).judge_calibration.models[0].api_key == "sk-secret"
    assert "sk-secret" not in str(read_yaml(text.encode(), "upload"))


def test_repeated_votes_at_temperature_zero_draw_a_warning(load):
    text = CONFIG + JUDGE % "temperature: 0"
    assert "temperature 0" in load(text).warnings[0]
    assert load(text.replace("k_samples: 3", "k_samples: 1")).warnings == []


def test_yaml_that_expands_hugely_is_refused(load):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="expands to more than"):
        load("\n".join(["a0: &a0 x", *levels]))
