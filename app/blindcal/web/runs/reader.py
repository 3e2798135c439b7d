"""The page on which an admin asks again for unreadable replies, or says how to read them."""

from flask import Blueprint, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.generation.models import Job, Status
from blindcal.judges.kinds.model import ModelJudge
from blindcal.judges.probe import probe
from blindcal.messages import message
from blindcal.runs.asking_again import ASKING_AGAIN, ask_again, calls_to_ask_again
from blindcal.tuning.successors import reread, with_fallback_pattern
from blindcal.web.context import load_run, services
from blindcal.web.runs.parts import page_of

blueprint = Blueprint("reader", __name__)

REREAD = message(
    "replies_reread", "This new run reads the stored replies with your pattern, at no cost."
)


@blueprint.route("/runs/<int:run_id>/judges/<int:job_id>/reader", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(run_id: int, job_id: int) -> ResponseReturnValue:
    run, problem, probes = load_run(run_id), None, []
    with current_database().read() as session:
        job = session.get(Job, job_id)
    if not (
        job
        and job.run_id == run.id
        and job.status != Status.DROPPED
        and isinstance(judge := job.judge, ModelJudge)
    ):
        abort(404)
    with current_database().read() as session:
        calls = calls_to_ask_again(session, run, job.name)
    if request.form.get("do") == "ask":
        try:
            run_id = ask_again(services(), run_id, signed_in_user().name, job.name)
            flash(str(ASKING_AGAIN(count=calls.total)), "success")
        except InputError as error:
            flash(error.message, "error")
        return redirect(page_of(run_id))
    pattern = request.form.get("pattern", judge.settings.fallback_pattern or "")
    try:
        if request.form.get("do") == "try":
            # On a made-up item: a stored reply could give a verdict away.
            tried = with_fallback_pattern(judge, pattern)
            probes = [probe(tried, scheme, services().keyring) for scheme in run.settings.schemes]
        elif "pattern" in request.form:
            new_id = reread(services(), run, job, pattern, signed_in_user().name)
            flash(str(REREAD), "success")
            return redirect(page_of(new_id))
    except InputError as error:
        problem = str(error)
    context = {"run": run, "job": job, "pattern": pattern, "probes": probes, "problem": problem}
    page = render_template("web/runs/reader.html", back=page_of(run_id), calls=calls, **context)
    return page, 400 if problem else 200
