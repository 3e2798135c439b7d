import pytest

from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from tests.support.studies import SCHEME

STUDY = {"annotation_task_name": "x", "data_files": ["a.csv"], "annotation_schemes": [SCHEME]}


def under(**keys):
    return {"judge_calibration": keys}


def asking(**keys):
    return {"annotation_schemes": [SCHEME | keys]}


@pytest.mark.parametrize(
    ("change", "code", "sentence"),
    [
        (under(k_samples="many"), "value_not_integer", "This must be a valid integer"),
        (under(k_samples=101), "value_above", "This must be less than or equal to 100"),
        (under(fraction=0), "value_not_above", "This must be greater than 0"),
        (under(calibration={"max_error": 1}), "value_not_below", "This must be less than 1"),
        (under(human={"gold": "x"}), "value_not_offered", "This must be 'single' or 'majority'"),
        (under(human="x"), "value_not_mapping", "This must hold keys and values"),
        (under(zzz=1), "key_unknown", "Unknown key. Use enabled, prompt,"),
        (asking(labels=["a"]), "list_too_short", "This must list at least 2, not 1"),
        (asking(labels=[*range(101)]), "list_too_long", "This must list at most 100"),
        (asking(name="x" * 201), "text_too_long", "the limit in characters is 200"),
        (asking(annotation_type="x"), "type_unknown", "is “x”, but must be one of 'radio',"),
        ({"annotation_schemes": [{}]}, "type_missing", "This needs the key 'annotation_type'"),
        (
            asking(failing_label="{x}"),
            "label_not_offered",
            "“{x}” is not one of positive, negative",
        ),
        (
            under(requirements={"max_let_through": 0}),
            "max_let_through_unsupported",
            "failing_label",
        ),
        (
            asking(annotation_type="span") | under(requirements={"min_accuracy": 0}),
            "min_accuracy_unsupported",
            "Use min_f1.",
        ),
        (
            asking(annotation_type="span") | under(requirements={"min_recall": {"positive": 1}}),
            "min_recall_unknown",
            "“positive”",
        ),
        (asking(annotation_type="pairwise", labels=[]), "response_keys_missing", "response_keys"),
        (
            {"item_properties": {"response_keys": ["a", "b"]}},
            "response_keys_unused",
            "Add a pairwise",
        ),
    ],
)
def test_a_problem_keeps_its_code_through_validation(change, code, sentence):
    with pytest.raises(InputError) as raised:
        parse_settings(STUDY | change)
    assert f"'code': '{code}'" in str(raised.value.message.to_json())
    assert sentence in str(raised.value)
