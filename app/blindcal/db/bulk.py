"""Writes or deletes any number of rows, in transactions so short that no label waits for long."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    JSON,
    ColumnElement,
    LargeBinary,
    Table,
    Text,
    bindparam,
    delete,
    func,
    literal,
    select,
)
from sqlalchemy.orm import Session

from blindcal.db.base import Base, Values, insert_new
from blindcal.db.database import Database
from blindcal.errors import writing_to

ROWS_PER_STEP = 5_000
CHARACTERS_PER_STEP = 4_000_000
KEYS_PER_READ = 100_000
WORK_SECONDS = 0.4
REST_SECONDS = 0.11
"""A writer in another process looks for its turn every 0.1 s, and would miss a shorter gap."""
BULK_LOCK = 0xB11DCA2


class Bulk:
    """Its work is not atomic, so the caller keeps the rows out of sight until it is done."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._worked = 0.0

    def insert(
        self, model: type[Base], rows: Iterable[Values], alike: Values | None = None
    ) -> None:
        large = _large_columns(cast(Table, model.__table__))
        sized = ((row, sum(map(_size, filter(None, map(row.get, large))))) for row in rows)
        for some in _in_steps(sized):
            with self._step() as session:
                insert_new(session, model, some, alike)

    def delete(self, model: type[Base], condition: ColumnElement[bool]) -> None:
        """With all that refers to the rows, since a cascade would take it in one transaction."""
        self._delete(cast(Table, model.__table__), condition)

    def _delete(self, table: Table, condition: ColumnElement[bool]) -> None:
        for child in reversed(Base.metadata.sorted_tables):
            for key in child.foreign_keys:
                if key.column.table is table and key.ondelete == "CASCADE":
                    parents = select(key.column).where(condition).correlate(None)
                    self._delete(child, key.parent.in_(parents))
        keys = table.primary_key.columns
        size = sum((_stored_size(table.c[n]) for n in _large_columns(table)), literal(0))
        found = select(size, *keys).where(condition).limit(KEYS_PER_READ)
        by_key = delete(table).where(*(key == bindparam(key.key) for key in keys))
        names = keys.keys()
        while True:
            with self.database.read() as session:
                rows = session.connection().execute(found).all()
            sized = ((dict(zip(names, row[1:], strict=True)), row[0] or 0) for row in rows)
            for some in _in_steps(sized):
                with self._step() as session:
                    overwrite_deleted(session)
                    session.connection().execute(by_key, some)
            if len(rows) < KEYS_PER_READ:
                return

    @contextmanager
    def _step(self) -> Iterator[Session]:
        if self.database.is_sqlite and self._worked > WORK_SECONDS:
            time.sleep(REST_SECONDS)
            self._worked = 0
        began = time.monotonic()
        with self.database.write() as session:
            yield session
        self._worked += time.monotonic() - began


@contextmanager
def bulk_turn(database: Database, *, wait: bool = True) -> Iterator[Bulk | None]:
    """One thread of one process holds the lock at a time, and loses it if killed.

    Gives None if another has it and `wait` is false.
    """
    lock = _sqlite_lock if database.is_sqlite else _postgresql_lock
    with lock(database, wait) as is_ours:
        yield Bulk(database) if is_ours else None


def overwrite_deleted(session: Session) -> None:
    """SQLite would otherwise leave the text of deleted rows in its file."""
    if session.connection().dialect.name == "sqlite":
        session.connection().exec_driver_sql("PRAGMA secure_delete=ON")


@contextmanager
def _sqlite_lock(database: Database, wait: bool) -> Iterator[bool]:
    """An empty database, because SQLite's locks work wherever the real one does."""
    path = Path(f"{database.path}-bulk")
    with writing_to(path), suppress(FileExistsError):
        path.touch(exist_ok=False)  # opening it again would drop this process's lock on it
    with closing(sqlite3.connect(path, timeout=REST_SECONDS, isolation_level=None)) as lock:
        while not (is_ours := _begin(lock)) and wait:
            pass  # `_begin` has slept
        yield is_ours


def _begin(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


@contextmanager
def _postgresql_lock(database: Database, wait: bool) -> Iterator[bool]:
    """Held by a transaction, because a pooler such as PgBouncer keeps no session."""
    take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
    with database.read() as session:
        yield session.scalar(select(take(BULK_LOCK))) is not False


def _large_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if isinstance(column.type, JSON | LargeBinary)]


def _size(value: object) -> int:
    return len(value if isinstance(value, (bytes, str)) else str(value))


def _stored_size(column: ColumnElement[Any]) -> ColumnElement[int]:
    return func.length(column.cast(Text) if isinstance(column.type, JSON) else column)


def _in_steps(sized: Iterable[tuple[Values, int]]) -> Iterator[list[Values]]:
    """Each step is made before its transaction begins."""
    step, characters = list[Values](), 0
    for row, size in sized:
        step.append(row)
        characters += size
        if len(step) >= ROWS_PER_STEP or characters >= CHARACTERS_PER_STEP:
            yield step
            step, characters = [], 0
    if step:
        yield step
