"""`serve` judges and builds reports in a child process."""

import os
import re
import signal

import httpx
import psutil
import pytest

from blindcal.accounts.tokens import issue_token
from blindcal.runs import lifecycle
from tests.support.batches import batch_items, send_batch
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, verdict_rows


@pytest.fixture
def api(database, add_user):
    admin = add_user("admin")
    with database.write() as session:
        headers = {"X-API-Key": issue_token(session, admin)}
    with httpx.Client(headers=headers, timeout=120, trust_env=False) as client:
        yield client


def child_of(server):
    children = psutil.Process(server.process.pid).children()
    [child] = [each for each in children if "spawn_main" in " ".join(each.cmdline())]
    return child


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_child_builds_reports_and_dies_with_a_killed_server(serve, make_run, api, services):
    run = make_run(verdicts=verdict_rows(), labels=label_rows())
    make_run(verdicts=verdict_rows(), annotation_task_name="Unlabelled", folder="other")
    server = serve()
    api.base_url, child = f"{server.url}/api/v1", child_of(server)

    refused = api.post("/runs/2/report", json={}, headers={"Accept-Language": "zh"})
    assert (refused.status_code, "标注" in refused.json()["error"]) == (400, True)
    assert api.post("/runs/1/report", json={"close": True}).json()["phase"] == "REPORT"
    assert run.has_report
    assert "Run 1 is now in REPORT" in server.output  # the child's log
    assert child.nice() > psutil.Process(server.process.pid).nice()
    child.suspend()
    with pytest.raises(httpx.ReadTimeout):
        api.post("/runs/2/report", json={}, timeout=1)
    child.resume()

    batch = send_batch(services, "May", batch_items(12), verdict_rows(), budget=10)
    got = api.get(f"/batches/{batch.id}?unblind=true")
    assert got.status_code == 200, got.text
    assert got.json()["schemes"] == batch.update()["schemes"]

    server.process.kill()
    wait_until(lambda: has_ended(child), seconds=10)


def test_a_dead_child_is_told_and_reports_are_still_built(serve, make_run, api):
    run = make_run(verdicts=verdict_rows(), labels=label_rows())
    server = serve()
    child_of(server).kill()
    wait_until(lambda: api.get(f"{server.url}/healthz").status_code == 503)
    wait_until(lambda: "The worker has stopped" in server.output)
    assert api.post(f"{server.url}/api/v1/runs/1/report", json={}).is_success
    assert run.has_report
    assert server.output.count("The worker has stopped") == 1


GRADER = """
import os, pathlib, time

def grade(item):
    with pathlib.Path(os.environ["GRADER_LOG"]).open("a") as log:
        log.write(".")
    time.sleep(0.5)
    return "positive"
"""


def test_ctrl_c_saves_a_function_judges_replies_in_flight(
    serve, write_config, services, tmp_path, monkeypatch
):
    (calls := tmp_path / "calls").touch()
    monkeypatch.setenv("GRADER_LOG", str(calls))
    config = write_config(
        items=200, models=[{"endpoint_type": "python", "function": "grader.py:grade"}]
    )
    (config.parent / "grader.py").write_text(GRADER)
    server = serve(config)
    child = child_of(server)
    lifecycle.start(services, 1, "tester")
    wait_until(calls.read_text, seconds=120)

    os.killpg(server.process.pid, signal.SIGINT)
    assert (server.process.wait(60), has_ended(child)) == (0, True)
    [job] = RunHandle(services, 1).jobs
    assert (job.answered, job.pending > 0) == (len(calls.read_text()), True)
    assert not re.search("Traceback|ERROR", server.output)
