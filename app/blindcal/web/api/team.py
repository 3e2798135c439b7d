"""The routes for a study's group links and its practice round."""

from datetime import datetime
from functools import partial

from flask import abort
from pydantic import BaseModel, Field

from blindcal.accounts import group_links
from blindcal.accounts.group_links import LinkTerms
from blindcal.accounts.models import GroupLink, LinkStatus, Role
from blindcal.config.practice import PracticeEntry
from blindcal.db.current import current_database
from blindcal.labelling.practice.rounds import PracticeRound
from blindcal.overview.runs import find_run
from blindcal.runs import practice
from blindcal.runs.written_items import WrittenImages, store_files
from blindcal.web.api.bodies import Page
from blindcal.web.api.operations import Routes
from blindcal.web.api.views import PREFIX, STUDY
from blindcal.web.context import load_study, services

routes = Routes("team_api", PREFIX)
blueprint, operation = routes.blueprint, routes.operation


class GroupLinkView(BaseModel):
    id: int
    status: LinkStatus
    expires_at: datetime
    max_uses: int
    uses: int
    joined: list[str] = Field(description="The names of those who have used it.")
    url: str | None = Field(None, description="Given only when the link is created.")


@operation(f"POST {STUDY}/group-links", Role.ADMIN)
def create_group_link(study_id: int, body: LinkTerms) -> GroupLinkView:
    """Create a link through which several people can join the study as annotators."""
    study = load_study(study_id)
    with current_database().write() as session:
        link, token = group_links.create_link(session, study.id, body)
    return _link_view(link, group_links.address(services().environment.base_url, token))


@operation(f"GET {STUDY}/group-links", Role.ADMIN)
def list_group_links(study_id: int) -> Page[GroupLinkView]:
    """List all of the study's group links, the newest first."""
    study = load_study(study_id)
    with current_database().read() as session:
        links = group_links.links_of(session, study.id)
    return Page(results=[_link_view(link) for link in links], next=None)


@operation(f"POST {STUDY}/group-links/<int:link_id>/revoke", Role.ADMIN)
def revoke_group_link(study_id: int, link_id: int) -> GroupLinkView:
    """Revoke a group link. Those who have joined keep their accounts."""
    study = load_study(study_id)
    with current_database().write() as session:
        return _link_view(group_links.revoke_link(session, study.id, link_id) or abort(404))


def _link_view(link: GroupLink, url: str | None = None) -> GroupLinkView:
    return GroupLinkView(
        id=link.id,
        status=link.status,
        expires_at=link.expires_at,
        max_uses=link.max_uses,
        uses=len(link.uses),
        joined=[use.user.name for use in link.uses],
        url=url,
    )


class PracticeItemView(BaseModel):
    id: int
    entry: PracticeEntry
    needs_answers: bool = Field(description="A question has changed, so annotators do not get it.")


class PracticeResultView(BaseModel):
    items: int = Field(description="The practice items that this person has answered.")
    answers: int
    matching: int = Field(description="The answers that are the same as the admin's.")
    partly_matching: int


class PracticeView(BaseModel):
    items: list[PracticeItemView]
    results: dict[str, PracticeResultView] = Field(description="By person.")


@operation(f"GET {STUDY}/practice", Role.ADMIN)
def get_practice(study_id: int) -> PracticeView:
    """Get the practice round, and how each person did in it."""
    study = load_study(study_id)
    with current_database().read() as session:
        run = find_run(session, study)
        current = PracticeRound(session, study.id, run.schemes)
        items = [
            PracticeItemView(
                id=each.id,
                entry=practice.entry_of(session, run, each),
                needs_answers=each not in current.items,
            )
            for each in current.listed
        ]
        results = {name: PracticeResultView(**r._asdict()) for name, r in current.results().items()}
    return PracticeView(items=items, results=results)


@operation(f"POST {STUDY}/practice", Role.ADMIN)
def add_practice_item(study_id: int, body: PracticeEntry) -> PracticeView:
    """Add a practice item, or give one new answers. The study must have a run."""
    study = load_study(study_id)
    with current_database().read() as session:
        run = find_run(session, study)
        in_data = partial(practice.content_in_data, session, run)
        images, schemes = WrittenImages.of_study(session, run), run.schemes
        item = practice.read_entry(run.settings, body, in_data, images)
    with current_database().write() as session:
        practice.store_item(session, study.id, schemes, item)
        store_files(session, run, images.files)
    return get_practice(study_id)


@operation(f"POST {STUDY}/practice/<int:practice_id>/remove", Role.ADMIN)
def remove_practice_item(study_id: int, practice_id: int) -> PracticeView:
    """Take an item out of the practice round."""
    study = load_study(study_id)
    with current_database().write() as session:
        if not practice.remove_item(session, study.id, practice_id):
            abort(404)
    return get_practice(study_id)
