import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import psycopg
import pytest
from sqlalchemy import inspect, make_url, text
from sqlalchemy.exc import DatabaseError

from blindcal.db.database import Database
from blindcal.db.migrate import migrate
from blindcal.errors import BlindcalError
from blindcal.labelling.wall import WALL, restricted
from tests.support.processes import wait_until

OWN = {"labels", "label_imports", "queues", "seats"}
PRACTICE = {"practice_items", "practice_answers"}
SHOWN = PRACTICE | {"adjudications", "exposures", "sightings", "trials", "sealed_items"}
SHOWN |= OWN | {"studies", "items", "images", "schemes", "users", "memberships", "doubts"}


@pytest.fixture
def walled(database):
    with closing(restricted(database)) as walled:
        yield walled


def refuses(walled, statement):
    try:
        with walled.write() as session:
            session.execute(text(statement))
    except DatabaseError as error:
        return bool(re.search("not authorized|prohibited|permission denied", str(error)))
    return False


@pytest.mark.parametrize(
    "query",
    ["SELECT count(*) FROM {}", "SELECT 1 WHERE EXISTS (SELECT 1 FROM {})"],
)
def test_labelling_can_read_its_short_list_of_tables_and_no_other(walled, database, query):
    tables = set(inspect(database.engine).get_table_names())
    assert "dataset_items" in tables
    assert {table for table in tables if not refuses(walled, query.format(table))} == SHOWN


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE labels SET note = ''",
        "DELETE FROM labels",
        "DELETE FROM practice_answers",
        "UPDATE practice_items SET explanation = ''",
        "UPDATE users SET role = 'admin'",
        "DELETE FROM items",
        "CREATE TABLE scratch (a integer)",
        "SELECT password_hash FROM users",
        "SELECT * FROM users",
        "SELECT * FROM replies",
    ],
)
def test_labelling_cannot_change_a_label_or_what_is_not_its_own(walled, statement):
    assert refuses(walled, statement)


def test_labelling_cannot_go_round_the_list(walled):
    on_sqlite = ["ATTACH ':memory:' AS other", "PRAGMA table_info(dataset_items)"]
    on_postgresql = ["SELECT pg_read_file('PG_VERSION')", "TRUNCATE labels"]
    assert all(refuses(walled, each) for each in (on_sqlite if walled.is_sqlite else on_postgresql))


def test_an_owner_who_may_not_create_the_role_is_told_what_to_ask_for(postgres_url):
    owner, url = f"owner_{secrets.token_hex(4)}", make_url(postgres_url)
    as_owner = url.set(username=owner, password="owner").render_as_string(False)
    with psycopg.connect(postgres_url, autocommit=True) as administrator:
        administrator.execute(f"CREATE ROLE {owner} LOGIN PASSWORD 'owner'")
        administrator.execute(f"ALTER DATABASE {url.database} OWNER TO {owner}")
        with closing(Database(as_owner)) as database:
            migrate(database)
            with pytest.raises(BlindcalError, match="administrator to run: ") as refusal:
                restricted(database)
            administrator.execute(str(refusal.value).partition("run: ")[2])
            with closing(restricted(database)) as walled:
                assert refuses(walled, "SELECT * FROM verdicts")
                assert not refuses(walled, "SELECT * FROM labels")


def test_two_databases_on_one_server_can_create_the_role_at_once(postgres_url):
    wall, user = replace(WALL, name=secrets.token_hex(4)), make_url(postgres_url).username
    role = f"{user}_{wall.name}"
    blocked = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with closing(Database(postgres_url)) as database, ThreadPoolExecutor() as pool:
        migrate(database)
        with psycopg.connect(postgres_url) as rival:
            rival.execute(f"CREATE ROLE {role}; GRANT {role} TO {user}")
            connecting = pool.submit(wall.connect, database)
            wait_until(lambda: rival.execute(blocked).fetchone())
        with closing(connecting.result()) as walled:
            assert refuses(walled, "SELECT * FROM verdicts")
            assert not refuses(walled, "SELECT * FROM labels")
