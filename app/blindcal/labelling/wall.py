"""The database connection of labelling requests, which is refused everything but a short list."""

from blindcal.db.database import Database
from blindcal.db.restriction import Restriction

OWN_TABLES = {"labels", "label_imports", "adjudications", "queues", "seats"}
SHOWN = {"studies", "items", "images", "sealed_items", "schemes", "users", "memberships"}
WHO_SAW_WHAT = {"exposures", "sightings", "trials"}
WALL = Restriction(
    "labelling",
    {
        "SELECT": OWN_TABLES | SHOWN | WHO_SAW_WHAT,
        "INSERT": {"labels", "adjudications", "seats", "exposures", "sightings"},
        "UPDATE": {"queues", "seats"},
        "DELETE": {"seats"},
    },
    hidden_columns={("users", "password_hash")},
)


def restricted(database: Database) -> Database:
    """The same data through an engine that cannot read a verdict."""
    return WALL.connect(database)
