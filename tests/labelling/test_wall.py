from contextlib import closing

import pytest
from sqlalchemy import inspect, select, text
from sqlalchemy.exc import DatabaseError

from app.accounts.models import User
from app.labelling.wall import restricted

OWN = {"labels", "label_imports", "queues", "seats"}
SHOWN = OWN | {"studies", "items", "schemes", "users", "memberships"}


@pytest.fixture
def walled(database):
    if not database.is_sqlite:
        pytest.skip("The authorizer is SQLite's form of the wall.")
    with closing(restricted(database)) as walled:
        yield walled


def refuses(walled, statement):
    try:
        with walled.write() as session:
            session.execute(text(statement))
    except DatabaseError as error:
        return "not authorized" in str(error) or "prohibited" in str(error)
    return False


@pytest.mark.parametrize(
    "query",
    ["SELECT * FROM {}", "SELECT count(*) FROM {}", "SELECT 1 WHERE EXISTS (SELECT 1 FROM {})"],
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
        "UPDATE users SET role = 'admin'",
        "DELETE FROM items",
        "CREATE TABLE scratch (a)",
        "ATTACH ':memory:' AS other",
        "PRAGMA table_info(dataset_items)",
    ],
)
def test_labelling_cannot_change_a_label_or_what_is_not_its_own(walled, statement):
    assert refuses(walled, statement)


def test_labelling_cannot_see_a_password_hash(walled, add_user):
    assert add_user("admin").password_hash
    with walled.read() as session:
        assert session.scalars(select(User)).one().password_hash is None
