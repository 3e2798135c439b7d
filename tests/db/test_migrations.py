from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from blindcal.db.base import Base


def test_the_migrations_give_exactly_the_models_schema(database, app):
    with database.read() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []
