"""Connections and transactions, on SQLite or PostgreSQL."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Engine, ExceptionContext, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

from blindcal.db.driver import run_on_driver
from blindcal.errors import BlindcalError, InputError
from blindcal.messages import Message, message

LOCK_WAIT_SECONDS = 60
LOG_WAIT_SECONDS = 0.5
RETRY_SECONDS = 1.0
GLANCE_SECONDS = 0.001
GLANCES = 2_000

NOT_COPIED = message(
    "database_not_copied",
    "The database {source} could not be copied to {target}: {cause}. Nothing is lost. "
    "Check that there is room for the copy, then try again.",
)
UNUSABLE = message(
    "database_unusable",
    "The database could not be used: {cause}. Nothing saved is lost. "
    "Check that it is running, not held by another program, and has disk space; then try again.",
)
FILE_UNUSABLE = message(
    "database_file_unusable",
    "The database {path} could not be used: {cause}. Nothing saved is lost. "
    "Check that its disk has room and that no other program holds it, then try again.",
)
STATEMENT_REFUSED = message(
    "database_statement_refused",
    "The database refused one of Blindcal's statements: {cause}. Nothing saved is lost. "
    "This is a bug in Blindcal, unless another program has changed the database's tables.",
)

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Database:
    def __init__(self, url: str, *, write_lock: AbstractContextManager[Any] | None = None) -> None:
        self.url = url
        self.engine = _create_engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite's writers poll for their turn with growing sleeps; a lock hands it over at once.
        self.write_lock = write_lock or (threading.Lock() if self.is_sqlite else nullcontext())
        self.writes_in_gaps = False
        """For a process beside the web server, whose saves can follow each other closely."""

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A transaction that is never committed."""
        with Session(self.engine, expire_on_commit=False) as session:
            if self.is_sqlite:
                session.connection().exec_driver_sql("BEGIN")
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits on success. Never open one inside another."""
        with (
            self.write_lock,
            Session(self.engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            if self.is_sqlite and not (self.writes_in_gaps and _begin_in_a_gap(session)):
                # A reader that turns writer fails at once on a busy file; this waits instead.
                run_on_driver(session.connection(), "BEGIN IMMEDIATE")
            yield session

    @property
    def path(self) -> Path:
        """Of a SQLite database."""
        return Path(str(self.engine.url.database))

    def copy_to(self, target: Path, shown_as: Path | None = None) -> None:
        """A SQLite database as it is at one moment, whoever is writing to it."""
        try:
            with (
                closing(sqlite3.connect(self.path)) as source,
                closing(sqlite3.connect(target)) as copy,
            ):
                source.backup(copy)
        except sqlite3.DatabaseError as error:
            target.unlink(missing_ok=True)
            places = {"source": str(self.path), "target": str(shown_as or target)}
            raise BlindcalError(NOT_COPIED(cause=str(error), **places)) from None

    def empty_log(self) -> None:
        """SQLite's log holds old pages. Writers wait meanwhile, so a long reader is not awaited."""
        if self.is_sqlite:
            with (
                suppress(sqlite3.OperationalError),  # SQLite empties it later by itself
                closing(sqlite3.connect(self.path, timeout=LOG_WAIT_SECONDS)) as connection,
            ):
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()


def _begin_in_a_gap(session: Session) -> bool:
    """SQLite itself soon looks only every 0.1 s, and can miss such gaps for seconds."""
    connection = session.connection().connection.driver_connection
    assert connection
    connection.execute("PRAGMA busy_timeout=0")
    try:
        for _ in range(GLANCES):
            with suppress(sqlite3.OperationalError):  # if it lasts, the usual way raises it
                connection.execute("BEGIN IMMEDIATE")
                return True
            time.sleep(GLANCE_SECONDS)
        return False
    finally:
        connection.execute(f"PRAGMA busy_timeout={1000 * LOCK_WAIT_SECONDS:.0f}")


def _create_engine(given_url: str) -> Engine:
    advice = message(
        "database_url_invalid", "BLINDCAL_DATABASE_URL must start with sqlite:/// or postgresql://."
    )
    try:
        url = make_url(given_url)
    except (ArgumentError, ValueError):
        raise InputError(advice) from None
    # Parameters hold item text and verdicts, which must not reach a log.
    options = {"hide_parameters": True, "pool_size": 8, "max_overflow": 24}
    if url.get_backend_name() in ("postgresql", "postgres"):
        return create_engine(
            url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, **options
        )
    if url.get_backend_name() != "sqlite" or not url.database:
        raise InputError(advice)
    # A connection forgets its cached pages when another has written, so the last one goes first.
    engine = create_engine(
        url, connect_args={"timeout": LOCK_WAIT_SECONDS}, pool_use_lifo=True, **options
    )
    event.listen(engine, "connect", _prepare_sqlite)
    event.listen(engine, "handle_error", partial(_note_path, url.database))
    return engine


def _note_path(path: str, context: ExceptionContext) -> None:
    """SQLite's errors do not name the file."""
    if context.sqlalchemy_exception:
        context.sqlalchemy_exception.add_note(path)


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `read` and `write` begin their own transactions.
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


def patiently(work: Callable[[], Result]) -> Result:
    """Wait out a database that is restarting. The work must be safe to repeat."""
    while True:
        try:
            return work()
        except OperationalError as error:
            if is_bad_statement(error):
                raise
            log.warning("The database is not available; trying again. %s", error.orig)
            time.sleep(RETRY_SECONDS)


def is_bad_statement(error: OperationalError) -> bool:
    """SQLite raises one class for a full disk and a syntax error, and PostgreSQL for its limits."""
    is_over_a_limit = (getattr(error.orig, "sqlstate", None) or "").startswith("54")
    return is_over_a_limit or getattr(error.orig, "sqlite_errorcode", 0) == sqlite3.SQLITE_ERROR


def explain(error: OperationalError) -> Message:
    """The database's own words hold no statement, and so no item text."""
    cause, paths = str(error.orig).strip(), getattr(error, "__notes__", ())
    if is_bad_statement(error):
        return STATEMENT_REFUSED(cause=cause)
    return FILE_UNUSABLE(path=paths[0], cause=cause) if paths else UNUSABLE(cause=cause)
