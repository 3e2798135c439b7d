"""A Python function as a judge."""

import sys
from functools import partial

import pytest
import yaml

from blindcal import BlindcalError
from blindcal.generation.models import Status
from blindcal.judges.functions.callables import hold
from blindcal.library.configs import load_inputs
from blindcal.library.observer import Observer
from blindcal.runs.results.current_report import current_report
from tests.own_judges.conftest import GRADER
from tests.support.commands import run
from tests.support.runs import label_rows, truth
from tests.support.studies import make_items, read_jsonl

TRUTH = {f"i{n}": truth(n) for n in range(12)}


def labels_of(run):
    return {key: verdict.label for key, verdict in run.verdicts().items()}


def as_dict(config, **keys):
    data = yaml.safe_load(config.read_text())
    data["data_files"] = [config.with_name("items.jsonl")]
    data["judge_calibration"]["human"]["labels"] = [config.with_name("labels.jsonl")]
    data["judge_calibration"] |= keys
    return data


@pytest.mark.parametrize(
    ("returned", "judge"),
    [
        ("'positive' if good else 'negative'", {}),
        ("{'label': 'Positive' if good else 'NEGATIVE', 'reason': 'not positive', 'x': 1}", {}),
        ("good", {"label_map": {"true": "positive", "false": "negative"}}),
        ("numpy.bool_(good)", {"label_map": {"true": "positive", "false": "negative"}}),
        ("numpy.int64(good)", {"label_map": {"1": "positive", "0": "negative"}}),
        ("Tone.UP if good else Tone.DOWN", {}),
        ("Result('positive' if good else 'negative')", {}),
    ],
)
def test_what_a_function_returns_is_its_vote(returned, judge, write_function, start, worker):
    source = f"""
    from __future__ import annotations
    import dataclasses, enum, numpy
    Tone = enum.Enum("Tone", {{"UP": "positive", "DOWN": "negative"}})
    @dataclasses.dataclass
    class Result:
        label: str
    def grade(item):
        good = "great" in item["text"]
        return {returned}
    """
    assert labels_of(start(write_function(source, judge)).wait()) == TRUTH


def test_a_number_is_a_score_and_nan_is_a_missing_verdict(write_function, calibrate):
    source = """
    def grade(item):
        number = int(item["text"].split()[1])
        return float("nan") if number == 0 else {"score": 0.2 if number % 2 else 0.9, "label": "x"}
    """
    scores = {"grade": {"positive": "positive", "threshold": 0.5}}
    found = calibrate(write_function(source, scores=scores)).to_dict()
    judge = found["schemes"]["sentiment"]["judges"]["grade"]
    assert (judge["score"]["auroc"]["value"], judge["score"]["auroc"]["n"]) == (1, 11)
    assert (judge["accuracy"]["value"], judge["accuracy"]["n"]) == (1, 11)
    assert found["run"]["judges"]["grade"]["input_tokens"] is None


def test_it_gets_the_shown_columns_and_its_references_k_times(write_function, calibrate):
    got = []
    items = [{"id": "i0", "answer": "A", "question": "Q", "key": "K", "gold": "positive"}]
    properties = {"text_key": "answer", "context_keys": ["question"]}
    config = write_function(items=items, labels=label_rows(1), item_properties=properties)

    def grade(item):
        got.append(dict(item))
        item.clear()
        return "positive"

    judge = {"endpoint_type": "python", "function": grade, "reference_keys": ["key"]}
    for _ in range(2):
        calibrate(as_dict(config, models=[judge], k_samples=3))
    assert got == [{"answer": "A", "question": "Q", "key": "K"}] * 3


@pytest.mark.parametrize(
    "source",
    [
        """
        import threading
        together = threading.Barrier(4, timeout=30)
        def grade(item):
            together.wait()
            return "negative" if "awful" in item["text"] else "positive"
        """,
        """
        import asyncio
        together = asyncio.Barrier(4)
        asyncio.get_event_loop()
        async def grade(item):
            await together.wait()
            return "negative" if "awful" in item["text"] else "positive"
        """,
    ],
    ids=["plain", "async"],
)
def test_calls_run_side_by_side(source, write_function, start, worker):
    config = write_function(source, {"max_concurrency": 4, "timeout": 30})
    assert labels_of(start(config).wait()) == TRUTH


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("raise ValueError('positive ' + os.environ['MY_KEY'])", "ValueError: positive …"),
        ("raise TimeoutError('the API')", "raised TimeoutError: the API"),
        ("sys.exit(3)", "raised"),
        ("return object()", "returned an object of type object"),
        ("SLEEP(5)", "did not return within 0.3 seconds"),
        ("return 'x' * 5_000_000", "over the limit of 4 MB"),
    ],
)
def test_a_fault_is_a_failed_call_and_never_a_label(
    kind, fault, said, write_function, start, worker, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    sleep = "time.sleep" if kind == "def" else "await asyncio.sleep"
    source = f"""
    import asyncio, os, sys, time
    {kind} grade(item):
        if item["text"].startswith("Order 3 "):
            {fault.replace("SLEEP", sleep)}
        return "positive"
    """
    timeout = 0.3 if "SLEEP" in fault else 60
    run = start(write_function(source, {"timeout": timeout}, items=4, labels=label_rows(4))).wait()
    [progress] = run.progress
    assert (progress.job.answered, progress.failed) == (3, 1)
    assert said in progress.causes[0]
    assert list(progress.warnings) == []


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_package", "ModuleNotFoundError: No module named 'no_such_package'"),
        ("def grde(item): ...", "has no attribute 'grade'"),
        ("def grade(item:", "SyntaxError"),
        ("import sys; sys.exit(2)", "SystemExit"),
    ],
)
def test_a_worker_that_cannot_import_it_says_so(source, said, write_function, start, worker):
    [job] = start(write_function(source)).wait().jobs
    assert job.status == Status.PAUSED
    assert job.problem.startswith("This worker cannot import graders.py:grade.")
    assert said in job.problem


