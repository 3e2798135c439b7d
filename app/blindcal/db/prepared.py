"""Statements that run on every key press.

SQLAlchemy spends several times as long on each as SQLite does. So on SQLite it compiles such a
statement once, and the driver runs it from then on, in the connection's own transaction.
"""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, TypeVar

from sqlalchemy import CompoundSelect, Connection, Dialect, Insert, Select, Update
from sqlalchemy.orm import Session
from sqlalchemy.orm.instrumentation import manager_of_class

from blindcal.db.driver import run_on_driver

Statement = Select[*tuple[Any, ...]] | CompoundSelect[*tuple[Any, ...]] | Insert | Update
Model = TypeVar("Model")


class Prepared:
    """It takes no list as a parameter, and gives no column a default."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def rows(self, on: Session | Connection, /, **parameters: object) -> Sequence[Any]:
        """Named tuples. A statement that returns nothing gives none."""
        connection = on.connection() if isinstance(on, Session) else on
        is_traced = connection.engine.dispatch.before_cursor_execute
        if is_traced or connection.dialect.name != "sqlite":
            result = connection.execute(self._statement, parameters)
            return result.all() if result.returns_rows else []
        names = tuple(parameters)
        if names not in self._compiled:
            self._compiled[names] = _Compiled(self._statement, connection.dialect, names)
        return self._compiled[names].run(connection, parameters)

    def scalar(self, on: Session | Connection, /, **parameters: object) -> Any:
        """The first value of the first row, or None."""
        found = self.rows(on, **parameters)
        return found[0][0] if found else None


def untracked(model: type[Model], row: Any) -> Model:
    """An object to read, in no session. It is made as the ORM loads one, with no events."""
    made = manager_of_class(model).new_instance()
    vars(made).update(row._asdict())
    return made


class _Compiled:
    def __init__(self, statement: Statement, dialect: Dialect, names: Sequence[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        assert not compiled.prefetch, "A column's default was left out."
        assert not compiled.post_compile_params, "It takes a list, as a query for `Study` does."
        self._sql = compiled.string
        self._constants = {
            name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
        }
        self._writers = [
            (name, compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect))
            for name in compiled.positiontup or ()
        ]
        columns = statement.exported_columns
        self._readers = [
            each.type.dialect_impl(dialect).result_processor(dialect, None) for each in columns
        ]
        self._row: Any = namedtuple("Row", map(str, columns.keys()), rename=True)  # type: ignore[misc]

    def run(self, connection: Connection, parameters: dict[str, object]) -> list[Any]:
        given = self._constants | parameters
        values = [write(given[name]) if write else given[name] for name, write in self._writers]
        found = run_on_driver(connection, self._sql, values)
        return [
            self._row._make(
                [
                    read(cell) if read else cell
                    for read, cell in zip(self._readers, row, strict=True)
                ]
            )
            for row in found
        ]
