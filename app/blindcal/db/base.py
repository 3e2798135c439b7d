"""What every table is built from."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from itertools import chain, islice
from operator import itemgetter
from typing import Annotated, Any, TypeVar, cast

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    CursorResult,
    DateTime,
    Dialect,
    Insert,
    MetaData,
    Select,
    Table,
    Text,
    TypeDecorator,
    Update,
    select,
)
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from blindcal.db.prepared import Prepared
from blindcal.messages import Message

ROWS_PER_INSERT = 500
ROWS_PER_STATEMENT = 25
"""Few, as SQLite before 3.32 takes 999 values, and a cached statement keeps its last ones."""

ROW_LOCK: dict[str, Any] = {"key_share": True}
"""FOR NO KEY UPDATE. Plain FOR UPDATE deadlocks with the inserts that refer to the row."""


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """Stored without a zone, as SQLite must, and always read back as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class StoredMessage(TypeDecorator[Message]):
    """A code and its parameters, as text so that equal messages can be grouped and compared."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Message | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        return json.dumps(Message.from_json(value).to_json(), sort_keys=True)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Message | None:
        return None if value is None else Message.from_json(json.loads(value))


Id = Annotated[int, mapped_column(primary_key=True)]
CreatedAt = Annotated[datetime, mapped_column(default=now)]


class Base(DeclarativeBase):
    # SQLite can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        Message: StoredMessage,
        datetime: UtcDateTime,
        dict[str, Any]: JSON,
        list[Any]: JSON,
    }


Row = TypeVar("Row", bound=Base)
Values = Mapping[str, Any]


def insert_new(
    session: Session, model: type[Base], rows: Iterable[Values], alike: Values | None = None
) -> None:
    """Insert in bulk, passing over rows that a unique constraint says are already there.

    `alike` has the values that every row shares, which SQLite is then given far less often.
    """
    connection, shared = session.connection(), dict(alike or {})
    statement = _insert_new(connection.dialect.name, model)
    table, remaining = cast(Table, model.__table__), iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_INSERT)):
        by_column = 0
        if connection.dialect.name == "sqlite" and _needs_no_default(table, {**shared, **chunk[0]}):
            by_column = len(chunk) - len(chunk) % ROWS_PER_STATEMENT
        if by_column:
            _insert_by_column(connection, table, chunk[:by_column], shared)
        if rest := chunk[by_column:]:
            connection.execute(statement, [{**shared, **row} for row in rest] if shared else rest)


def insert_one_new(session: Session, model: type[Base], **row: object) -> None:
    """The same for one row, on a key press. Give every column that has a default."""
    _prepared_insert(session.connection().dialect.name, model).rows(session, **row)


def _needs_no_default(table: Table, row: Values) -> bool:
    return all(column.key in row or column.default is None for column in table.columns)


def _insert_by_column(
    connection: Connection, table: Table, rows: Sequence[Values], alike: Values
) -> None:
    """Fills whole statements of SQLite's. An object that many rows share is converted once."""
    dialect = connection.dialect
    shared, own = ([e for e in table.columns if e.key in keys] for keys in (alike, rows[0]))

    def stored(column: Column[Any], rows: Sequence[Values]) -> Iterable[object]:
        given = list(map(itemgetter(column.key), rows))
        convert = column.type.dialect_impl(dialect).bind_processor(dialect)
        if convert is None:
            return given
        places = list(map(id, given))
        distinct = dict(zip(places, given, strict=True))
        return map({place: convert(each) for place, each in distinct.items()}.get, places)

    names = ", ".join(f'"{column.name}"' for column in shared + own)
    marks = ", ".join([f"({', '.join('?' * len(own))})"] * ROWS_PER_STATEMENT)
    first = tuple(chain.from_iterable(stored(column, [alike]) for column in shared))
    values = tuple(chain.from_iterable(zip(*(stored(each, rows) for each in own), strict=True)))
    size = ROWS_PER_STATEMENT * len(own)
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}) SELECT {'?, ' * len(shared)}* FROM (VALUES {marks}) "
        "WHERE true ON CONFLICT DO NOTHING",  # without a WHERE, SQLite takes ON for a join's
        [first + values[start : start + size] for start in range(0, len(values), size)],
    )


def insert_new_from(
    session: Session, model: type[Base], columns: Sequence[str], rows: Select[*tuple[Any, ...]]
) -> None:
    """The same, for rows that need not leave the database."""
    statement = _insert_new(session.connection().dialect.name, model)
    session.execute(statement.from_select(columns, rows))


def insert_plain(
    session: Session, model: type[Base], columns: Sequence[str], rows: Sequence[tuple[object, ...]]
) -> None:
    """New rows of numbers and text, in half the time: no value is converted or given a default."""
    connection = session.connection()
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    names, marks = ", ".join(f'"{name}"' for name in columns), ", ".join(mark for _ in columns)
    if rows:
        statement = f"INSERT INTO {model.__tablename__} ({names}) VALUES ({marks})"
        connection.exec_driver_sql(statement, list(rows))


def get_or_create(
    session: Session, model: type[Row], key: Mapping[str, object], **rest: object
) -> tuple[Row, bool]:
    """The row with this unique key, and whether it is new. Safe when two callers race."""
    connection = session.connection()
    created = (
        connection.execute(_insert_new(connection.dialect.name, model), {**key, **rest}).rowcount
        == 1
    )
    return session.scalars(select(model).filter_by(**key)).one(), created


def changed(session: Session, statement: Update) -> bool:
    """Run a compare-and-set, and say whether this caller won it."""
    return cast(CursorResult[Any], session.execute(statement)).rowcount > 0


@cache
def _prepared_insert(dialect: str, model: type[Base]) -> Prepared:
    return Prepared(_insert_new(dialect, model))


@cache
def _insert_new(dialect: str, model: type[Base]) -> Insert:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert  # only the one in use is loaded
    statement: Insert = insert(model.__table__).on_conflict_do_nothing()
    # Inline, because SQLite counts no rows for an insert that returns its new key.
    return statement.inline().execution_options(preserve_rowcount=True)
