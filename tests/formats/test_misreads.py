import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.runs.creation.inputs import read_inputs
from blindcal.schemes import parse_scheme

RADIO = {"annotation_type": "radio", "name": "ok", "labels": ["pass", "fail"]}
LIKERT = {"annotation_type": "likert", "name": "stars"}
TAGS = {"annotation_type": "multiselect", "name": "tags", "labels": ["late", "rude", "C#"]}
SPAN = {"annotation_type": "span", "name": "faults", "labels": ["error"]}
ANY_SAMPLE = {"sampling": {"strategy": "random"}}
PLAIN = "Paris is in Spain today."


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), list({key: 0 for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(
        {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()}
        for row in rows
    )
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def inputs(rows, *schemes, name="ann.json", texts=(PLAIN, "Fine."), verdicts=False, **more):
        items = [{"id": str(number), "text": text} for number, text in enumerate(texts, 1)]
        (tmp_path / "items.csv").write_bytes(as_csv(items).encode())
        (tmp_path / name).write_text(as_csv(rows) if name.endswith("csv") else json.dumps(rows))
        study = {"annotation_task_name": "x", "data_files": ["items.csv"]} | more.pop("study", {})
        files = {"recorded": [name]} if verdicts else {"human": {"labels": [name]}}
        files |= more.pop("sample", ANY_SAMPLE)
        study |= {
            "annotation_schemes": schemes or [RADIO],
            "judge_calibration": files | more,
        }
        return read_inputs(parse_settings(study), tmp_path)

    return inputs


def labels(inputs):
    return [(label.item_key, label.value) for label in inputs.labels]


def votes(inputs):
    (judge,) = (judge for judge in inputs.judges if judge.is_recorded)
    return [(slot.item_key, reply.vote.get("label")) for slot, reply in judge.replies.items()]


def said(inputs):
    return "\n".join([*inputs.notes, *inputs.warnings])


def span(start, end, **more):
    return {"start": start, "end": end, "label": "error", **more}


def marked(start, end, text):
    value = {"start": start, "end": end, "text": text, "labels": ["error"]}
    return [{"from_name": "faults", "value": value}]


def task(key, result, kind="annotations", **more):
    return {"data": {"id": key}, kind: [{"result": result, **more}]}


@pytest.mark.parametrize(
    ("text", "start", "end", "words", "place"),
    [
        (f"🙂🙂 {PLAIN}", 17, 22, "Spain", (15, 20)),
        ("🙂 Spain, Spain", 10, 15, "Spain", (9, 14)),
        (f"Hi.\r\n\r\n{PLAIN}", 19, 24, "Spain", (19, 24)),
        ("🙂\r\nSpain\r\nSpain", 9, 14, "Spain", (10, 15)),
        ("in\nSpain, in\nSpain", 0, 8, "in\\nSpain", (0, 8)),
        ("in  Spain, in  Spain", 0, 9, "in Spain", (0, 9)),
        (PLAIN, 12, 16, "Spain", (12, 17)),
    ],
)
def test_a_span_covers_the_words_that_it_names(read, text, start, end, words, place):
    own = {"item_id": "1", "label": [span(start, end, text=words)]}
    for row in (own, task("1", marked(start, end, words))):
        assert labels(read([row], SPAN, texts=[text])) == [("1", [span(*place)])]
    assert votes(read([own], SPAN, texts=[text], verdicts=True)) == [("1", [span(*place)])]


@pytest.mark.parametrize("text", ["Rome is in Italy.", "Spain is next to Spain."])
def test_a_span_whose_words_have_no_single_place_is_refused(read, text):
    with pytest.raises(InputError, match="from 3 to 8 should cover “Spain”, but the item has"):
        read([task("1", marked(3, 8, "Spain"))], SPAN, texts=[text])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["🙂", "a", " ", "\r\n", "好"]), max_size=9).map("".join))
def test_offsets_that_javascript_counted_are_moved(before):
    start = len(before.encode("utf-16-le")) // 2
    given = [span(start, start + 5, text="Spain")]
    found = parse_scheme(SPAN).parse_answer(given, Content(f"{before}Spain and Spain"))
    assert found == [span(len(before), len(before) + 5)]


