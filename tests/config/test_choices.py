"""A value from a fixed list is read whatever its letter case, and refused in our own words."""

import pytest

from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from tests.config.test_problems import STUDY, asking, under


def judged_by(**keys):
    return under(models=[{"endpoint_type": "openai", "model": "M"} | keys])


@pytest.mark.parametrize(
    ("setting", "typed", "meant"),
    [
        (lambda value: asking(annotation_type=value), "RADIO", "radio"),
        (lambda value: asking(annotation_type=value), " Multi-select ", "multiselect"),
        (lambda value: judged_by(endpoint_type=value), "OpenAI", "openai"),
        (lambda value: judged_by(endpoint_type=value), "Hugging Face", "huggingface"),
        (lambda value: judged_by(think=value), "High", "high"),
        (lambda value: under(sampling={"strategy": value}), "ALL", "all"),
        (
            lambda value: under(recorded=["v"], sampling={"strategy": value}),
            "Spot check",
            "spot_check",
        ),
        (lambda value: under(human={"gold": value}), "Majority", "majority"),
        (lambda value: under(pairwise={"inconsistent": value}), "EXCLUDE", "exclude"),
    ],
)
def test_letter_case_and_separators_do_not_matter(setting, typed, meant):
    assert parse_settings(STUDY | setting(typed)) == parse_settings(STUDY | setting(meant))


def test_the_users_own_words_keep_their_case():
    settings = parse_settings(STUDY | asking(name="RADIO", labels=["Tie", "ALL"]))
    assert (settings.schemes[0].name, settings.schemes[0].label_names) == ("RADIO", ["Tie", "ALL"])


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (judged_by(think="hard"), "models[0].think: This must be true, false, 'minimal', 'low',"),
        (judged_by(base_url="http://host:port"), "base_url: This cannot be read."),
        (under(rules={"required": '["open'}), "required: This starts like a JSON list"),
        (under(k_samples="9" * 5000), "k_samples: This cannot be read."),
        ({"annotation_task_name": "\ud800"}, "annotation_task_name: This cannot be read."),
    ],
)
def test_no_librarys_words_reach_the_reader(change, sentence):
    with pytest.raises(InputError) as raised:
        parse_settings(STUDY | change)
    _heading, problem = str(raised.value).splitlines()
    assert sentence in problem
