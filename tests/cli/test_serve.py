import httpx
import psutil
import pytest

from app.runs.reporting import make_report
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, verdict_rows


def test_it_listens_on_loopback_only_and_spends_nothing_unasked(serve, write_config, llm, services):
    server = serve(write_config(models=[llm.judge(temperature=0)]))
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert "temperature 0" in server.output
    assert httpx.get(server.url).status_code == 302
    assert RunHandle(services, 1).row.phase == "SETUP"


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_a_restart_during_generation_carries_on(serve, make_run, llm, stop):
    llm.answer = lambda request: Reply(right_answer(request), delay=0.3)
    run = make_run(models=[llm.judge(max_concurrency=4)], k_samples=4)
    server = serve()
    wait_until(lambda: len(llm.requests) >= 12)
    getattr(server.process, stop)()
    server.process.wait()
    assert len(llm.requests) < 48

    serve()
    assert [len(verdict.votes) for verdict in run.wait().verdicts().values()] == [4] * 12
    assert len(llm.requests) <= 48 + (8 if stop == "kill" else 0)


def test_a_restart_after_labelling_keeps_the_run_where_it_was(serve, write_config, services):
    config = write_config(verdicts=verdict_rows(), labels=label_rows())
    serve(config).kill()
    run = RunHandle(services, 1)
    assert run.row.phase == "HUMAN_CALIBRATION"
    make_report(services, run.id, "tester", close=True)
    serve(config)
    assert run.row.phase == "REPORT"