def test_an_empty_label_studio_result_is_nothing_to_mark(read):
    expected = [("1", [span(12, 17)]), ("2", [])]
    tasks = [task("1", marked(12, 17, "Spain")), task("2", []), task("2", [], was_cancelled=True)]
    inputs = read(tasks, SPAN)
    assert labels(inputs) == expected
    assert {label.rater for label in inputs.labels} == {"ann"}
    assert "left out 1 cancelled annotation" in said(inputs)
    predicted = [task("1", marked(12, 17, "Spain"), "predictions"), task("2", [], "predictions")]
    assert votes(read(predicted, SPAN, verdicts=True)) == expected
    (value,) = (each["value"] for each in marked(12, 17, "Spain"))
    flat = [
        {"annotator": 7, "annotation_id": 1, "text": PLAIN, "faults": [value]},
        {"annotator": 7, "annotation_id": 2, "text": "Fine."},
        {"annotator": None, "annotation_id": None, "text": "Not labelled."},
    ]
    for name in ("flat.csv", "flat.json"):
        assert labels(read(flat, SPAN, name=name, texts=[r["text"] for r in flat])) == expected


def test_unticked_boxes_are_an_answer_but_a_missing_choice_is_not(read):
    for scheme, rest in ((TAGS, [("2", [])]), (RADIO, [])):
        chosen = [{"from_name": scheme["name"], "value": {"choices": scheme["labels"][:1]}}]
        inputs = read([task("1", chosen), task("2", [])], scheme)
        assert labels(inputs)[1:] == rest
        assert ("left out 1 unanswered question" in said(inputs)) == (not rest)


def test_an_answer_that_began_as_a_prediction_is_not_blind(read):
    result = [{"from_name": "ok", "value": {"choices": ["pass"]}, "origin": "prediction-changed"}]
    assert [label.status for label in read([task("1", result)]).labels] == ["unblinded"]


def test_predictions_that_are_only_ids_are_refused(read):
    with pytest.raises(InputError, match="only the ids of Label Studio's predictions"):
        read([{"data": {"id": "1"}, "predictions": [4, 5]}], verdicts=True)


def test_a_label_studio_csvs_id_counts_if_the_text_agrees(read):
    row = {"annotator": 7, "annotation_id": 1, "id": 2, "text": "Same", "ok": "pass"}
    assert labels(read([row], name="a.csv", texts=["Same", "Same"])) == [("2", "pass")]
    assert labels(read([row], name="a.csv", texts=["Same", "Other"])) == [("1", "pass")]
    with pytest.raises(InputError, match="2 items have the text Same"):
        read([row], name="min.json", texts=["Same", "Same"])


@pytest.mark.parametrize("kind", ["llm", "tool", "robot"])
def test_potatos_models_and_tools_are_not_people(read, kind):
    people = [("ann", "human"), ("bo", None), ("gpt", kind)]
    flat = [
        {"instance_id": "1", "user_id": user, "annotator_origin": origin, "ok.pass": "pass"}
        for user, origin in people
    ]
    nested = [
        row | {"annotator_origin": o and {"kind": o}}
        for row, (_, o) in zip(flat, people, strict=True)
    ]
    columns = {"item_id": "instance_id", "by": "user_id", "label": "ok.pass"}
    for inputs in (
        read(flat, name="a.csv"),
        read(nested),
        read(flat, name="a.csv", human={"labels": ["a.csv"], "columns": columns}),
    ):
        assert [label.rater for label in inputs.labels] == ["ann", "bo"]
        assert "left out 1 row by a model or tool, not a person (gpt)" in said(inputs)
    answers = {"1": [[{"schema": "ok", "name": "pass"}, "pass"]]}
    state = {"user_id": "gpt", "origin": {"kind": kind}, "instance_id_to_label_to_value": answers}
    assert not read(state).labels
    assert labels(read(state | {"origin": {}})) == [("1", "pass")]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("  Spain   is in Spain", 12),
        ("Spain\r\n\tis Spain", 9),
        ("<b>Spain</b> &amp; <br/>Spain", 8),
        ("Spain < <think> Spain", 16),
    ],
)
def test_potatos_offsets_count_the_displayed_text(read, text, start):
    raw = {"schema": "faults", "name": "error", "start": start, "end": start + 5}
    made = {"instance_id": "1", "user_id": "ann"}
    state = {
        "user_id": "ann",
        "instance_id_to_label_to_value": {},
        "instance_id_to_span_to_value": {"1": [[raw, "error"]]},
    }
    for rows, name in (
        (state, "user_state.json"),
        ([made | {"spans": {"faults": [raw]}}], "a.json"),
        ([made | {"faults._spans": [raw | {"text": "Spain"}]}], "a.csv"),
    ):
        found = labels(read(rows, SPAN, name=name, texts=[text]))
        assert found == [("1", [span(len(text) - 5, len(text))])]


@pytest.mark.parametrize(
    ("more", "cause"),
    [({"target_field": "reply"}, "field “reply”"), ({"additional_parts": [{}]}, "separate parts")],
)
def test_a_potato_span_that_cannot_be_placed_is_refused(read, more, cause):
    with pytest.raises(InputError, match=cause):
        read([{"instance_id": 1, "user_id": "a", "spans": {"faults": [span(0, 5, **more)]}}], SPAN)


def test_a_potato_record_with_another_answer_and_no_span_has_nothing_to_mark(read):
    rows = [
        {"instance_id": 1, "user_id": "a", "spans": {"faults": [span(0, 5)]}},
        {"instance_id": 2, "user_id": "a", "labels": {"ok": {"pass": "pass"}}},
        {"instance_id": 2, "user_id": "b", "labels": {}},
    ]
    inputs = read(rows, SPAN, RADIO)
    assert labels(inputs) == [("1", [span(0, 5)]), ("2", []), ("2", "pass")]
    assert "left out 1 record without an answer" in said(inputs)


def with_statuses(*statuses):
    return [{"item_id": n, "label": "pass", "Status": s} for n, s in enumerate(statuses, 1)]


@pytest.mark.parametrize("status", ["discarded", "Draft", "IN_PROGRESS", "pending", "Skipped"])
def test_a_label_that_was_not_submitted_is_left_out(read, status):
    inputs = read(with_statuses("submitted", status))
    assert labels(inputs) == [("1", "pass")]
    assert f"left out 1 label with the status “{status}”" in said(inputs)


def test_an_unknown_status_is_refused_unless_the_column_is_about_something_else(read):
    with pytest.raises(InputError, match="labels with the status void count"):
        read(with_statuses("submitted", "void"))
    assert len(read(with_statuses("open", "closed")).labels) == 2


def test_a_file_without_names_is_one_rater_or_judge(read):
    rows = [{"item_id": 1, "label": "pass"}, {"item_id": 2, "label": "fail"}]
    assert [label.rater for label in read(rows, name="zoe.csv").labels] == ["zoe", "zoe"]
    assert "gpt-4.1" in [
        judge.name for judge in read(rows, name="gpt-4.1.csv", verdicts=True).judges
    ]


def test_two_files_of_one_name_are_not_one_rater(read):
    with pytest.raises(InputError, match="no column named rater"):
        read([{"item_id": 1, "label": "pass"}], human={"labels": ["ann.json", "bo/ann.json"]})


def test_a_file_whose_labels_are_all_left_out_is_refused_with_the_cause(read):
    with pytest.raises(InputError, match=r"(?s)would be empty.*1 label with the status “draft”"):
        read(with_statuses("draft"), sample={})


@pytest.mark.parametrize("column", ["judge", "Annotator", "worker_id", "model"])
def test_a_column_that_may_hold_names_must_be_chosen(read, column):
    with pytest.raises(InputError, match=f"no column named rater.*{column}"):
        read([{"item_id": 1, "label": "pass", column: "gpt"}])


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
@pytest.mark.parametrize(
    ("scheme", "written", "answer"),
    [
        (RADIO, ["pass"], "pass"),
        (RADIO, "['Fail']", "fail"),
        (LIKERT, [4], "4"),
        (TAGS, "late#rude", ["late", "rude"]),
        (TAGS, "late, C#", ["late", "C#"]),
        (SPAN, [[0, 6, "error"]], [span(0, 6)]),
        (SPAN, [{"start_offset": 0, "end_offset": 6, "label": "error"}], [span(0, 6)]),
    ],
)
def test_doccanos_values_are_read(read, name, scheme, written, answer):
    rows = [{"id": 2, "text": PLAIN, "label": written}]
    assert labels(read(rows, scheme, name=name)) == [("1", answer)]


