"""A judge's own messages are sent as written."""

import json

import pytest
import yaml

from blindcal.errors import InputError
from blindcal.exports.config_file import portable_yaml
from blindcal.library.configs import load_inputs
from blindcal.library.observer import Observer
from tests.support.runs import label_rows, right_answer
from tests.support.studies import SCHEME, make_items

SYSTEM = 'Be strict. Reply as {"label": "Y"} or {{"label": "N"}}. {unknown}'
MESSAGES = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": "An example"},
    {"role": "assistant", "content": "Y"},
    {"role": "user", "content": "Review: {text}\nKey: {{ key }}"},
]
ODD = 'He said "{key}" \\ {{ text }}\n好'
ITEMS = [{"id": "i0", "text": ODD, "key": "{text}", "question": "Why?"}]
FILLED = [*MESSAGES[:3], {"role": "user", "content": f"Review: {ODD}\nKey: {{text}}"}]
PARTS = [
    {"role": role, "parts": [{"text": each["content"]}]}
    for role, each in zip(["user", "model", "user"], FILLED[1:], strict=True)
]
AS_OPENAI = {"model": "scripted", "messages": FILLED, "top_p": 0.9}
ON_THE_WIRE = {
    **dict.fromkeys(["openai", "openrouter", "vllm", "huggingface"], ({"top_p": 0.9}, AS_OPENAI)),
    "anthropic": (
        {"top_p": 0.9, "max_tokens": 7},
        AS_OPENAI | {"system": SYSTEM, "messages": FILLED[1:], "max_tokens": 7},
    ),
    "gemini": (
        {"generationConfig": {"topP": 0.9}},
        {
            "systemInstruction": {"parts": [{"text": SYSTEM}]},
            "contents": PARTS,
            "generationConfig": {"topP": 0.9},
        },
    ),
    "ollama": (
        {"options": {"top_p": 0.9}},
        {
            "model": "scripted",
            "messages": FILLED,
            "options": {"num_ctx": 8192, "top_p": 0.9},
            "stream": False,
            "truncate": False,
            "shift": False,
        },
    ),
}


def inputs_of(config):
    return load_inputs(config, Observer())


@pytest.mark.parametrize("provider", ON_THE_WIRE)
def test_the_request_on_the_wire_is_the_configs_and_the_one_that_check_shows(
    provider, llm, write_config, invoke
):
    extra, expected = ON_THE_WIRE[provider]
    llm.answer = lambda request: "Y"
    judge = llm.judge(
        provider,
        messages=MESSAGES,
        extra_body=extra,
        api_key="secret-key",
        extra_headers={"X-Team": "secret-team"},
        label_map={"Y": "positive", "N": "negative"},
    )
    config = write_config(ITEMS, labels=label_rows(1), models=[judge], k_samples=2)
    shown = invoke("check", config, "--show-request").stdout
    assert llm.requests == []
    assert invoke("run", config).exit_code == 0

    assert [each.body for each in llm.requests] == [expected, expected]
    assert llm.requests[0].headers["X-Team"] == "secret-team"
    assert json.loads(shown[shown.index("\n{\n") :]) == expected
    assert f"POST {llm.url}{llm.requests[0].path}\n" in shown
    assert "X-Team: (hidden)" in shown
    outputs = [each.read_text() for each in config.parent.glob("judge_calibration_output/*")]
    assert len(outputs) == 3
    assert not any("secret-" in text for text in [shown, *outputs])


@pytest.mark.parametrize(
    ("change", "is_another_judge"),
    [
        ({"messages": MESSAGES[1:]}, True),
        ({"extra_body": {"top_p": 0.5}}, True),
        ({"label_map": {"Y": "negative"}}, True),
        ({"extra_headers": {"X-Team": "another"}}, False),
        ({"api_key": "another"}, False),
    ],
)
def test_all_but_the_secrets_is_in_the_fingerprint(change, is_another_judge, llm, write_config):
    first, second = (
        inputs_of(write_config(ITEMS, models=[llm.judge(messages=MESSAGES) | each])).fingerprints
        for each in ({}, change)
    )
    assert (first != second) == is_another_judge


