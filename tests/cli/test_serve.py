from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from sqlalchemy import select

from blindcal.labelling.models import Label
from blindcal.runs.results.reports import make_report
from tests.support.crowd import Annotator, enrol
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


def test_a_kill_among_fifty_annotators_loses_and_doubles_no_label(serve, make_run, database):
    run = make_run(items=200, human={"num_raters": 3})
    server = serve()
    crowd = [Annotator(server.url, 1, name) for name in enrol(database, 1, 50)]

    def acknowledged():
        return [(person.name, item) for person in crowd for item in person.acknowledged]

    with ThreadPoolExecutor(50) as pool:
        labelling = [pool.submit(person.label, "positive") for person in crowd]
        wait_until(lambda: len(acknowledged()) >= 200)
        server.kill()
        assert len(acknowledged()) < 600
        serve(port=server.port)
        for each in labelling:
            each.result()

    stored = run.read(lambda session: session.execute(select(Label.rater, Label.item_id)).all())
    assert sorted(stored) == sorted(acknowledged())
    assert set(Counter(item for _, item in set(stored)).values()) == {3}
    assert len(stored) == 600


def test_a_deleted_study_comes_back_only_when_asked_for(serve, write_config, sign_in, make_run):
    make_run(verdicts=verdict_rows())
    admin, config = sign_in("admin"), write_config(verdicts=verdict_rows())
    admin.post("/studies/1/delete", data={"name": "Orders"})

    server = serve(config)
    server.kill()
    assert "--recreate" in server.output
    assert admin.get("/api/v1/studies").json["results"] == []
    serve(config, options=["--recreate"])
    assert len(admin.get("/api/v1/studies").json["results"]) == 1
