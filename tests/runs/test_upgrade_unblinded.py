"""The first release let labels that were not blind fill the queue."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import MetaData, select

from blindcal.db.database import Database
from blindcal.labelling.labels import current_labels
from blindcal.runs.services import Services
from tests.runs.team import Person
from tests.runs.test_unblinded_labels import progress
from tests.runs.test_upgrade import store_as_the_release_did
from tests.support.runs import RunHandle, truth


@pytest.fixture
def services(environment):
    """Ann had tried a judge on one of the three items that she labelled."""
    with closing(Database(environment.database_url)) as database, database.write() as session:
        store_as_the_release_did(session.connection())
        schema = MetaData()
        schema.reflect(session.connection())
        seats, items, trials = (schema.tables[name] for name in ("seats", "items", "trials"))
        done = select(items.c.identity).join(seats).filter_by(rater="ann", state="done")
        tried = {"person": "ann", "item_identity": session.scalar(done)}
        session.execute(trials.insert(), tried | {"created_at": datetime(2000, 1, 1, tzinfo=UTC)})
    services = Services.open(environment)
    with closing(services.database):
        yield services


def test_an_upgrade_frees_the_places_that_unblinded_labels_took(services, sign_in):
    run = RunHandle(services, 3)
    assert progress(run) == (2, 1)
    labels = run.read(lambda session: current_labels(session, run.row.scope))
    served = Person(sign_in("annotator", "bo"), run).label(truth)
    assert len({run.item_ids[key] for key in served} & {label.item_id for label in labels}) == 1
