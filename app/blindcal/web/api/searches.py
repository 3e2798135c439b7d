"""The routes for prompt searches."""

from datetime import datetime
from typing import Any

from flask import abort
from pydantic import BaseModel, Field

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.models import Role
from blindcal.config.loading import parse_settings
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.judges.estimate import Estimate
from blindcal.messages import Message, message
from blindcal.overview.disclosure import Disclosure
from blindcal.runs.models import Run
from blindcal.runs.searches import Search, SearchStatus
from blindcal.strict import StrictModel
from blindcal.tuning.search import control
from blindcal.web.api.bodies import Flag, Page, Paging
from blindcal.web.api.consent import refuse_or_record
from blindcal.web.api.operations import THE_REQUEST, Routes
from blindcal.web.api.paging import page_of
from blindcal.web.api.views import PREFIX, RUN, STUDY
from blindcal.web.context import load_run, load_search, load_study, services
from blindcal.web.tuning.search_start import Proposal, propose

SEARCH = "/searches/<int:search_id>"
ADD_UNBLIND = message(
    "search_add_unblind",
    "You could still label in this study, and a search counts as seeing the judge's results. To go "
    "on anyway, add ?unblind=true.",
)

routes = Routes("search_api", PREFIX)
blueprint, operation = routes.blueprint, routes.operation


class NewSearch(StrictModel):
    judge: str
    max_calls: int | None = Field(
        None, ge=0, description="A hard cap on the judge's calls. The plan gives the default."
    )
    optimizer: dict[str, Any] | None = Field(
        None,
        description="The model that writes prompts, as in a config. The default is the run's "
        "optimizer, or else the judge's own model.",
    )


class SearchQuery(BaseModel):
    unblind: Flag = Field(False, description="Go on even if you could still label.")


class PlanView(BaseModel):
    judge: str
    refusal: Message | None = Field(description="Why the search cannot start.")
    warning: Message | None
    has_holdout: bool
    judge_address: str | None
    writer: str | None
    writer_address: str | None = Field(description="Gets items with their labels and notes.")
    writing_items: int = Field(description="How many working items the writer may see.")
    choosing_items: int = Field(description="How many other working items choose the prompt.")
    max_calls: int
    min_calls: int
    estimate: Estimate | None = Field(description="Of the judge, if the whole cap is used.")
    writer_estimate: Estimate | None


class SearchView(BaseModel):
    id: int
    run_id: int
    judge: str
    status: SearchStatus
    problem: Message | None = Field(description="Why it failed.")
    max_calls: int
    calls_used: int
    writer_calls: int
    spent: float | None = Field(description="Null unless the judge and the writer have prices.")
    candidates: int = Field(description="How many prompts it has tried.")
    created_at: datetime


class SearchResult(SearchView):
    note: Message | None = Field(description="Why it tried no more prompts.")
    original_texts: dict[str, str]
    best_texts: dict[str, str] | None = Field(description="Null while no prompt is better.")
    figures: list[dict[str, Any]] = Field(
        description="Each has question, title, is_share, and the figures before and after. They "
        "come from the items that chose the prompt, so `after` overestimates it."
    )
    result_run_id: int | None = Field(description="The new version, which is marked as tuned.")


@operation(f"POST {RUN}/searches/plan", Role.ADMIN)
def plan_search(run_id: int, body: NewSearch) -> PlanView:
    """Say where a search would send items and what it would take. This changes nothing."""
    plan = _proposal(load_run(run_id), body).plan
    return PlanView.model_validate(vars(plan) | {"warning": plan.warning})


@operation(f"POST {RUN}/searches", Role.ADMIN)
def start_search(run_id: int, body: NewSearch, query: SearchQuery) -> SearchView:
    """Start a prompt search, or continue a stopped one. The same request again pays nothing."""
    run = load_run(run_id)
    proposal = _proposal(run, body)
    if not (proposal.plan.refusal or query.unblind):
        with current_database().read() as session:
            if Disclosure(run, signed_in_user(), sights.SEARCH).needs_consent(session):
                abort(409, ADD_UNBLIND)
    return watch_search(proposal.start())


@operation(f"GET {STUDY}/searches", Role.ADMIN)
def list_searches(study_id: int, query: Paging) -> Page[SearchView]:
    """List a study's prompt searches, the oldest first."""
    in_study = Search.study_id == load_study(study_id).id
    return page_of(Search, in_study, query, lambda search: watch_search(search.id))


@operation(f"GET {SEARCH}", Role.ADMIN)
def watch_search(search_id: int) -> SearchView:
    """Get a search's progress. This shows none of its prompts or figures."""
    return SearchView.model_validate(_fields_of(search_id))


@operation(f"GET {SEARCH}/result", Role.ADMIN)
def fetch_search(search_id: int, query: SearchQuery) -> SearchResult:
    """Fetch the best prompt so far, and its figures. Blindcal records that you have seen them."""
    run = load_run(load_search(search_id).run_id)
    disclosure = Disclosure(run, signed_in_user(), sights.SEARCH)
    refuse_or_record(disclosure, ADD_UNBLIND, unblind=query.unblind)
    return SearchResult.model_validate(_fields_of(search_id))


@operation(f"POST {SEARCH}/cancel", Role.ADMIN)
def cancel_search(search_id: int) -> SearchView:
    """Cancel a search. Its best prompt and its replies are kept."""
    control.cancel_search(services(), load_search(search_id).id)
    return watch_search(search_id)


@operation(f"POST {SEARCH}/keep", Role.ADMIN)
def keep_best_prompt(search_id: int) -> SearchView:
    """Make a version of a stopped search's best prompt, within its cap."""
    control.keep_best(services(), load_search(search_id).id)
    return watch_search(search_id)


def _proposal(run: Run, body: NewSearch) -> Proposal:
    document = run.settings.to_json()
    document["judge_calibration"]["optimizer"] = body.optimizer
    writer = parse_settings(document, THE_REQUEST).judge_calibration.optimizer
    return propose(run, body.judge, body.max_calls, writer)


def _fields_of(search_id: int) -> dict[str, Any]:
    load_search(search_id)
    with current_database().read() as session:
        state = control.search_state(session, search_id)
    has_failed = state.status == SearchStatus.FAILED
    return vars(state) | {
        "problem": state.note if has_failed else None,
        "note": None if has_failed else state.note,
        "figures": [each.to_json() for each in state.figures],
    }
