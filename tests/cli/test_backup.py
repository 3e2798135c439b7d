import sqlite3
from contextlib import closing

from blindcal.environment import Environment
from blindcal.runs.services import Services
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer


def test_a_backup_taken_in_mid_run_restores_and_finishes(
    serve, blindcal, make_run, llm, monkeypatch, tmp_path
):
    def answer(request):
        assert request.headers["Authorization"] == "Bearer sk-kept"
        return Reply(right_answer(request), delay=0 if request.number < 6 or restored else 600)

    restored, llm.answer = False, answer
    run = make_run(
        models=[llm.judge(api_key="sk-kept", max_concurrency=1)], k_samples=1, labels=label_rows()
    )
    server = serve()
    wait_until(lambda: run.jobs[0].answered == 6)
    assert blindcal("backup", "copy.zip").returncode == 0
    assert "exists" in blindcal("restore", "copy.zip").output
    server.kill()
    assert "sk-kept" not in server.output and "Order " not in server.output

    restored = True
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "elsewhere"))
    assert blindcal("restore", "copy.zip").returncode == 0
    serve()
    services = Services.open(Environment.read())
    with closing(services.database):
        again = RunHandle(services, 1).wait()
        assert len(again.verdicts()) == 12
        assert all(
            (services.files.folder / name).exists() for name in again.row.settings.file_names
        )
    assert len(llm.requests) == 12 + 1  # the call that was in flight


def test_a_backup_replaces_no_file(services, invoke):
    result = invoke("backup", services.database.path)
    assert (result.exit_code, "Give a new name" in result.output) == (2, True)
    assert services.database.path.read_bytes().startswith(b"SQLite")


def test_a_database_from_a_newer_version_is_refused(services, invoke):
    with closing(sqlite3.connect(services.database.path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'later'")
    result = invoke("user", "add", "someone", "--role", "admin")
    assert (result.exit_code, "A newer Blindcal" in result.output) == (1, True)
