"""PgBouncer refuses or drops start-up options, and shares server connections between clients."""

import secrets
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import make_url, text

from blindcal.db.database import Database
from blindcal.db.migrate import migrate
from blindcal.errors import BlindcalError
from blindcal.labelling.wall import restricted
from tests.labelling.test_wall import refuses


@pytest.mark.parametrize("ignored", ["", "options"])
@pytest.mark.parametrize(("mode", "size"), [("session", 2), ("transaction", 1)])
def test_the_wall_holds_and_confines_no_other_client(postgres_url, pgbouncer, mode, size, ignored):
    with closing(Database(postgres_url)) as direct:
        migrate(direct)
    with (
        closing(Database(pgbouncer(mode, size, ignored))) as database,
        closing(restricted(database)) as walled,
    ):
        for _ in range(8):  # psycopg would prepare a statement at its sixth use
            assert refuses(walled, "SELECT * FROM verdicts")
            for each, table in ((walled, "labels"), (database, "verdicts")):
                with each.write() as session:
                    assert session.scalar(text(f"SELECT count(*) FROM {table}")) == 0


def test_labelling_is_refused_while_the_role_cannot_be_taken(postgres_url):
    owner, url = f"owner_{secrets.token_hex(4)}", make_url(postgres_url)
    as_owner = url.set(username=owner, password="owner").render_as_string(False)
    with psycopg.connect(postgres_url, autocommit=True) as administrator:
        administrator.execute(f"CREATE ROLE {owner} LOGIN PASSWORD 'owner'")
        administrator.execute(f"CREATE ROLE {owner}_labelling ROLE {owner}")
        administrator.execute(f"ALTER DATABASE {url.database} OWNER TO {owner}")
        with closing(Database(as_owner)) as database:
            migrate(database)
            with closing(restricted(database)) as walled:
                administrator.execute(f"REVOKE {owner}_labelling FROM {owner}")
                with pytest.raises(BlindcalError, match="grant that role"):
                    refuses(walled, "SELECT * FROM verdicts")
            with pytest.raises(BlindcalError, match="grant that role"):
                restricted(database)
