"""The home page: a person's studies and work under way, and an admin's drafts."""

from math import ceil

from flask import render_template
from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.overview.listing import find_studies, matches, with_runs
from blindcal.overview.results import show_results
from blindcal.overview.runs import labelling_of
from blindcal.studies.lookup import titles
from blindcal.web.long_work import work_of
from blindcal.web.wizard.models import Draft
from blindcal.web.wizard.steps.order import STEPS

PAGE_SIZE = 20
"""Only the studies on the page have their labels counted and their reports read."""


def home_page(search: str, page: int) -> str:
    user, database = signed_in_user(), current_database()
    with database.read() as session:
        found = find_studies(session, user, search)
        pages = max(ceil(len(found) / PAGE_SIZE), 1)
        page = min(max(page, 1), pages)
        studies = with_runs(session, found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
        labelling = labelling_of(session, filter(None, (each.current for each in studies)))
        drafts = _drafts(session, search) if user.role == Role.ADMIN and page == 1 else []
        names = titles(session)
    reported = [(each, row) for each in studies if (row := each.deciding)]
    return render_template(
        "web/studies/home.html",
        studies=studies,
        titles=names,
        labelling=labelling,
        results=show_results(database, user, reported),
        drafts=drafts,
        under_way=work_of(user.name),
        steps=STEPS,
        search=search,
        count=len(found),
        page=page,
        pages=pages,
    )


def _drafts(session: Session, search: str) -> list[tuple[str, Draft]]:
    """Each with its name, which may still be empty."""
    drafts = session.scalars(select(Draft).filter_by(run_id=None).order_by(Draft.updated_at.desc()))
    named = (
        (str(each.settings.get("annotation_task_name") or "").strip(), each) for each in drafts
    )
    return [(name, draft) for name, draft in named if matches(search, name)]
