"""Suggest a better prompt: what a search would do, its progress, and what it found."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.record import was_shown
from blindcal.generation.jobs import job_named
from blindcal.judges.kinds.model import ModelSettings
from blindcal.messages import message
from blindcal.overview.disclosure import Disclosure
from blindcal.runs.models import Run
from blindcal.runs.searches import ACTIVE, Search, SearchStatus, active_search
from blindcal.sampling import holdout
from blindcal.tuning.prompt_diff import diff
from blindcal.tuning.prompt_text import roles_of
from blindcal.tuning.search import control
from blindcal.tuning.search.plan import NO_PROMPT
from blindcal.web.context import load_run, load_search, services
from blindcal.web.reports.consent import disclose
from blindcal.web.tuning.search_start import key_problem, own_model, propose, save_writer
from blindcal.web.tuning.search_writer import WriterForm
from blindcal.web.wizard.document import IN_A_FORM

blueprint = Blueprint("searches", __name__)
admins = allow(Role.ADMIN)

RUN, SEARCH = "/runs/<int:run_id>/search", "/searches/<int:search_id>"
WRITER_CHANGED = message(
    "search_writer_changed",
    "The writer or an address has changed since you opened this page. Check where the items will "
    "go, and start again.",
)
PASTE_KEY = message("search_paste_key", "This provider needs a key.")


@blueprint.route(RUN, methods=["GET", "POST"])
@admins
def plan(run_id: int) -> ResponseReturnValue:
    run, judge = load_run(run_id), request.args.get("judge", "")
    earlier = searches_in(run.study_id)
    last = next((each for each in earlier if (each.run_id, each.judge) == (run.id, judge)), None)
    if last and last.status in ACTIVE:  # after Back, or a second click
        return _to_search(last.id)
    stopped = last if last and last.status != SearchStatus.DONE else None
    typed = request.form.get("max_calls", str(stopped.max_calls) if stopped else "").strip()
    digits = typed.replace(",", "")
    cap = int(digits) if digits.isdecimal() and len(digits) < 20 else None
    cap_problem = IN_A_FORM["int_parsing"] if typed and cap is None else None
    proposal, problem = propose(run, judge, cap), None
    refusal = proposal.plan.refusal
    if refusal and refusal.code.startswith("search_cap_"):
        cap_problem, refusal = refusal, None
    if request.form.get("do") == "start" and not (refusal or cap_problem):
        try:
            if request.form.get("destinations") != proposal.destinations:
                raise InputError(WRITER_CHANGED)
            return _to_search(proposal.start())
        except InputError as error:
            problem = error.message
    with current_database().read() as session:
        page = render_template(
            "web/tuning/search_plan.html",
            run=run,
            proposal=proposal,
            plan=proposal.plan,
            refusal=refusal,
            problem=problem,
            cap=typed or proposal.plan.max_calls,
            cap_problem=cap_problem,
            stopped=stopped,
            other=active_search(session, run.study_id),
            is_first_look=Disclosure(run, signed_in_user(), sights.SEARCH).needs_consent(session),
        )
    return page, 400 if request.form and (problem or refusal or cap_problem) else 200


@blueprint.route(f"{RUN}/writer", methods=["GET", "POST"])
@admins
def writer(run_id: int) -> ResponseReturnValue:
    run, judge = load_run(run_id), request.args.get("judge", "")
    usual, action = _own_model(run, judge), request.form.get("do")
    form = WriterForm(run, usual, services().keyring)
    found = form.read(request.form)
    problems = found if action == "save" else {}
    if action == "save" and not problems and key_problem(form.writer):
        problems = {form.main[-1].name: PASTE_KEY}
    if action in ("save", "own") and not problems:
        save_writer(run, usual if action == "own" else form.writer)
        return redirect(url_for(".plan", run_id=run_id, judge=judge))
    context = {"run": run, "judge": judge, "usual": usual, "step": form, "problems": problems}
    return render_template("web/tuning/search_writer.html", **context), 400 if problems else 200


@blueprint.route(SEARCH, methods=["GET", "POST"])
@admins
def show(search_id: int) -> ResponseReturnValue:
    run = load_run(load_search(search_id).run_id)
    with current_database().read() as session:
        state = control.search_state(session, search_id)
        roles = roles_of(job_named(session, run.id, state.judge).judge)
        version = session.get(Run, state.result_run_id) if state.result_run_id else None
        held_out = holdout.state_of(session, run.study_id, run.sample_id)
        # A page that refreshes itself would otherwise add to the record every second.
        is_on_record = (
            state.is_active
            and "X-Refresh" in request.headers
            and was_shown(session, run.id, signed_in_user().name, sights.SEARCH)
        )
    if not is_on_record and (question := disclose(run, sights.SEARCH, ())):
        return question
    before, best = state.original_texts, state.best_texts or {}
    return render_template(
        "web/tuning/search.html",
        run=run,
        search=state,
        version=version,
        held_out=held_out,
        roles=roles,
        diffs={name: diff(before[name].strip(), text.strip()) for name, text in best.items()},
    )


@blueprint.post(f"{SEARCH}/cancel")
@admins
def cancel(search_id: int) -> ResponseReturnValue:
    control.cancel_search(services(), load_search(search_id).id)
    return _to_search(search_id)


@blueprint.post(f"{SEARCH}/keep")
@admins
def keep(search_id: int) -> ResponseReturnValue:
    control.keep_best(services(), load_search(search_id).id)
    return _to_search(search_id)


@blueprint.app_template_global()
def searches_in(study_id: int) -> list[Search]:
    with current_database().read() as session:
        return control.searches_of(session, study_id)


def _own_model(run: Run, judge: str) -> ModelSettings:
    return own_model(run, judge) or abort(400, NO_PROMPT(judge=judge))


def _to_search(search_id: int) -> ResponseReturnValue:
    return redirect(url_for(".show", search_id=search_id))
