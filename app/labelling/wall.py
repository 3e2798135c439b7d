"""The database connection of labelling requests, which is refused everything but a short list."""

import sqlite3

from sqlalchemy import event

from app.db.database import Database

OWN_TABLES = frozenset({"labels", "label_imports", "queues", "seats"})
READABLE = OWN_TABLES | {"studies", "items", "schemes", "users", "memberships"}
ALLOWED_TABLES = {
    sqlite3.SQLITE_READ: READABLE,
    sqlite3.SQLITE_INSERT: frozenset({"labels", "seats"}),
    sqlite3.SQLITE_UPDATE: frozenset({"queues", "seats"}),
    sqlite3.SQLITE_DELETE: frozenset({"seats"}),
}
ALWAYS_ALLOWED = frozenset(
    {
        sqlite3.SQLITE_SELECT,
        sqlite3.SQLITE_FUNCTION,
        sqlite3.SQLITE_TRANSACTION,
        sqlite3.SQLITE_SAVEPOINT,
    }
)


def restricted(database: Database) -> Database:
    """The same data through an engine of its own. On SQLite, that engine cannot read a verdict."""
    walled = Database(database.url, write_lock=database.write_lock)
    if walled.is_sqlite:
        event.listen(walled.engine, "connect", _install_authorizer)
    return walled


def _install_authorizer(connection: sqlite3.Connection, _record: object) -> None:
    connection.set_authorizer(_authorize)


def _authorize(action: int, table: str | None, column: str | None, *_where: str | None) -> int:
    if action == sqlite3.SQLITE_READ and (table, column) == ("users", "password_hash"):
        return sqlite3.SQLITE_IGNORE  # Reads as NULL, so that a user can still be loaded.
    allowed = action in ALWAYS_ALLOWED or table in ALLOWED_TABLES.get(action, ())
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