def test_a_file_that_changes_before_the_calls_is_not_run(write_function, start, request):
    config = write_function()
    run, file = start(config), config.with_name("graders.py")
    file.write_text("def grade(item): return 'positive'")
    request.getfixturevalue("worker")
    assert "has changed since this run was set up" in run.wait().jobs[0].problem
    file.unlink()
    assert "cannot import" in run.resume().jobs[0].problem
    file.write_bytes(GRADER.replace("\n", "\r\n").encode())
    assert labels_of(run.resume()) == TRUTH


def test_a_changed_file_makes_the_calibration_stale(write_function, invoke, services):
    config = write_function(items=60, labels=label_rows(60))

    def standing():
        with services.database.read() as session:
            document = current_report(session, 1).document
        return document.schemes["sentiment"].judges["grade"].verdict.standing

    invoke("run", config)
    assert (invoke("gate", config).exit_code, standing()) == (0, "pass")
    config.with_name("graders.py").write_text("def grade(item): return 'positive'")
    assert (invoke("gate", config).exit_code, standing()) == (4, "stale")
    invoke("run", config)
    assert invoke("gate", config).exit_code == 1
    config.with_name("graders.py").write_text(GRADER)
    assert (invoke("gate", config).exit_code, standing()) == (0, "pass")


def test_two_studies_each_import_their_own_files(write_function, start, worker):
    source = "from helpers import LABEL\ndef grade(item): return LABEL"
    for label in ("positive", "negative"):
        config = write_function(source, folder=label, annotation_task_name=label)
        config.with_name("helpers.py").write_text(f"LABEL = {label!r}")
        assert set(labels_of(start(config).wait()).values()) == {label}


def test_a_function_in_a_package_is_run_as_its_file_is_now(write_function, start, worker):
    config = write_function(judge={"function": "my_evals.tone:Tone.grade"})
    (package := config.with_name("my_evals")).mkdir()
    (package / "__init__.py").write_text("")
    (package / "words.py").write_text("positive, negative = 'positive', 'negative'")
    for label in ("positive", "negative"):
        source = f"from .words import *\nclass Tone:\n  grade = staticmethod(lambda i: {label})"
        (package / "tone.py").write_text(source)
        assert set(labels_of(start(config).wait()).values()) == {label}
    (package / "words.py").write_text("negative = 'positive'")
    assert set(labels_of(start(config).wait()).values()) == {"positive"}


@pytest.mark.parametrize(
    ("function", "said"),
    [
        ("graders.py", "Give the file and the function's name"),
        ("graders.py:grade()", "Give the file and the function's name"),
        ("missing.py:grade", "missing.py: No such file"),
        ("no.such.module:grade", "no Python module named no.such.module"),
    ],
)
def test_a_function_that_is_not_there_is_refused(function, said, write_function):
    with pytest.raises(BlindcalError, match=said):
        load_inputs(write_function(judge={"function": function}), Observer())


def test_check_shows_the_argument_and_runs_no_code(write_function, invoke):
    shown = invoke("check", write_function("raise SystemExit(9)"), "--show-request").stdout
    assert "grade: 12 calls\n" in shown
    assert 'graders.py:grade is called with\n\n{\n  "text": "Order 0 was great."\n}' in shown


def test_the_report_and_the_labels_name_no_folder(write_function, calibrate, tmp_path):
    config = write_function(judge={"function": f"{tmp_path}/study/graders.py:grade"})
    calibrate(config).save(tmp_path / "out")
    assert "graders.py:grade" in (tmp_path / "out/report.html").read_text()
    assert not any(str(tmp_path) in each.read_text() for each in (tmp_path / "out").iterdir())
    assert len(read_jsonl(tmp_path / "out/llm_labels.jsonl")) == 12


def above(limit):
    return lambda item: len(item["text"]) > limit


def longer(item, limit):
    return len(item["text"]) > limit


class Metric:
    def __init__(self, limit):
        self.options, self.calls = {"limit": limit}, 0

    def __call__(self, item):
        self.calls += 1
        return len(item["text"]) > self.options["limit"]


def in_a_notebook(limit):
    cell = {}
    source = f"LIMITS = [{limit}]\ndef inner(t): return len(t) > LIMITS[0]\n"
    exec(source + "def grade(item): return inner(item['text'])", cell)
    return cell["grade"]


@pytest.mark.parametrize(
    "make",
    [
        above,
        lambda n: partial(longer, limit=n),
        Metric,
        lambda n: Metric(n).__call__,
        in_a_notebook,
    ],
)
def test_callables_share_replies_only_if_they_are_the_same_judge(make):
    first = make(1)
    before = hold(first).hash
    first(make_items(1)[0])
    assert before == hold(first).hash == hold(make(1)).hash != hold(make(2)).hash


def test_a_server_leaves_a_callable_to_the_process_that_has_it(
    write_function, start_workers, tmp_path
):
    start_workers(1)
    config = write_function(items=300, labels=label_rows(300))
    script = config.with_name("calibrate.py")
    script.write_text(
        f"{GRADER}\nimport blindcal, yaml\n"
        "config = yaml.safe_load(open('config.yaml'))\n"
        "config['judge_calibration']['models'] = [grade]\n"
        "print(blindcal.run(config).judge('grade').accuracy.n)\n"
    )
    result = run(sys.executable, script, cwd=config.parent)
    assert result.stdout == "300\n", result.output
