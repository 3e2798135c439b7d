"""Adding a batch: the form, then what it will cost, and then the start."""

from pathlib import PurePath

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.overview.results import show_results
from blindcal.runs.batches.adding import LABEL_BUDGET, NAME_TAKEN, content_hash
from blindcal.runs.batches.calibration import find_calibration
from blindcal.runs.batches.inputs import NewBatch, read_batch
from blindcal.runs.batches.listing import repeated_batch
from blindcal.web.batches.form import FILES, BatchForm, suggested_name
from blindcal.web.batches.starting import start_batch
from blindcal.web.context import load_batch, services
from blindcal.web.kept_files import uploads_of_study
from blindcal.web.long_work import with_progress
from blindcal.web.runs.parts import load_listed, page_of
from blindcal.web.upload_limits import takes_zips

blueprint = takes_zips(Blueprint("new_batches", __name__))
admins = allow(Role.ADMIN)

STORING = message("batch_storing", "Adding the batch")
ALREADY_ADDED = message("batch_already_added", "This batch was already added. Nothing has changed.")


@blueprint.route("/studies/<int:study_id>/batches/new", methods=["GET", "POST"])
@admins
def new(study_id: int) -> ResponseReturnValue:
    listed, store = load_listed(study_id), uploads_of_study(services(), study_id)
    if not listed.calibrated:
        return render_template("web/batches/not_calibrated.html", study=listed.study)
    if token := request.values.get("draft"):
        form = BatchForm.from_token(study_id, token, store)
    else:
        taken = [row.batch.name for row in listed.batches if row.batch]
        form = BatchForm(study_id, suggested_name(taken), str(LABEL_BUDGET))
    if request.method == "GET":
        return _form_page(listed, form)
    form.name = request.form.get("name", form.name)
    form.label_budget = request.form.get("label_budget", form.label_budget)
    for name in request.form.getlist("remove"):
        form.kept.pop(name, None)
    form.take(request.files, store)
    if not form.as_batch():
        return _form_page(listed, form)
    return redirect(url_for(".review", study_id=study_id, draft=form.token))


@blueprint.route("/studies/<int:study_id>/batches/review", methods=["GET", "POST"])
@admins
def review(study_id: int) -> ResponseReturnValue:
    listed = load_listed(study_id)
    if not (listed.calibrated and (token := request.args.get("draft"))):
        return redirect(url_for(".new", study_id=study_id))
    form = BatchForm.from_token(study_id, token, services().files)
    if not (batch := form.as_batch()):
        return _form_page(listed, form)
    known = next((e for e in listed.batches if e.batch and e.batch.name == batch.name), None)
    if known and not _has_its_files(known, batch):
        form.problems["name"] = NAME_TAKEN(name=batch.name)
        return _form_page(listed, form)
    if known and _hashes(batch.labels) <= _hashes(
        *known.run.settings.judge_calibration.human.labels
    ):
        if request.method == "GET":
            flash(ALREADY_ADDED)
        return redirect(page_of(known.run.id))
    try:
        if request.method == "POST":
            return with_progress(STORING, lambda _: _start(study_id, batch), request.full_path)
        with current_database().read() as session:
            calibration = find_calibration(session, study_id)
        inputs = read_batch(services(), calibration, batch, None)
    except InputError as error:
        form.problems[""] = error.message
        return _form_page(listed, form)
    with current_database().read() as session:
        repeats = repeated_batch(session, study_id, content_hash(inputs), batch.name)
    return render_template(
        "web/batches/review.html",
        run=calibration.run,
        form=form,
        batch=batch,
        inputs=inputs,
        repeats=repeats,
        **_calibration_context(listed),
    )


@blueprint.post("/batches/<int:batch_id>/sample")
@admins
def sample(batch_id: int) -> ResponseReturnValue:
    """For a batch that was added without one. Every reply is reused."""
    batch = load_batch(batch_id)
    settings = batch.run.settings
    files = {
        "items": settings.data_files,
        "images": settings.image_files,
        "recorded": settings.judge_calibration.recorded,
    }
    kept = {name: paths[0] for name, paths in files.items() if paths}
    form = BatchForm(batch.study_id, batch.name, request.form.get("label_budget", ""), kept)
    try:
        if again := form.as_batch():
            start_batch(batch.study_id, again)
    except InputError as error:
        form.problems[""] = error.message
    for problem in form.problems.values():
        flash(problem, "error")
    return redirect(url_for("batches.show", batch_id=batch_id))


def _start(study_id: int, batch: NewBatch) -> ResponseReturnValue:
    return redirect(page_of(start_batch(study_id, batch).run_id))


def _has_its_files(known: ListedRun, batch: NewBatch) -> bool:
    settings = known.run.settings
    own = _hashes(*settings.data_files, *settings.judge_calibration.recorded)
    return own == _hashes(batch.items, batch.recorded)


def _hashes(*paths: str | None) -> set[str]:
    """A kept file lies in a folder that is named after its content."""
    return {PurePath(path).parent.name for path in paths if path}


def _calibration_context(listed: ListedStudy) -> dict[str, object]:
    """Sending a form is no request to see a hidden result."""
    wanted = [(listed, listed.calibrated)] if listed.calibrated else []
    results = show_results(current_database(), signed_in_user(), wanted)
    return {"row": listed.calibrated, "report": next(iter(results.values()), None)}


def _form_page(listed: ListedStudy, form: BatchForm) -> ResponseReturnValue:
    context = {"study": listed.study, "form": form, "files": FILES, **_calibration_context(listed)}
    return render_template("web/batches/new.html", **context), 400 if form.problems else 200
