"""Long lists, a page at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import request, url_for
from sqlalchemy import ColumnElement, select

from blindcal.db.current import current_database
from blindcal.runs.models import Batch, Run
from blindcal.runs.searches import Search
from blindcal.studies.models import Study
from blindcal.web.api.bodies import Entry, Page, Paging

Listed = TypeVar("Listed", Study, Run, Batch, Search)


def page_of(
    table: type[Listed],
    condition: ColumnElement[bool],
    paging: Paging,
    view: Callable[[Listed], Entry],
) -> Page[Entry]:
    limit = paging.limit
    with current_database().read() as session:
        rows = select(table).where(condition, table.id > paging.after).order_by(table.id)
        found = session.scalars(rows.limit(limit + 1)).all()
    following = page_after(found[limit - 1].id, paging) if len(found) > limit else None
    return Page(results=[view(each) for each in found[:limit]], next=following)


def page_after(last: int, query: Paging) -> str:
    """The address of this request, but for where its page begins."""
    asked = {key: request.args[key] for key in type(query).model_fields if key in request.args}
    place: dict[str, Any] = asked | (request.view_args or {})
    place |= {"after": last, "limit": query.limit}
    return url_for(str(request.endpoint), **place)
