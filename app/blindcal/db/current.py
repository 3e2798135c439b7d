"""The database that the current web request may use."""

from flask import g

from blindcal.db.database import Database


def use_database(database: Database) -> None:
    g.database = database


def current_database() -> Database:
    """In a labelling request this is the restricted one, which cannot read a verdict."""
    database: Database = g.database
    return database
