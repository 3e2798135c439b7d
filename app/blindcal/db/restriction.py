"""Connections that the database itself confines to a list of tables."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sqlalchemy import Connection, event, func, select, text
from sqlalchemy.exc import DataError, IntegrityError, ProgrammingError
from sqlalchemy.orm import Session

from blindcal.db.base import Base
from blindcal.db.database import Database
from blindcal.db.migrate import MIGRATION_LOCK
from blindcal.errors import BlindcalError
from blindcal.messages import message

Privilege = Literal["SELECT", "INSERT", "UPDATE", "DELETE"]

TAKE_ROLE = text("SELECT set_config('role', :role, true), current_user")
SQLITE_PRIVILEGES: dict[int, Privilege] = {
    sqlite3.SQLITE_READ: "SELECT",
    sqlite3.SQLITE_INSERT: "INSERT",
    sqlite3.SQLITE_UPDATE: "UPDATE",
    sqlite3.SQLITE_DELETE: "DELETE",
}
SQLITE_HARMLESS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_TRANSACTION,
    sqlite3.SQLITE_SAVEPOINT,
}


@dataclass(frozen=True)
class Restriction:
    """An authorizer on SQLite, and a role on PostgreSQL."""

    name: str
    tables: Mapping[Privilege, set[str]]
    hidden_columns: set[tuple[str, str | None]]

    def connect(self, database: Database) -> Database:
        """The same data, through an engine of its own."""
        if database.is_sqlite:
            confined = Database(database.url, write_lock=database.write_lock)
            event.listen(confined.engine, "connect", self._install_authorizer)
            return confined
        with database.write() as session:
            role = self._provide_role(session)
        confined = Database(database.url)
        event.listen(confined.engine, "connect", _prepare_nothing)
        event.listen(confined.engine, "begin", partial(_take_role, role))
        try:
            with confined.read() as session:
                session.connection()
        except BlindcalError:
            confined.close()
            raise
        return confined

    def _install_authorizer(self, connection: sqlite3.Connection, _record: object) -> None:
        def authorize(action: int, table: str | None, column: str | None, *_: str | None) -> int:
            privilege = SQLITE_PRIVILEGES.get(action)
            listed = privilege is not None and table in self.tables[privilege]
            allowed = listed and (table, column) not in self.hidden_columns
            return (
                sqlite3.SQLITE_OK if allowed or action in SQLITE_HARMLESS else sqlite3.SQLITE_DENY
            )

        connection.set_authorizer(authorize)

    def _provide_role(self, session: Session) -> str:
        """Grants are made afresh at each start, so they follow the schema and the list."""
        session.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        connection = session.connection()
        run, quote = connection.exec_driver_sql, connection.dialect.identifier_preparer.quote
        user, schema = session.execute(select(func.current_user(), func.current_schema())).one()
        name = f"{user}_{self.name}"
        role = quote(name)
        if not _role_exists(session, name):
            creation = f"CREATE ROLE {role}; GRANT {role} TO {quote(user)};"
            # Roles belong to the whole server, so another database may be making this one too.
            with suppress(IntegrityError, ProgrammingError), connection.begin_nested():
                run(creation)
            if not _role_exists(session, name):
                raise BlindcalError(
                    message(
                        "role_not_allowed",
                        "Blinding needs a restricted database role, but the user {user} is not "
                        "allowed to create it. Ask the database's administrator to run: "
                        "{statements}",
                        user=user,
                        statements=creation,
                    )
                )
        run(f"REVOKE ALL ON ALL TABLES IN SCHEMA {quote(schema)} FROM {role}")
        run(f"GRANT USAGE ON SCHEMA {quote(schema)} TO {role}")
        run(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {quote(schema)} TO {role}")
        for privilege, tables in self.tables.items():
            for table in tables:
                columns = Base.metadata.tables[table].columns.keys()
                shown = [
                    quote(name) for name in columns if (table, name) not in self.hidden_columns
                ]
                part = f"({', '.join(shown)})" if len(shown) < len(columns) else ""
                run(f"GRANT {privilege} {part} ON {quote(table)} TO {role}")
        return name


def _take_role(role: str, connection: Connection) -> None:
    """For one transaction, since a pooler may give the next one to another client."""
    try:
        _, taken = connection.execute(TAKE_ROLE, {"role": role}).one()
    except (DataError, ProgrammingError):
        taken = None
    if taken != role:
        raise BlindcalError(
            message(
                "role_not_taken",
                "Blinding needs the restricted database role {role}, but the database refused to "
                "switch to it. Ask the database's administrator to grant that role to Blindcal's "
                "user.",
                role=role,
            )
        )


def _prepare_nothing(connection: Any, _record: object) -> None:
    """A prepared statement stays on one server connection, which a pooler may take away."""
    connection.prepare_threshold = None


def _role_exists(session: Session, name: str) -> bool:
    found = session.scalar(text("SELECT 1 FROM pg_roles WHERE rolname = :name"), {"name": name})
    return found is not None
