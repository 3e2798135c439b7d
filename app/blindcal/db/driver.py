"""Runs SQL on SQLite's driver, in a connection's own transaction."""

import sqlite3
from collections.abc import Sequence
from typing import Any, cast

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError


def run_on_driver(connection: Connection, sql: str, values: Sequence[object] = ()) -> list[Any]:
    """It fails as SQLAlchemy would: with the database's path, and without the values."""
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    try:
        return driver.execute(sql, values).fetchall()
    except sqlite3.Error as cause:
        error = DBAPIError.instance(sql, None, cause, sqlite3.Error)
        error.add_note(str(connection.engine.url.database))
        raise error from cause
