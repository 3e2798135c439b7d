import pytest

from blindcal.items.content import Content
from blindcal.schemes import parse_scheme


def likert(**settings):
    return parse_scheme({"annotation_type": "likert", "name": "q", **settings})


def test_end_labels_explain_the_first_and_last_points():
    scale = likert(size=3, min_label="dull", max_label="lively")
    assert scale.label_guide().endswith("- 1: dull\n- 2\n- 3: lively")


def test_named_points_score_by_place_and_numbered_ones_by_value():
    assert likert(labels=["bad", "good"]).scores == {"bad": 1, "good": 2}
    assert likert(labels=[-1, 0, 1]).scores == {"-1": -1, "0": 0, "1": 1}


@pytest.mark.parametrize("cell", [4, 4.0, "4.0", "4,0", " 4"])
def test_a_spreadsheets_four_is_four(cell):
    assert likert().parse_answer(cell, Content("")) == "4"


@pytest.mark.parametrize("settings", [{"labels": [3, 2, 1]}, {"labels": ["a", "b"], "size": 3}])
def test_a_scale_that_contradicts_itself_is_refused(settings):
    with pytest.raises(ValueError, match=r"lowest to highest|size is 3"):
        likert(**settings)
