import pytest

from blindcal.config.loading import parse_settings
from blindcal.schemes.votes import Verdict
from blindcal.tuning.error_kinds import kind_of_error

PASS_FAIL = {"annotation_type": "radio", "labels": ["pass", "fail"]}
COLOURS = {"annotation_type": "radio", "labels": ["red", "green", "blue"]}
SCALE = {"annotation_type": "likert", "size": 10}
TAGS = {"annotation_type": "multiselect", "labels": ["a", "b"]}


@pytest.mark.parametrize(
    ("question", "human", "said", "kind"),
    [
        (PASS_FAIL, "fail", "pass", "False passes"),
        (PASS_FAIL, "pass", "fail", "False fails"),
        (PASS_FAIL, "pass", None, "No verdict"),
        (COLOURS | {"failing_label": "red"}, "red", "blue", "False passes"),
        (COLOURS, "red", "blue", "People said “red”, the judge said “blue”"),
        (SCALE, "9", "10", "Rated too high"),
        (SCALE, "3", "1", "Rated too low"),
        (TAGS, ["a", "b"], ["a"], "Missed labels"),
        (TAGS, [], ["a"], "Extra labels"),
        (TAGS, ["b"], ["a"], "Missed and extra labels"),
    ],
)
def test_an_error_is_named_for_its_kind(question, human, said, kind):
    document = {"annotation_task_name": "t", "data_files": ["items.jsonl"]}
    (scheme,) = parse_settings(
        document | {"annotation_schemes": [question | {"name": "q"}]}
    ).schemes
    assert kind_of_error(scheme, Verdict([], label=said), human) == kind
