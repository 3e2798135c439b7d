"""Starts, stops and describes searches. A `SearchRunner` does their work."""

import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from blindcal.config.judges import JudgeSettings
from blindcal.config.loading import parse_settings
from blindcal.db.base import ROW_LOCK
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.generation.controls import REST_SECONDS
from blindcal.generation.jobs import job_named
from blindcal.messages import Message, message
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.models import Run
from blindcal.runs.searches import ACTIVE, Search, SearchStatus, active_search
from blindcal.runs.services import Services
from blindcal.studies.models import Study
from blindcal.tuning.prompt_text import texts_of
from blindcal.tuning.search.lease import is_free
from blindcal.tuning.search.plan import plan_search

if TYPE_CHECKING:
    from blindcal.tuning.search.objective import SearchFigure

ANOTHER = message(
    "search_another_running",
    "A search for {judge} is already running in this study. Wait for it to end, or cancel it.",
)
NO_BEST = message("search_has_no_best", "This search has found no better prompt to keep.")
NOTHING_BETTER = message(
    "search_nothing_better", "The search found no better prompt, so no version was stored."
)


@dataclass(frozen=True)
class SearchState:
    """Its texts, figures and note are judge output: record who sees them, as `sights.SEARCH`."""

    id: int
    study_id: int
    run_id: int
    judge: str
    status: SearchStatus
    is_finishing: bool
    """It tries no more prompts, and the best one is judging the rest of the sample."""
    note: Message | None
    """Why it failed, or why it tried no more prompts."""
    max_calls: int
    calls_used: int
    writer_calls: int
    spent: float | None
    """None unless both the judge and the writer have a price."""
    candidates: int
    original_texts: dict[str, str]
    best_texts: dict[str, str] | None
    """None while no prompt is better."""
    figures: "list[SearchFigure]"
    result_run_id: int | None
    actor: str
    created_at: datetime

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def found_nothing(self) -> bool:
        return self.status == SearchStatus.DONE and self.best_texts is None


def set_optimizer(services: Services, run_id: int, optimizer: JudgeSettings) -> None:
    """The run stays the same run, and those that follow from it inherit the optimizer."""
    stored = services.keyring.encrypt(optimizer).model_dump(mode="json")
    with services.database.write() as session:
        run = session.get_one(Run, run_id, with_for_update=ROW_LOCK)
        document = run.settings.to_json()
        document["judge_calibration"]["optimizer"] = stored
        run.stored_settings = parse_settings(document).to_json()


def start_search(
    services: Services,
    run_id: int,
    judge: str,
    actor: str,
    max_calls: int | None = None,
    *,
    output_dir: Path | None = None,
    is_operator: bool = False,
) -> int:
    """The search's id. Raises InputError with the plan's refusal.

    A search that was stopped carries on under this cap, and its calls so far count against it.
    One that has ended with the same labels and cap is not repeated.
    """
    conclude_drift_checks(services)
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        plan = plan_search(session, run, judge, max_calls)
    if plan.refusal:
        raise InputError(plan.refusal)
    with services.database.write() as session:
        session.get_one(Study, run.study_id, with_for_update=ROW_LOCK)
        own = select(Search).filter_by(run_id=run_id, judge=judge).order_by(Search.id.desc())
        search = session.scalar(own.limit(1))
        if search and search.status == SearchStatus.DONE:
            search = session.scalar(
                own.filter_by(
                    identity=plan.identity, max_calls=plan.max_calls, status=SearchStatus.DONE
                ).limit(1)
            )
        if search is None or search.status != SearchStatus.DONE:
            _refuse_another(session, run.study_id, search)
            search = search or Search(
                study_id=run.study_id, run_id=run_id, judge=judge, identity=plan.identity
            )
            if search.status not in ACTIVE:
                search.status, search.is_finishing, search.note = SearchStatus.WAITING, False, None
            search.max_calls, search.actor = plan.max_calls, actor
            search.output_dir = str(output_dir.resolve()) if output_dir else search.output_dir
            session.add(search)
        # This is also what marks every prompt that is written from now on as tuned.
        person = None if is_operator else actor
        record_exposure(
            session, study_id=run.study_id, run_id=run_id, person=person, what=sights.SEARCH
        )
        return search.id


def cancel_search(services: Services, search_id: int) -> None:
    """No call is started after this. The best prompt so far is kept, and so is every reply."""
    with services.database.write() as session:
        active = update(Search).filter_by(id=search_id).where(Search.status.in_(ACTIVE))
        session.execute(active.values(status=SearchStatus.CANCELLED))
    deadline = time.monotonic() + REST_SECONDS
    while time.monotonic() < deadline:
        with services.database.read() as session:
            if (search := session.get(Search, search_id)) is None or is_free(search):
                return
        time.sleep(0.05)


def keep_best(services: Services, search_id: int) -> None:
    """Make a version of a stopped search's best prompt, with the calls that were kept for that."""
    with services.database.write() as session:
        study_id = session.get_one(Search, search_id).study_id
        session.get_one(Study, study_id, with_for_update=ROW_LOCK)
        search = session.get_one(Search, search_id, populate_existing=True)
        if search.best_texts is None:
            raise InputError(NO_BEST)
        if search.status in (SearchStatus.CANCELLED, SearchStatus.FAILED):
            _refuse_another(session, study_id, search)
            search.status, search.is_finishing, search.note = SearchStatus.WAITING, True, None


def search_state(session: Session, search_id: int) -> SearchState:
    from blindcal.tuning.search.objective import SearchFigure  # NumPy is slow to load

    search = session.get_one(Search, search_id)
    judge = job_named(session, search.run_id, search.judge).judge
    optimizer = session.get_one(Run, search.run_id).settings.judge_calibration.optimizer
    return SearchState(
        id=search.id,
        study_id=search.study_id,
        run_id=search.run_id,
        judge=search.judge,
        status=SearchStatus(search.status),
        is_finishing=search.is_finishing,
        note=search.note,
        max_calls=search.max_calls,
        calls_used=search.calls_used,
        writer_calls=search.writer_calls,
        spent=search.spent if judge.price and optimizer and optimizer.price else None,
        candidates=search.candidates,
        original_texts=texts_of(judge),
        best_texts=search.best_texts,
        figures=[SearchFigure.model_validate(each) for each in search.figures or []],
        result_run_id=search.result_run_id,
        actor=search.actor,
        created_at=search.created_at,
    )


def searches_of(session: Session, study_id: int) -> list[Search]:
    """The newest first."""
    return list(
        session.scalars(select(Search).filter_by(study_id=study_id).order_by(Search.id.desc()))
    )


def _refuse_another(session: Session, study_id: int, own: Search | None) -> None:
    if (other := active_search(session, study_id)) and other is not own:
        raise InputError(ANOTHER(judge=other.judge))