def test_the_report_says_where_the_judge_sees_more_or_less_than_people(
    llm, write_config, calibrate, tmp_path
):
    llm.answer = right_answer
    items = [each | {"question": "Why?", "meta": {"key": "k"}} for each in make_items(12)]
    same = [{"role": "user", "content": "{question} {text}"}]
    other = [{"role": "user", "content": "{meta.key} {text}"}]
    config = write_config(
        items,
        labels=label_rows(),
        models=[llm.judge(name="same", messages=same), llm.judge(name="other", messages=other)],
        item_properties={"context_keys": ["question"]},
        k_samples=1,
    )
    report = calibrate(config)
    assert {each.prompt.split()[0] for each in llm.requests} == {"Why?", "k"}
    warnings = " ".join(report.to_dict()["run"]["warnings"])
    assert "other is given columns that people do not see: meta.key." in warnings
    assert "People see columns that other is not given: question." in warnings
    assert "same is" not in warnings
    report.save(tmp_path / "saved")
    page = (tmp_path / "saved/report.html").read_text()
    assert "other is not given: question" in page
    assert "{meta.key} {text}" in page


def test_a_pair_changes_places_under_its_columns_names(llm, write_config, calibrate):
    llm.answer = lambda request: "A" if request.prompt.startswith("good") else "B"
    config = write_config(
        [{"id": "i0", "text": "Q", "old": "good", "new": "bad"}],
        labels=[{"item_id": "i0", "rater": "sheet", "label": "A"}],
        models=[llm.judge(messages=[{"role": "user", "content": "{old}|{response_b}|{text}"}])],
        annotation_schemes=[{"annotation_type": "pairwise", "name": "better"}],
        item_properties={"response_keys": ["old", "new"]},
        k_samples=1,
    )
    assert calibrate(config).judge("scripted").accuracy.value == 1
    assert {each.prompt for each in llm.requests} == {"good|bad|Q", "bad|good|Q"}


def test_a_prompt_fills_double_braces_too(llm, write_config, calibrate):
    judge = llm.judge(prompt="<{{ text }}> {{ other }}")
    calibrate(write_config(1, labels=label_rows(1), models=[judge], k_samples=1))
    assert llm.requests[0].prompt.startswith("<Order 0 was great.> {{ other }}\n")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"messages": [{"role": "user", "content": "Grade {answer}"}]}, "names no column"),
        ({"messages": MESSAGES, "reference_keys": ["question"]}, r"Put \{question\} where"),
        ({"messages": {"model": "x", "messages": MESSAGES}}, "Give a list of messages"),
        ({"messages": [{"role": "bot", "content": "{text}"}]}, "needs a role"),
        ({"messages": MESSAGES, "prompt": "Also this"}, "cannot be used with a prompt"),
        ({"extra_body": {"stream": True}}, "remove stream"),
    ],
)
def test_a_request_that_cannot_be_meant_is_refused(settings, said, llm, write_config):
    with pytest.raises(InputError, match=said):
        inputs_of(write_config(ITEMS, models=[llm.judge(**settings)]))


def test_likely_slips_are_pointed_out_before_the_run(llm, write_config):
    judge = llm.judge(messages=MESSAGES, extra_body={"seed": 1, "user": "${TEAM_KEY}"})
    schemes = [SCHEME, SCHEME | {"name": "again"}]
    warnings = inputs_of(write_config(ITEMS, models=[judge], annotation_schemes=schemes)).warnings
    assert {each.code for each in warnings} == {
        "extra_body_seed",
        "template_holds_variable",
        "template_name_unknown",
        "template_serves_questions",
        "judge_sees_more",
    }


def test_a_downloaded_config_names_a_variable_for_each_header(llm, write_config):
    headers = {"X-Team": "secret-team", "X-Gateway": "secret-gate"}
    judges = [llm.judge(extra_headers=headers), {"endpoint_type": "openai", "model": "m"}]
    judges[1]["extra_headers"] = headers
    text = portable_yaml(inputs_of(write_config(models=judges)).settings)
    models = yaml.safe_load(text)["judge_calibration"]["models"]
    assert "secret-" not in text
    assert len({value for each in models for value in each["extra_headers"].values()}) == 4
