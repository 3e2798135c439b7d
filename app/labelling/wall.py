"""The database connection of labelling requests, which is refused everything but a short list."""

from app.db.database import Database
from app.db.restriction import Restriction

OWN_TABLES = {"labels", "label_imports", "queues", "seats"}
WALL = Restriction(
    "labelling",
    {
        "SELECT": OWN_TABLES | {"studies", "items", "schemes", "users", "memberships"},
        "INSERT": {"labels", "seats"},
        "UPDATE": {"queues", "seats"},
        "DELETE": {"seats"},
    },
    hidden_columns={("users", "password_hash")},
)


def restricted(database: Database) -> Database:
    """The same data through an engine that cannot read a verdict."""
    return WALL.connect(database)
