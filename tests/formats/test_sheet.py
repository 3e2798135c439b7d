import io
import json

import pytest
from pytest import approx

from blindcal.errors import InputError
from blindcal.formats.sheet import Layout, Sheet

HUMANS, JUDGES = "1111110000", "1111101100"
LENGTHS, SCORES = [420, 380, 510, 120, 460, 490, 90, 350, 130, 400], "1110110101"
WORDS = {"1": "pass", "0": "fail"}
SHEET = "case_id,human,llm,answer_len,llm_score\n" + "".join(
    f"c{n},{WORDS[human]},{WORDS[judge].upper()},{length},{score}\n"
    for n, (human, judge, length, score) in enumerate(
        zip(HUMANS, JUDGES, LENGTHS, SCORES, strict=True)
    )
)


def scheme_of(tmp_path, human, judge):
    rows = "".join(f"{a};{b}\n" for a, b in zip(human.split(), judge.split(), strict=True))
    (tmp_path / "a.csv").write_text(f"h;j\n{rows}")
    return Sheet(tmp_path / "a.csv", Layout(["h"], ["j"])).scheme


def test_one_command_gives_the_report_and_leaves_nothing_else(blindcal, tmp_path):
    (tmp_path / "scores.csv").write_text(f"{SHEET}c10,,pass,,\n")
    columns = [
        "--human",
        "human",
        "--judge",
        "llm",
        "--length",
        "answer_len",
        "--score",
        "llm_score",
    ]
    result = blindcal("audit", "scores.csv", *columns, "--out", "out")
    assert "single choices: fail, pass" in result.stdout
    assert "kappa 0.35" in result.stdout
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    judge = report["schemes"]["label"]["judges"]["llm"]
    assert (judge["accuracy"]["value"], judge["accuracy"]["n"]) == (approx(0.7), 10)
    assert judge["biases"]["audits"]["length"]["score"]["value"] == approx(0.9522, abs=1e-4)
    assert not [*(tmp_path / "blindcal-data").iterdir()]


def test_closing_rows_of_totals_are_left_out_and_named(tmp_path):
    (tmp_path / "a.csv").write_text("id,h,j\nmean,1,2\nb,2,3\nc,3,3\nTotal:,6,8\nAVERAGE,2,2.67\n")
    sheet = Sheet(tmp_path / "a.csv", Layout(["h"], ["j"], kind="likert"))
    assert sheet.scheme["labels"] == ["1", "2", "3"]
    assert sheet.assumptions[0].startswith("Read 3 rows")
    assert "Left out as a row of totals: a.csv, line 5." in sheet.assumptions


def test_a_last_label_called_average_is_no_total(tmp_path):
    assert scheme_of(tmp_path, "good average", "good good")["labels"] == ["average", "good"]


def test_quotes_after_a_space_and_an_emojis_colour_make_no_new_label(tmp_path):
    (tmp_path / "a.csv").write_text('h,j\nno,no\nno, "no"\n✔,✔\n✔\ufe0f,✔\n', "utf-8")
    assert Sheet(tmp_path / "a.csv", Layout(["h"], ["j"])).scheme["labels"] == ["no", "✔"]


def test_the_browser_does_the_same(sign_in):
    admin = sign_in("admin")
    form = admin.post("/audit", data={"table": (io.BytesIO(SHEET.encode()), "scores.csv")}).location
    assert "Choose at least one" in admin.post(form).text
    page = admin.post(form, data={"humans": "human", "judges": "llm"}, follow_redirects=True)
    assert "Kappa is 0.35" in page.text
    assert "Read the labels as single choices" in page.text


def test_whole_numbers_are_a_scale_with_no_point_left_out(tmp_path):
    scheme = scheme_of(tmp_path, "1 2,0 5", "1.0 4 5")
    assert (scheme["annotation_type"], scheme["labels"]) == ("likert", [*"12345"])


@pytest.mark.parametrize(
    ("human", "judge", "message"),
    [
        ("1 2 good", "1 2 3", "line 4: h is “good”"),
        ("1 2 3 4 5 55", "1 2 3 4 5 5", "line 7: h is “55”"),
        ("yes no", "pass fail", "have no label in common"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, human, judge, message):
    with pytest.raises(InputError, match=message):
        scheme_of(tmp_path, human, judge)
