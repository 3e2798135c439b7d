"""The database connection of labelling requests, which is refused everything but a short list."""

from blindcal.db.database import Database
from blindcal.db.restriction import Restriction

OWN_TABLES = {"labels", "label_imports", "adjudications", "queues", "seats"}
SHOWN = {"studies", "items", "images", "sealed_items", "schemes", "users", "memberships"}
DOUBTED = {"doubts"}
WHO_SAW_WHAT = {"exposures", "sightings", "trials"}
PRACTICE = {"practice_items", "practice_answers"}
WALL = Restriction(
    "labelling",
    {
        "SELECT": OWN_TABLES | SHOWN | DOUBTED | WHO_SAW_WHAT | PRACTICE,
        "INSERT": {
            "labels",
            "adjudications",
            "seats",
            "exposures",
            "sightings",
            "practice_answers",
        },
        "UPDATE": {"queues", "seats"},
        "DELETE": {"seats"},
    },
    hidden_columns={("users", "password_hash"), ("practice_items", "item_key")},
)


def restricted(database: Database) -> Database:
    """The same data through an engine that cannot read a verdict."""
    return WALL.connect(database)
