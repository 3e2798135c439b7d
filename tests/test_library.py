"""What `import blindcal` offers."""

import csv
import json
import sys
import tempfile
import threading

import numpy as np
import psutil
import pytest
import yaml
from sklearn.metrics import cohen_kappa_score

import blindcal
from tests.support.commands import run
from tests.support.event_loop import running_loop
from tests.support.runs import label_rows, right_answer, verdict_rows
from tests.support.studies import SCHEME

pytestmark = pytest.mark.slow

ROWS = [
    {
        "id": f"q{n}",
        "human": "pass" if n % 3 else "fail",
        "good": "pass" if n % 3 or n == 30 else "fail",
        "poor": "pass" if n % 2 else "fail",
    }
    for n in range(90)
]
FILES = ["llm_labels.jsonl", "report.html", "report.json"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(environment, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture(scope="module")
def report():
    return blindcal.audit(ROWS, human="human", judge=["good", "poor"])


def test_an_audit_gives_the_figures_of_an_independent_library(report):
    for name in ("good", "poor"):
        kappa = report.judge(name).cohen_kappa
        expected = cohen_kappa_score([row["human"] for row in ROWS], [row[name] for row in ROWS])
        assert (kappa.value, kappa.n) == (pytest.approx(expected), 90)
        assert kappa.low < kappa.value < kappa.high


def test_the_status_is_the_worst_of_the_summarys(report):
    rows = report.summary()
    assert [(row["judge"], row["status"]) for row in rows] == [("good", "pass"), ("poor", "fail")]
    assert rows[0]["metric"] == "cohen_kappa"
    assert rows[0]["value"] == report.judge("good").cohen_kappa.value
    assert json.loads(json.dumps(rows)) == rows
    assert report.status == "fail"


def test_a_report_is_saved_as_the_command_writes_it(report, invoke, tmp_path):
    with (tmp_path / "scores.csv").open("w") as file:
        writer = csv.DictWriter(file, ROWS[0])
        writer.writeheader()
        writer.writerows(ROWS)
    judges = ("--judge", "good", "--judge", "poor")
    invoke("audit", "scores.csv", "--human", "human", *judges, "--out", "command")
    assert report.save(tmp_path / "library") == tmp_path / "library" / "report.html"
    assert sorted(path.name for path in (tmp_path / "library").iterdir()) == FILES
    ours, theirs = (
        json.loads((tmp_path / each / "report.json").read_text()) for each in ("library", "command")
    )
    assert ours == report.to_dict()
    assert ours["schemes"] == theirs["schemes"]
    from_file = blindcal.audit("scores.csv", human="human", judge=["good", "poor"])
    assert from_file.summary() == report.summary()


def test_an_audit_leaves_no_file_thread_or_process(tmp_path, monkeypatch):
    def state():
        process = psutil.Process()
        open_files = [each.path for each in process.open_files() if str(tmp_path) in each.path]
        return sorted(tmp_path.rglob("*")), threading.enumerate(), process.children(), open_files

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = state()
    blindcal.audit(ROWS, human="human", judge="good")
    with pytest.raises(blindcal.BlindcalError, match="numbers"):
        blindcal.audit(ROWS, human="human", judge="good", length="poor")
    assert all(set(now) <= set(then) for now, then in zip(state(), before, strict=True))


def test_numpy_values_and_nan_read_as_they_would_in_a_file():
    rows = [{"human": np.int64(n % 5), "llm": np.float32(n % 5)} for n in range(20)]
    rows += [{"human": 1, "llm": float("nan")}, {"human": 1, "llm": None}, {"human": 1}]
    judge = blindcal.audit(rows, human="human", judge="llm").judge("llm")
    assert (judge.mae.value, judge.mae.n, judge.accuracy_all.n) == (0, 20, 23)
    assert judge.exact_match.value is None and "does not apply" in judge.exact_match.note


@pytest.mark.parametrize(
    ("table", "options", "says"),
    [
        ([], {}, "no rows"),
        ({"human": ["a"], "good": ["a"]}, {}, "list of dicts"),
        (None, {}, "list of dicts"),
        ([("a", "a")], {}, "record 1"),
        ("missing.csv", {}, "missing.csv"),
        (ROWS, {"judge": "god"}, "god"),
        (ROWS, {"judge": []}, "at least one"),
        (ROWS, {"type": "span"}, "radio or likert"),
    ],
)
def test_bad_input_is_a_blindcal_error_that_names_the_cause(table, options, says):
    with pytest.raises(blindcal.BlindcalError, match=says):
        blindcal.audit(table, **{"human": "human", "judge": "good"} | options)


def test_an_unknown_judge_is_answered_with_the_known_ones(report):
    with pytest.raises(blindcal.BlindcalError, match=r"named god\. It has good, poor"):
        report.judge("god")
    assert report.judge("GOOD") is report.judge("good")


def test_saving_to_the_name_of_a_file_is_refused(report, tmp_path):
    with pytest.raises(blindcal.BlindcalError, match="Give a folder"):
        report.save(tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()


def test_a_config_runs_alike_from_a_file_and_from_a_dict(write_config, monkeypatch):
    path = write_config(items=40, verdicts=verdict_rows(40), labels=label_rows(40))
    from_file = blindcal.run(str(path))
    assert (from_file.status, from_file.judge("recorded").accuracy.value) == ("pass", 1)
    assert (
        sorted(each.name for each in (path.parent / "judge_calibration_output").iterdir()) == FILES
    )
    config = yaml.safe_load(path.read_text()) | {"data_files": [path.parent / "items.jsonl"]}
    monkeypatch.chdir(path.parent)
    assert blindcal.run(config).to_dict() == from_file.to_dict()


def test_with_several_questions_one_must_be_named(write_config):
    second = [row | {"scheme": "tone"} for row in verdict_rows(label=lambda n: "positive")]
    report = blindcal.run(
        write_config(
            annotation_schemes=[SCHEME, SCHEME | {"name": "tone", "description": "The tone?"}],
            verdicts=verdict_rows() + second,
            labels=label_rows() + [row | {"scheme": "tone"} for row in label_rows()],
        )
    )
    assert report.judge("recorded", scheme="tone").accuracy.value == 0.5
    with pytest.raises(blindcal.BlindcalError, match="sentiment, tone"):
        report.judge("recorded")


def test_a_run_without_labels_says_so_and_a_later_one_pays_for_no_call_again(write_config, llm):
    llm.answer = right_answer
    config = {"models": [llm.judge()], "k_samples": 1}
    with running_loop(None):
        with pytest.raises(blindcal.BlindcalError, match="no human labels"):
            blindcal.run(write_config(**config))
        report = blindcal.run(write_config(**config, labels=label_rows()))
    assert (report.judge("scripted").accuracy.value, len(llm.requests)) == (1, 12)


def test_importing_the_package_loads_nothing_heavy():
    program = (
        "import sys, blindcal; print({'numpy', 'narwhals', 'sqlalchemy', 'flask'} & {*sys.modules})"
    )
    assert run(sys.executable, "-c", program).stdout.strip() == "set()"


def test_gate_tests_a_callable_as_it_is_now():
    def config(score, **required):
        return {
            "annotation_task_name": "Scores",
            "data_files": [{"id": f"i{n}", "text": f"Order {n}"} for n in range(60)],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "annotation_schemes": [SCHEME],
            "judge_calibration": {
                "models": [{"name": "mine", "function": score}],
                "k_samples": 1,
                "scores": {"mine": {"positive": "negative"}},
                "human": {"labels": label_rows(60)},
                "requirements": required,
            },
        }

    def odd(item):
        return 0.2 + 0.6 * (int(item["text"].split()[1]) % 2)

    before = blindcal.gate(config(odd))
    assert (before.status, bool(before)) == ("inconclusive", False)
    saved = blindcal.run(config(odd)).save("kept").with_name("report.json")
    for report in (None, saved):
        assert blindcal.gate(config(odd), report=report)
        assert blindcal.gate(config(odd, min_kappa=0.999), report=report).status == "inconclusive"
        changed = blindcal.gate(config(lambda item: 0.5), report=report)
        assert [(row["judge"], row["status"]) for row in changed.decisions] == [("mine", "stale")]
    with pytest.raises(blindcal.BlindcalError, match="no such judge"):
        blindcal.gate(config(odd), judge="other")
