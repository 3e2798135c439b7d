"""A private data folder and database for each test, and the product's services on them."""

import os
import secrets
import shutil
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import make_url

from blindcal.db.database import Database
from blindcal.db.migrate import migrate
from blindcal.environment import Environment
from tests.support.event_loop import running_loop


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="postgresql uses the server named by BLINDCAL_TEST_POSTGRES_URL",
    )


@pytest.fixture
def postgres_url():
    """An empty PostgreSQL database, dropped after the test."""
    server = os.environ.get("BLINDCAL_TEST_POSTGRES_URL")
    if not server:
        pytest.skip(
            "Needs PostgreSQL: install it (apt install postgresql) and set "
            "BLINDCAL_TEST_POSTGRES_URL=postgresql://USER@127.0.0.1/postgres"
        )
    name = f"blindcal_test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def environment(request, tmp_path, monkeypatch):
    """Sets the BLINDCAL_* variables, so that subprocesses share the test's database."""
    for name in list(os.environ):
        if name.startswith("BLINDCAL_") and not name.startswith("BLINDCAL_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "blindcal-data"))
    if "cluster" in request.fixturenames:
        monkeypatch.setenv("BLINDCAL_DATABASE_URL", request.getfixturevalue("cluster").url)
    elif request.config.getoption("--database") == "postgresql":
        monkeypatch.setenv("BLINDCAL_DATABASE_URL", request.getfixturevalue("postgres_url"))
    if "live_server" in request.fixturenames:
        host, port = request.getfixturevalue("listener").getsockname()
        monkeypatch.setenv("BLINDCAL_BASE_URL", f"http://{host}:{port}")
    return Environment.read()


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "blindcal.sqlite"
    with closing(Database(f"sqlite:///{path}")) as database:
        migrate(database)
    return path


@pytest.fixture
def services(environment, migrated_sqlite):
    from blindcal.runs.services import Services

    url = make_url(environment.database_url)
    if url.get_backend_name() == "sqlite":
        shutil.copy(migrated_sqlite, url.database)
    services = Services.open(environment)
    with closing(services.database):
        yield services


@pytest.fixture
def database(services):
    return services.database


@pytest.fixture
def worker(services):
    """A running worker. DBOS is one to a process, so a test must not start a second."""
    from blindcal.runs.worker import Worker

    worker = Worker(services)
    with running_loop(None):
        worker.__enter__()
    yield worker
    with running_loop(None):
        worker.__exit__(None, None, None)


@pytest.fixture
def search_runner(services):
    """Runs prompt searches in the background, as `serve` and `worker` do."""
    from blindcal.tuning.search.runner import SearchRunner

    with SearchRunner(services) as runner:
        yield runner
