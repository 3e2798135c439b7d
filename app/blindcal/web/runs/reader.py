"""The page on which an admin sees why replies cannot be read, and reads them or asks again."""

from collections.abc import Sequence

from flask import Blueprint, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.generation.images import contents_with_images
from blindcal.generation.models import Job, Status
from blindcal.judges.base import LiveJudge
from blindcal.judges.label_maps import MAPPED_TWICE
from blindcal.judges.probe import Probe, probe
from blindcal.messages import Message, message
from blindcal.runs.models import Run
from blindcal.runs.repairs.asking_again import ASKING_AGAIN, ask_again, calls_to_ask_again
from blindcal.runs.repairs.unreadable_groups import show_unreadable, unreadable_groups
from blindcal.tuning.successors import reread, with_fallback_pattern, with_label_map
from blindcal.web.context import load_run, services
from blindcal.web.runs.parts import page_of
from blindcal.web.setting_labels import LABEL_MAP

blueprint = Blueprint("reader", __name__)

REREAD = message("replies_reread", "This new run reads the stored replies again, at no cost.")
NOT_A_PAIR = message(
    "label_map_line_invalid", "Write “{line}” as the judge’s word, then =, then the label."
)


@blueprint.route("/runs/<int:run_id>/judges/<int:job_id>/reader", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(run_id: int, job_id: int) -> ResponseReturnValue:
    run, action = load_run(run_id), request.form.get("do", "read")
    with current_database().read() as session:
        job = session.get(Job, job_id)
    if not (
        job and job.run_id == run.id and job.status != Status.DROPPED and job.judge.makes_calls
    ):
        abort(404)
    if action == "ask":
        return _ask_again(run, job)
    if request.method == "GET" or action == "show":
        return _page(run, job)
    judge, typed, field = job.judge.live(), _typed(job), "pattern"
    try:
        judge, field = with_fallback_pattern(judge, typed["pattern"]), "label_map"
        judge = with_label_map(judge, run, _pairs(job, typed["label_map"]))
        if action == "try":
            return _page(run, job, _probes(run, job, judge))
        field = "pattern" if typed["pattern"] else "label_map"
        new_id = reread(services(), run, judge, signed_in_user().name)
    except InputError as error:
        return _page(run, job, **{field: error.message}), 400
    flash(str(REREAD), "success")
    return redirect(page_of(new_id))


def _probes(run: Run, job: Job, judge: LiveJudge) -> list[Probe]:
    with current_database().read() as session:
        like = list(contents_with_images(session, job))
    return [probe(judge, each, services().keyring, like=like) for each in run.settings.schemes]


def _ask_again(run: Run, job: Job) -> ResponseReturnValue:
    run_id = run.id
    with current_database().read() as session:
        calls = calls_to_ask_again(session, run, job.name)
    try:
        run_id = ask_again(services(), run_id, signed_in_user().name, job.name)
        flash(str(ASKING_AGAIN(count=calls.total)), "success")
    except InputError as error:
        flash(error.message, "error")
    return redirect(page_of(run_id))


def _page(run: Run, job: Job, probes: Sequence[Probe] = (), /, **problems: Message) -> str:
    """Only a POST shows replies, from a page that says what looking costs."""
    is_shown = request.form.get("do") == "show" or "shown" in request.form
    with current_database().read() as session:
        calls = calls_to_ask_again(session, run, job.name)
        groups = [] if is_shown else unreadable_groups(session, job)
    if is_shown:
        groups = show_unreadable(current_database(), run, [job], signed_in_user().name)
    typed = _typed(job)
    if "label_map" not in request.form:
        words = dict.fromkeys(f"{group.word} = " for group in groups if group.word)
        typed["label_map"] = "\n".join(filter(None, [typed["label_map"], *words]))
    labels = dict.fromkeys(name for each in run.settings.schemes for name in each.label_names)
    return render_template(
        "web/runs/reader.html",
        run=run,
        job=job,
        back=page_of(run.id),
        calls=calls,
        groups=groups,
        is_shown=is_shown,
        typed=typed,
        labels=list(labels),
        probes=probes,
        problems=problems,
        LABEL_MAP=LABEL_MAP,
    )


def _typed(job: Job) -> dict[str, str]:
    reading = job.judge.reading
    stored = {
        "pattern": reading.fallback_pattern or "",
        "label_map": "\n".join(f"{word} = {label}" for word, label in reading.label_map.items()),
    }
    return {name: request.form.get(name, value) for name, value in stored.items()}


def _pairs(job: Job, typed: str) -> dict[str, str]:
    """A word that is left without a label stays unreadable."""
    pairs: dict[str, str] = {}
    for line in filter(None, map(str.strip, typed.splitlines())):
        word, _, label = map(str.strip, line.rpartition("=" if "=" in line else ":"))
        if not word:
            raise InputError(NOT_A_PAIR(line=line))
        if label and pairs.setdefault(word, label) != label:
            raise InputError(MAPPED_TWICE(judge=job.name, word=word))
    return pairs
