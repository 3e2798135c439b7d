"""What a script writes for a failed call is never a label: it is a missing verdict, or refused."""

import json
import random
import shlex

import pytest

import blindcal
from blindcal.files.frames import table_in_memory
from blindcal.formats.label_matching import PossibleFailures
from blindcal.formats.sheet import Layout, Sheet

STARS, WORDS = [1, 2, 3, 4, 5, 5], ["pass", "pass", "fail", "fail", "pass", "fail"]
MESSAGES = [
    "NOT_PARSABLE",
    "not parseable",
    "__invalid__",
    "Error: timed out",
    "ERROR: 429",
    "openai.RateLimitError: slow down",
    "JSONDecodeError('Expecting value')",
    "Traceback (most recent call last):",
    "parse_error",
]
DOUBTFUL = [
    "ERROR",
    "None",
    "timeout",
    "Timed out",
    "<no output>",
    "[EMPTY]",
    "undefined",
    "API call failed",
    "content_filter",
    "I'm sorry, but I can't help with that.",
    "请求超时",
    "-1",
]


def rows(human, judge):
    return [{"h": h, "j": j} for h, j in zip(human, judge, strict=True)]


def sheet_of(human, judge, **options):
    return Sheet(table_in_memory(rows(human, judge)), Layout(["h"], ["j"], **options))


def refused(human, judge, **options):
    with pytest.raises(PossibleFailures) as refusal:
        _ = sheet_of(human, judge, **options).scheme
    return list(refusal.value.values)


@pytest.mark.parametrize("human", [STARS, WORDS, [0, 1] * 3])
@pytest.mark.parametrize("error", MESSAGES)
def test_an_error_message_is_a_missing_verdict(human, error):
    sheet = sheet_of(human + [None] * 7, human[:-1] + [error] * 8)
    assert sheet.scheme == sheet_of(human, human).scheme
    assert f"8 cells hold an error message, such as “{error}”" in " ".join(sheet.assumptions)


@pytest.mark.parametrize("human", [STARS, WORDS, [0, 1] * 3])
@pytest.mark.parametrize("mark", DOUBTFUL)
@pytest.mark.parametrize("unlabelled", [0, 30])
def test_what_could_be_a_label_is_refused_until_it_is_mapped(human, mark, unlabelled):
    table = human + [None] * unlabelled, human[:-1] + [mark] * (unlabelled + 1)
    assert refused(*table) == [mark]
    assert sheet_of(*table, mapping=((mark, ""),)).scheme == sheet_of(human, human).scheme


@pytest.mark.parametrize("code", [-1, 0, -99, 9, 99, 999, -1.0])
@pytest.mark.parametrize("kind", [None, "likert", "radio"])
def test_a_code_beside_a_scale_is_refused_however_common(code, kind):
    rng = random.Random(code)
    for share in (0.02, 0.3, 0.8):
        human = STARS * 10
        judge = [code] + [code if rng.random() < share else each for each in human[1:]]
        assert refused(human, judge, kind=kind) == [f"{code:g}"]


def test_a_code_that_only_people_write_is_refused():
    assert refused([1, 2, 3, 4, 5, -1], STARS) == ["-1"]


@pytest.mark.parametrize("code", [-1, 999, -999])
def test_a_code_among_scores_is_refused(code):
    assert refused(WORDS, [0.9, 0.8, 0.1, 0.3, 0.7, code]) == [str(code)]


@pytest.mark.parametrize(
    ("human", "judge", "labels"),
    [
        ([-1, 0, 1, 1], [-1, 0, 1, -1], ["-1", "0", "1"]),
        ([-1, 0, 1, 2], [0, 0, 1, 2], ["-1", "0", "1", "2"]),
        ([3, 4, 5, 5], [1, 4, 5, 5], [*"12345"]),
        ([5, 6, 7, 8], [5, 6, 7, 9], [*"56789"]),
        (["None", "Mild", "None"], ["None", "Mild", "Mild"], ["Mild", "None"]),
        (["ok", "Error: tone"], ["ok", "Error: tone"], ["Error: tone", "ok"]),
        (WORDS, [0.9, 0.8, -1, -0.3, 0.7, 0.1], ["fail", "pass"]),
    ],
)
def test_a_real_label_or_score_is_kept(human, judge, labels):
    assert sheet_of(human, judge).scheme["labels"] == labels


def test_a_value_mapped_to_itself_is_kept():
    scheme = sheet_of(STARS, [0, *STARS[1:]], mapping=(("0", "0"),)).scheme
    assert scheme["labels"] == [*"012345"]
    kept = sheet_of(WORDS, ["Error: x", *WORDS[1:]], mapping=(("Error: x", "Error: x"),))
    assert "Error: x" in kept.scheme["labels"]


def test_error_messages_lower_coverage_and_not_agreement():
    errors = ["Error: request 17 timed out", "NOT_PARSABLE"]
    judge = blindcal.audit(rows(WORDS, WORDS[:4] + errors), human="h", judge="j").judge("j")
    assert (judge.cohen_kappa.value, judge.coverage.value) == (1, pytest.approx(4 / 6))


def test_the_refusal_gives_the_option_that_fixes_it(invoke, tmp_path):
    (tmp_path / "a.csv").write_text("h,j\n1,1\n2,2\n3,3\n4,4\n5,5\n5,-1\n")
    command = ["audit", "a.csv", "--human", "h", "--judge", "j", "--out", "out"]
    stopped = invoke(*command)
    assert (stopped.exit_code, "“-1” may be a label" in stopped.output) == (2, True)
    option = stopped.output.partition("For “no label”, add ")[2].splitlines()[0]
    assert invoke(*command, *shlex.split(option)).exit_code == 0
    judge = json.loads((tmp_path / "out/report.json").read_text())["schemes"]["label"]["judges"][
        "j"
    ]
    assert judge["quadratic_kappa"]["value"] == 1
    assert judge["coverage"]["value"] == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("good", "bad", "failure", "mapping"),
    [
        ("pass", "fail", "Error: timed out", {}),
        ("pass", "fail", "-", {"-": ""}),
        (0.9, 0.1, -1, {-1: ""}),
    ],
)
def test_failed_calls_on_rows_without_a_human_label_lower_coverage(good, bad, failure, mapping):
    table = [{"h": "pass", "j": good}, {"h": "fail", "j": bad}] * 30
    table += [{"h": None, "j": failure}] * 140 + [{"h": None, "j": None}] * 10
    scoring = {} if isinstance(good, str) else {"positive": "pass", "threshold": 0.5}
    report = blindcal.audit(table, human="h", judge="j", map=mapping, **scoring)
    coverage = report.judge("j").judged_coverage
    assert (coverage.value, coverage.n, report.status) == (0.3, 200, "fail")