def test_an_empty_list_is_no_single_choice_and_a_longer_one_is_refused(read):
    inputs = read([{"item_id": 1, "label": []}, {"item_id": 2, "label": "NaN"}])
    assert not inputs.labels and "left out 2 rows without a label" in said(inputs)
    with pytest.raises(InputError, match="is not one of pass, fail"):
        read([{"item_id": 1, "label": ["pass", "fail"]}])


def test_rows_without_an_id_are_joined_to_items_on_their_content(read):
    rows = [
        {"instruction": "Name a fruit." * 50, "output_1": "Pear", "output_2": other}
        | {"annotator": "gpt", "preference": preference}
        for other, preference in (("Brick", 1), ("Plum", 1.5), ("Brick", 2.0))
    ]
    properties = {"text_key": "instruction", "response_keys": ["output_1", "output_2"]}
    inputs = read(
        rows,
        {"annotation_type": "pairwise", "name": "better"},
        verdicts=True,
        study={"data_files": ["ann.json"], "item_properties": properties},
        recorded_columns={"by": "annotator", "label": "preference"},
        spellings={"1": "A", "2": "B", "1.5": "tie"},
    )
    keys = [item.key for item in inputs.items]
    assert votes(inputs) == list(zip(keys, ["A", "tie", "B"], strict=True))


def test_a_questions_case_and_a_numbers_exponent_do_not_matter(read):
    rows = [{"item_id": 1, "scheme": "Stars", "sample": "0E+00", "label": "4.00E+00"}]
    assert votes(read(rows, RADIO, LIKERT, verdicts=True)) == [("1", "4")]


@pytest.mark.parametrize("other", ["GPT", "gpt.", "ｇｐｔ"])
@pytest.mark.parametrize("giver", ["rater", "judge"])
def test_one_name_in_two_spellings_gets_a_warning(read, giver, other):
    rows = [{"item_id": 1, giver: name, "label": "pass"} for name in ("gpt", other, "o1.1", "o11")]
    (warning,) = read(rows, verdicts=giver == "judge").warnings
    assert f"gpt, {other}" in warning


def test_a_total_row_is_no_item(read):
    rows = [{"id": "mean", "text": "Rude."}, {"id": "Total", "text": ""}]
    inputs = read(rows, name="a.csv", study={"data_files": ["a.csv"]}, human={})
    assert [item.key for item in inputs.items] == ["mean"]
    assert "left out the row “Total”" in said(inputs)


def test_a_csv_items_generated_id_is_the_same_with_either_line_break(read):
    items = [
        read([{"text": text}], name="a.csv", study={"data_files": ["a.csv"]}, human={}).items[0]
        for text in ("a\nb", "a\r\nb")
    ]
    assert items[0].key == items[1].key
    assert [item.content.text for item in items] == ["a\nb", "a\r\nb"]


def test_content_that_fits_several_items_is_refused(read):
    with pytest.raises(InputError, match="2 items have the text Same"):
        read([{"text": "Same", "label": "pass"}], texts=["Same", "Same"])


@pytest.mark.parametrize(
    "failed",
    [
        *({"label": text} for text in ("ERROR", "Error: timed out", "NOT_PARSABLE", "None", "nan")),
        *({"label": text} for text in ("__invalid__", "openai.RateLimitError: 429", "[timeout]")),
        {"label": "fail", "error": "Request timed out."},
        {"label": "fail", "status": "error"},
    ],
    ids=str,
)
def test_a_recorded_error_is_no_verdict(read, failed):
    rows = [{"item_id": 1, "label": "pass", "error": "None"}, {"item_id": 2} | failed]
    inputs = read(rows, verdicts=True)
    assert votes(inputs) == [("1", "pass"), ("2", None)]
    assert "an error or no label in 1 of its 2 rows" in said(inputs)


def test_a_label_that_sounds_like_an_error_stays_a_label(read):
    rows = [
        {"item_id": 1, "label": "Error", "error": "Error in the total"},
        {"item_id": 2, "label": "None"},
    ]
    scheme = RADIO | {"labels": ["error", "none"]}
    assert votes(read(rows, scheme, verdicts=True)) == [("1", "error"), ("2", "none")]
    with pytest.raises(InputError, match="“error-free” is not one of"):
        read([{"item_id": 1, "label": "error-free"}], verdicts=True)
