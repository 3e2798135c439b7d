"""/healthz fails when the server could not do its work."""

import pytest
from sqlalchemy import event

from blindcal.runs import worker as workers
from blindcal.web.factory import create_app
from tests.support.processes import wait_until


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_worker_makes_the_server_unhealthy(services, worker, monkeypatch):
    client = create_app(services, worker).test_client()
    assert client.get("/healthz").json == {"status": "ok"}

    monkeypatch.setattr(workers, "_RUNS_THROUGH", "a bug")
    response = wait_until(lambda: (got := client.get("/healthz")).status_code == 503 and got)
    assert "worker has stopped" in response.json["error"]


def test_an_unreachable_database_makes_the_server_unhealthy_until_it_is_back(client, database):
    def refuse(*_):
        raise database.engine.dialect.loaded_dbapi.OperationalError("connection refused")

    database.engine.dispose()
    event.listen(database.engine, "do_connect", refuse)
    response = client.get("/healthz")
    assert (response.status_code, response.json["status"]) == (503, "unavailable")

    event.remove(database.engine, "do_connect", refuse)
    assert client.get("/healthz").status_code == 200
