"""Ids that are never given twice, because links and scripts keep them.

SQLite gives a new row the highest id plus one, so it reuses the ids of deleted rows. Its
AUTOINCREMENT can be added only by rebuilding a table, so a deletion notes the highest id instead.
"""

from typing import Any

from sqlalchemy import ColumnElement, Integer, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Mapped, MappedColumn, Session, mapped_column

from blindcal.db.base import Base


class HighestId(Base):
    __tablename__ = "highest_ids"

    table_name: Mapped[str] = mapped_column(primary_key=True)
    highest: Mapped[int]


class _NextId(ColumnElement[int]):
    type = Integer()
    inherit_cache = False

    def __init__(self, table_name: str) -> None:
        self.table_name = table_name


@compiles(_NextId, "sqlite")
def _above_every_earlier_id(next_id: _NextId, *_: object, **__: object) -> str:
    present = f"SELECT max(id) AS id FROM {next_id.table_name}"
    deleted = f"SELECT highest FROM highest_ids WHERE table_name = '{next_id.table_name}'"
    return f"(SELECT coalesce(max(id), 0) + 1 FROM ({present} UNION ALL {deleted}))"


@compiles(_NextId)
def _from_the_sequence(*_: object, **__: object) -> str:
    return "DEFAULT"


def lasting_id(table_name: str) -> MappedColumn[Any]:
    """A primary key. Call `note_highest_ids` before deleting a row that anyone has seen."""
    return mapped_column(primary_key=True, insert_default=_NextId(table_name))


def note_highest_ids(session: Session, *models: type[Base]) -> None:
    for name in (model.__tablename__ for model in models):
        present = session.scalar(select(func.max(Base.metadata.tables[name].c.id))) or 0
        noted = session.get(HighestId, name) or HighestId(table_name=name, highest=0)
        noted.highest = max(noted.highest, present)
        session.add(noted)
