"""Takes one search from its start, or from where it was killed, to its end."""

import logging
import threading
from contextlib import closing

from sqlalchemy import update
from sqlalchemy.exc import OperationalError

from blindcal.errors import BlindcalError
from blindcal.messages import Message, message
from blindcal.runs.lifecycle import labelling_progress
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.reports import make_report
from blindcal.runs.searches import Search, SearchStatus, WrittenPrompt
from blindcal.runs.services import Services
from blindcal.tuning import successors
from blindcal.tuning.prompt_text import texts_of, with_texts
from blindcal.tuning.search.calls import (
    AT_BUDGET,
    SearchCalls,
    SearchLimitError,
    SearchStoppedError,
)
from blindcal.tuning.search.candidates import added_sentences
from blindcal.tuning.search.lease import Lease
from blindcal.tuning.search.material import Material
from blindcal.tuning.search.objective import Merit
from blindcal.tuning.search.plan import NO_OPTIMIZER, plan_with_material
from blindcal.tuning.search.writer import Writer

CRASHED = message(
    "search_crashed", "The search stopped because of a bug in Blindcal. The log has the details."
)
NO_BUDGET = message(
    "search_no_budget",
    "The run's budget leaves too little to try a prompt on the whole sample. Raise the budget.",
)
CAP_BEFORE_VERSION = message(
    "search_cap_before_version",
    "The cap was reached before the best prompt had judged the whole sample. Raise the cap to "
    "store that prompt as a version.",
)
BUDGET_BEFORE_VERSION = message(
    "search_budget_before_version",
    "The run's budget leaves too little for the best prompt to judge the whole sample. Raise the "
    "budget to store that prompt as a version.",
)

log = logging.getLogger(__name__)


def run_search(services: Services, search_id: int, leaving: threading.Event | None = None) -> None:
    """Returns when it ends or `leaving` is set, and at once if another thread has the search."""
    lease = Lease(services.database, search_id, leaving or threading.Event())
    if not lease.take():
        return
    with lease:
        try:
            _run(services, lease)
        except SearchStoppedError:
            pass
        except SearchLimitError as limit:
            is_budget = limit.message == AT_BUDGET
            _fail(lease, BUDGET_BEFORE_VERSION if is_budget else CAP_BEFORE_VERSION)
        except BlindcalError as error:
            _fail(lease, error.message)
        except OperationalError as error:
            log.warning("The database is not available, so a search starts over. %s", error.orig)
        except Exception:
            log.exception("Search %d crashed.", search_id)
            _fail(lease, CRASHED)


def _fail(lease: Lease, why: Message) -> None:
    lease.record_if_running(status=SearchStatus.FAILED, note=why)


def _run(services: Services, lease: Lease) -> None:
    with services.database.read() as session:
        search = session.get_one(Search, lease.search_id)
        run = session.get_one(Run, search.run_id)
        plan, material = plan_with_material(session, run, search.judge, search.max_calls)
    if plan.refusal or not material or not (optimizer := run.settings.judge_calibration.optimizer):
        raise BlindcalError(plan.refusal or NO_OPTIMIZER)

    def calls_leaving(reserved: int) -> "closing[SearchCalls]":
        return closing(
            SearchCalls(lease, services.keyring, material, Writer.of(optimizer), reserved)
        )

    if not search.is_finishing:
        if plan.identity != search.identity:  # labels have changed, so its figures no longer hold
            lease.record(identity=plan.identity, best_texts=None, figures=None, candidates=0)
        with calls_leaving(plan.reserved_calls) as calls:
            why_over = _search(lease, material, calls)
        if not lease.record_if_running(is_finishing=True, note=why_over):
            return
    with services.database.read() as session:
        search = session.get_one(Search, lease.search_id)
    if search.best_texts:
        # The version's own calls are made here, under the cap. Its run then finds them stored.
        with calls_leaving(0) as calls:
            calls.judge(search.best_texts, list(material.sample))
            calls.set_aside(len(calls.refused))  # the run will try those once more
        _store_version(services, lease, run, search, search.best_texts)
    lease.record(status=SearchStatus.DONE)


def _search(lease: Lease, material: Material, calls: SearchCalls) -> Message:
    from blindcal.tuning.search.adapter import PromptAdapter  # gepa is an extra

    def on_candidate(count: int) -> None:
        lease.record(Search.candidates < count, candidates=count)

    def on_best(texts: dict[str, str] | None, merit: Merit, first: Merit) -> None:
        figures = [each.to_stored() for each in merit.beside(first)]
        if texts is None:
            lease.record(Search.figures.is_(None), figures=figures)
            return
        with lease.database.read() as session:
            written = session.get_one(Search, lease.search_id).written
        new = WrittenPrompt(
            fingerprint=with_texts(material.judge, texts).written_fingerprint,
            added=added_sentences(texts_of(material.judge), texts),
        )
        written = written if new in written else [*written, new]
        lease.record(best_texts=texts, figures=figures, written=written)

    try:
        return PromptAdapter(material, calls, on_candidate, on_best).search()
    except SearchLimitError as limit:
        with lease.database.read() as session:
            best = session.get_one(Search, lease.search_id).best_texts
        if limit.message == AT_BUDGET and best is None:
            raise BlindcalError(NO_BUDGET) from None
        return limit.message


def _store_version(
    services: Services, lease: Lease, run: Run, search: Search, texts: dict[str, str]
) -> None:
    run_id = successors.improve(services, run, search.judge, texts, {}, search.actor)
    lease.record(result_run_id=run_id)
    with services.database.write() as session:
        if search.output_dir:
            session.execute(update(Run).filter_by(id=run_id).values(output_dir=search.output_dir))
        version = session.get_one(Run, run_id)
        is_labelled = labelling_progress(session, version).complete
    if version.phase == Phase.HUMAN_CALIBRATION:
        # A run that was closed early needs no more labels for this version either.
        make_report(services, run_id, search.actor, close=is_labelled or run.is_closed)
