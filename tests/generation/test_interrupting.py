"""A judge that hangs or is rate-limited is shown as such, and holds nothing up.

The scripted judge hangs for far longer than any wait here, so no test needs a clock.
"""

import logging
import threading

import psutil
import pytest

from blindcal.generation import caller, stalls
from blindcal.runs.worker import Worker
from tests.support.commands import BLINDCAL
from tests.support.event_loop import running_loop
from tests.support.llm import Reply
from tests.support.processes import Server, wait_until
from tests.support.runs import RunHandle, label_rows, right_answer

HANG = Reply("positive", delay=600)
RATE_LIMIT = Reply(status=429, headers={"Retry-After": "500"})


@pytest.fixture
def admin(worker, sign_in, monkeypatch):
    monkeypatch.setattr(caller, "GRACE_SECONDS", 0.2)
    monkeypatch.setattr(stalls, "SILENT_SECONDS", 0.5)
    return sign_in("admin")


@pytest.fixture
def stuck(make_run, llm):
    """`stuck(reply)`: a run of 12 calls, 2 at once, whose judge sends that after 6 replies."""

    def make(reply=HANG):
        llm.answer = lambda request: right_answer(request) if request.number < 6 else reply
        run = make_run(models=[llm.judge(max_concurrency=2)], k_samples=1)
        wait_until(lambda: len(llm.requests) >= 7 + (reply is HANG) and run.jobs[0].answered == 6)
        return run

    return make


def connections_to(llm):
    own = psutil.Process().net_connections()
    return [each for each in own if each.raddr[1:] == (llm.server_port,)]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (HANG, "No reply for"),
        (RATE_LIMIT, "Rate-limited, next try in 8 min"),
        (Reply("Warming up", status=503, headers={"Retry-After": "500"}), "Warming up"),
    ],
)
def test_the_page_and_the_api_say_why_nothing_comes(admin, stuck, llm, reply, said):
    run = stuck(reply)
    page = wait_until(lambda: said in (text := admin.get("/runs/1").text) and text, pause=0.2)
    assert "The judge is at work" not in page
    assert said in admin.get("/api/v1/runs/1").json["judges"][0]["stall"]

    admin.post("/runs/1/pause")
    assert said not in admin.get("/runs/1").text
    llm.answer = right_answer
    assert run.resume().row.phase == "HUMAN_CALIBRATION"
    assert admin.get("/api/v1/runs/1").json["judges"][0]["stall"] is None


def test_a_batch_taken_as_the_worker_leaves_is_no_error_and_is_not_lost(
    services, make_run, llm, monkeypatch, caplog
):
    from dbos import _queue

    execute, taken = _queue.execute_dequeued_workflow, threading.Event()

    def execute_too_late(dbos, *args):
        taken.set()
        wait_until(lambda: dbos._executor_field is None)
        return execute(dbos, *args)

    monkeypatch.setattr(logging.getLogger("dbos"), "handlers", [caplog.handler])
    llm.answer = right_answer
    with running_loop(None):
        with monkeypatch.context() as late, Worker(services):
            late.setattr(_queue, "execute_dequeued_workflow", execute_too_late)
            run = make_run(models=[llm.judge()], k_samples=1)
            assert taken.wait(60)
        with Worker(services):
            wait_until(lambda: run.row.phase == "HUMAN_CALIBRATION")
    assert len(llm.requests) == 12
    assert not [each.message for each in caplog.records if each.levelno >= logging.ERROR]


def test_pausing_hangs_up_and_resuming_repeats_only_the_calls_cut_off(admin, stuck, llm):
    run = stuck()
    admin.post("/runs/1/pause")
    wait_until(lambda: not run.jobs[0].busy_with and not connections_to(llm))
    assert run.progress[0].failed == 0

    llm.answer = right_answer
    assert run.resume().row.phase == "HUMAN_CALIBRATION"
    assert len(llm.requests) == 12 + 2


def test_new_limits_do_not_wait_for_the_old_calls(admin, stuck, llm):
    run = stuck()
    llm.answer = right_answer
    admin.post("/runs/1/limits", data={"models-0-timeout": "20"})
    assert run.wait().row.phase == "HUMAN_CALIBRATION"


def test_a_study_can_be_deleted_right_after_its_run_is_cancelled(admin, stuck):
    stuck()
    admin.post("/runs/1/cancel")
    assert admin.post("/studies/1/delete", data={"name": "Orders"}).status_code == 302


def test_a_drift_check_that_hangs_is_shown_and_can_be_stopped(admin, make_run, llm):
    make_run(models=[llm.judge()], labels=label_rows(), k_samples=1).wait()
    admin.post("/runs/1/close")
    llm.answer = lambda request: HANG
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: "No reply for" in admin.get("/studies/1/improve").text, pause=0.2)
    admin.post("/runs/1/stop_drift")
    assert admin.post("/studies/1/delete", data={"name": "Orders"}).status_code == 302


def test_a_pause_waits_for_the_replies_of_a_slow_but_healthy_judge(admin, make_run, llm):
    llm.answer = lambda request: Reply(right_answer(request), delay=2)
    run = make_run(models=[llm.judge(max_concurrency=2)], k_samples=1)
    wait_until(lambda: len(llm.requests) >= 4)
    admin.post("/runs/1/pause")
    wait_until(lambda: not run.jobs[0].busy_with)
    assert run.jobs[0].answered == len(llm.requests)


def test_sigterm_saves_what_arrives_and_leaves_what_hangs(services, write_config, llm, tmp_path):
    signalled = threading.Event()

    def answer(request):
        if request.number == 6:
            return HANG
        if request.number > 6:
            signalled.wait(60)
        return Reply(right_answer(request), delay=0.3 * signalled.is_set())

    def command():
        return Server([BLINDCAL, "run", config], None, tmp_path / "run.log", cwd=tmp_path)

    llm.answer = answer
    config = write_config(items=40, models=[llm.judge(max_concurrency=4)], k_samples=1)
    first = command()
    try:
        wait_until(lambda: "scripted: No reply for" in first.output, pause=0.2)
        first.process.terminate()
        signalled.set()
        assert first.process.wait(60) == 1
    finally:
        first.kill()
    assert "Run the same command" in first.output
    assert RunHandle(services, 1).jobs[0].answered == len(llm.requests) - 1

    llm.answer = right_answer
    second = command()
    assert second.process.wait(60) == 0
    assert (len(llm.requests), "No reply" in second.output) == (41, False)
