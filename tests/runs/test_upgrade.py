"""Rows that the first release wrote. Never edit them.

A config made “Orders” and its runs 1 to 3. Runs 2 and 3 have the same sample of 8 items, of which
ann has labelled 3, skipped 1 and holds 3. The wizard made “Uploaded”. Draft 2 began with that
study's run, and draft 3 with another file named Orders.csv.
"""

from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import DateTime, MetaData, select, text
from sqlalchemy.exc import DatabaseError

from blindcal.bundled import bundled
from blindcal.db.database import Database
from blindcal.labelling.labels import current_labels
from blindcal.labelling.models import Assignment
from blindcal.labelling.wall import restricted
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.web.wizard.models import Draft
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth
from tests.support.studies import read_jsonl

ROWS = read_jsonl(Path(__file__).with_name("half_labelled.jsonl"))


def store_as_the_release_did(connection):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")))
    command.upgrade(config, "0001")
    schema = MetaData()
    schema.reflect(connection)
    for name, row in ROWS:
        table = schema.tables[name]
        times = [key for key in row if row[key] and isinstance(table.c[key].type, DateTime)]
        stored = row | {key: datetime.fromisoformat(row[key]) for key in times}
        connection.execute(table.insert(), stored)
    if connection.dialect.name == "postgresql":
        for name in {name for name, row in ROWS if "id" in row}:
            connection.execute(text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))


@pytest.fixture
def services(environment):
    with closing(Database(environment.database_url)) as database, database.write() as session:
        store_as_the_release_did(session.connection())
    services = Services.open(environment)
    with closing(services.database):
        yield services


def column(database, selected, order):
    with database.read() as session:
        return session.scalars(select(selected).order_by(order)).all()


def test_a_half_labelled_study_keeps_its_queue_assignments_and_labels(services, app):
    run, kept = RunHandle(services, 3), ("item_id", "position", "wanted", "state", "rater", "turn")
    assignments = column(services.database, Assignment, Assignment.id)
    assert [[getattr(each, key) for key in kept] for each in assignments] == [
        [row[key] for key in kept] for name, row in ROWS if name == "seats"
    ]
    assert column(services.database, Run.queue_id, Run.id) == [None, 1, 1, 2]

    client = app.test_client()
    with client.session_transaction() as cookie:
        cookie["_user_id"] = "2"
    ann = Person(client, run)
    state = ann.send()
    assert (state["held"], state["done"], state["unfilled"]) == ([4, 8, 7], 3, 5)
    assert findings(run, close=True)["counts"]["labelled"] == 3
    assert len(ann.label(truth)) == 4, "run 2 still needs the queue"
    assert len(run.read(lambda session: current_labels(session, run.row.scope))) == 7


def test_the_wall_still_stands(database):
    with closing(restricted(database)) as walled, walled.read() as session:
        assert session.scalar(
            text("SELECT count(*) FROM seats JOIN queues ON queue_id = queues.id")
        )
        with pytest.raises(DatabaseError, match=r"prohibited|permission denied"):
            session.execute(text("SELECT strata FROM samples"))


def test_a_config_finds_its_study_and_never_joins_the_wizards(database, write_config, invoke):
    assert invoke("run", write_config(items=8)).exit_code == 0
    assert column(database, Run.study_id, Run.id) == [1, 1, 1, 2]

    downloaded = write_config(items=8, annotation_task_name="Uploaded")
    assert invoke("export", downloaded, "--what", "labels", "--yes").exit_code == 0
    assert "--study id:2" in invoke("run", downloaded).stderr
    assert column(database, Run.study_id, Run.id) == [1, 1, 1, 2, 3]


def test_only_a_draft_that_began_with_a_run_belongs_to_its_study(database):
    assert column(database, Draft.study_id, Draft.id) == [2, 2, None]
