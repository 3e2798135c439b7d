"""The wizard's routes. Every form saves what was typed first, and redirects."""

import secrets
from functools import partial
from pathlib import Path

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select, update
from werkzeug.wrappers import Response as Redirect

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.membership import member_names
from blindcal.accounts.models import Role
from blindcal.config.loading import parse_settings
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.formats.sheet.study import is_of_a_sheet
from blindcal.messages import message, sentences
from blindcal.runs import lifecycle
from blindcal.runs.audit import USUAL_QUESTION
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.creation.trial import begin_trial, calls_in_flight
from blindcal.runs.models import Run
from blindcal.studies.lookup import titles
from blindcal.studies.models import Study, draft_origin
from blindcal.tuning.successors import fresh_sampling
from blindcal.web.config_download import config_download
from blindcal.web.context import load_run, services
from blindcal.web.errors import wants_json
from blindcal.web.kept_files import release, tidying_files, uploads_of_draft, uploads_of_study
from blindcal.web.long_work import with_progress
from blindcal.web.reports.images import small_image
from blindcal.web.upload_limits import takes_zips
from blindcal.web.wizard import origins, results
from blindcal.web.wizard.checks import Checked, check, check_for_page, placed, unfinished
from blindcal.web.wizard.document import CALIBRATION, forget, put
from blindcal.web.wizard.drafts import Edit, forget_trials, study_joined_by
from blindcal.web.wizard.image_uploads import is_zip
from blindcal.web.wizard.models import Draft
from blindcal.web.wizard.opening import go_to, open_draft, open_table
from blindcal.web.wizard.outlook import Outlook
from blindcal.web.wizard.preview import first_item, item_card
from blindcal.web.wizard.question_names import adopt_name
from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.data import DataStep
from blindcal.web.wizard.steps.judges import JudgesStep
from blindcal.web.wizard.steps.order import MERGED, STEPS
from blindcal.web.wizard.steps.review import ReviewStep
from blindcal.web.wizard.uploads import ITEMS
from blindcal.web.wizard.wording import in_the_form

blueprint = takes_zips(Blueprint("wizard", __name__, url_prefix="/judge_calibration/admin"))

ADD_NEW_ITEMS = message(
    "add_new_items",
    "Add a file of new items. The sample will be drawn only from items that have not been "
    "sampled before.",
)
ADD_RECENT_ITEMS = message(
    "add_recent_items",
    "Upload a file of recent items, like those of the batch in which the judge changed. Then "
    "remove the earlier file, or its items can be sampled too. Choose items on which your "
    "annotators have not seen the judge's answers.",
)
WHAT_TO_UPLOAD = {"fresh": ADD_NEW_ITEMS, "recent": ADD_RECENT_ITEMS}

RECENT_RUNS = 20
TESTS = ("test", "try")
OUT_OF_DATE = message(
    "draft_out_of_date",
    "This draft had changed in another tab, so nothing from this page was saved. "
    "This is the newer draft. Check it, then try again.",
)
SAME_RUN = message(
    "draft_is_an_earlier_run",
    "These are the settings of run {number}, so no new run or call is made.",
)
RAISE_REVISION = message(
    "draft_raise_revision",
    "If a judge has changed but its settings have not, set up the run again and raise its "
    "{setting.revision}.",
)
STORING = message("draft_storing", "Storing the items and starting the run")
CHANGED_ELSEWHERE = message("draft_changed_elsewhere", "This draft was changed in another tab.")


@blueprint.get("")
@allow(Role.ADMIN)
def start() -> ResponseReturnValue:
    with current_database().read() as session:
        open_drafts = select(Draft).filter_by(run_id=None).order_by(Draft.updated_at.desc())
        earlier = select(Run.id, Run.number, Run.study_id).where(~Run.is_batch)
        drafts = session.scalars(open_drafts).all()
        runs = session.execute(earlier.order_by(Run.id.desc()).limit(RECENT_RUNS)).all()
        names = titles(session)
    return render_template(
        "web/wizard/start.html", drafts=drafts, runs=runs, titles=names, files=ITEMS, steps=STEPS
    )


@blueprint.post("/drafts")
@allow(Role.ADMIN)
def new() -> ResponseReturnValue:
    if address := _results_in_the_upload():
        return redirect(address)
    return open_table(request.form, request.files)


@blueprint.post("/from-yaml")
@allow(Role.ADMIN)
def from_yaml() -> ResponseReturnValue:
    config, tables = request.files["config"], request.files.getlist("tables")
    try:
        with tidying_files(services()) as tidy:
            document, missing = origins.from_yaml(config, tables, tidy)
            opened = open_draft(document)
    except InputError as error:
        flash(error.message, "error")
        return redirect(url_for(".start"))
    if missing:
        loaded = message(
            "config_loaded", "The settings are loaded. Still to do:\n{tasks:lines}", tasks=missing
        )
        flash(loaded, "warning")
    return opened


@blueprint.post("/from-run/<int:run_id>")
@allow(Role.ADMIN)
def from_run(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    document = origins.from_settings(run.settings)
    forget(document, (*CALIBRATION, "human", "carry_over"))  # each rewording needs its own choice
    if run.settings.has_prompts:  # so that the preview stays right under another language
        put(document, (*CALIBRATION, "prompt_language"), run.settings.prompt_language)
    if is_of_a_sheet(run.settings):  # its notes and its question were not written for annotators
        forget(document, ("task_description",))
        put(document, ("annotation_schemes", 0, "description"), str(USUAL_QUESTION))
    if advice := WHAT_TO_UPLOAD.get(request.form.get("sample", "")):
        sampling = fresh_sampling(services(), run, hold_out="hold_out" in request.form)
        put(document, (*CALIBRATION, "sampling"), sampling)
        flash(advice)
    return open_draft(document, run.study, run.output_dir)


@blueprint.post("/new-batch/<int:run_id>")
@allow(Role.ADMIN)
def new_batch(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    with tidying_files(services()) as tidy:
        document = origins.for_new_batch(run.settings, request.files["items"], tidy)
        return open_draft(document, run.study, slug=ReviewStep.slug)


@blueprint.get("/drafts/<int:draft_id>")
@allow(Role.ADMIN)
def reopen(draft_id: int) -> ResponseReturnValue:
    return redirect(url_for(".show", draft_id=draft_id, slug=_load(draft_id).step or DataStep.slug))


@blueprint.get("/drafts/<int:draft_id>/<slug>")
@allow(Role.ADMIN)
def show(draft_id: int, slug: str) -> ResponseReturnValue:
    if slug in MERGED:
        return redirect(url_for(".show", draft_id=draft_id, slug=MERGED[slug]))
    draft = _load(draft_id)
    step = (STEPS.get(slug) or abort(404))(draft.settings, services(), draft.set_aside)
    study, is_last = _study_of(draft), isinstance(step, ReviewStep)
    if is_last or "check" in request.args:
        problems, inputs = check_for_page(step.document, step.services, study.id if study else None)
    else:
        problems, inputs = placed(list(step.problems_at_once().items()), [step]), None
    with current_database().read() as session:
        members = member_names(session, study.id) if study else []
        study_id = study.id if study else None
        outlook = Outlook.of(session, inputs, draft_id, study_id) if is_last and inputs else None
    return render_template(
        f"web/wizard/{slug}.html",
        draft=draft,
        page=secrets.token_hex(8),
        step=step,
        steps=STEPS,
        all_problems=problems,
        unfinished=unfinished(draft.settings, services()) | {each.slug for each in problems},
        problems={each.control: each.message for each in problems},
        item_card=partial(item_card, draft_id, step),
        outlook=outlook,
        study=study,
        members=members,
    )


@blueprint.post("/drafts/<int:draft_id>/<slug>")
@allow(Role.ADMIN)
def save(draft_id: int, slug: str) -> ResponseReturnValue:
    draft, page, slug = _load(draft_id), request.form.get("page"), MERGED.get(slug, slug)
    if not ITEMS.paths(draft.settings) and (address := _results_in_the_upload()):
        return redirect(address)
    edit = Edit.of(draft, request.form.get("version"), page)
    verb, _, subject = request.form.get("do", "").partition(" ")
    with tidying_files(services(), draft.settings) as tidy:
        step = (STEPS.get(slug) or abort(404))(edit.settings, tidy, edit.set_aside)
        is_start = verb == "start" and isinstance(step, ReviewStep)
        if is_start and edit.is_stale:  # Start pays for exactly what was reviewed
            return _conflict(draft_id, slug)
        if verb == "new-study":
            edit.study_id = None
        step.read(request.form, request.files)
        step.act(verb, subject)
        # An existing study's labels are stored under its questions' names.
        if isinstance(step, JudgesStep | ReviewStep) and not is_start and not _study_of(draft):
            adopt_name(step.document, tidy.files)
        with current_database().write() as session:
            is_stored = edit.store(session, autosaved_by=page if wants_json() else None)
        if not is_stored:
            return _conflict(draft_id, slug)
        if is_start and not step.refusals:
            return with_progress(STORING, lambda _: _start_run(draft, step), request.path)
    return _after_saving(_load(draft_id), step, verb, MERGED.get(subject, subject))


@blueprint.get("/trial-calls")
@allow(Role.ADMIN)
def trial_progress() -> ResponseReturnValue:
    """Cheap to ask often. The last step is drawn when this changes."""
    with current_database().read() as session:
        return {"in_flight": calls_in_flight(session)}


@blueprint.get("/drafts/<int:draft_id>/config.yaml")
@allow(Role.ADMIN)
def download(draft_id: int) -> ResponseReturnValue:
    settings = parse_settings(_load(draft_id).settings)
    return config_download(settings, settings.annotation_task_name)


@blueprint.get("/drafts/<int:draft_id>/images/<string(length=64):hash>")
@allow(Role.ADMIN)
def image(draft_id: int, hash: str) -> ResponseReturnValue:
    """Of the previewed item, whose images no study holds yet."""
    step = DataStep(_load(draft_id).settings, services())
    item = first_item(step.document, step.tops, step.services)
    if not item or hash not in {each.hash for each in item.content.images}:
        abort(404)
    return small_image(hash, item.read_image(hash))


@blueprint.post("/drafts/<int:draft_id>/discard")
@allow(Role.ADMIN)
def discard(draft_id: int) -> ResponseReturnValue:
    with current_database().read() as session:
        documents = session.scalars(select(Draft.settings).filter_by(id=draft_id)).all()
    with tidying_files(services(), *documents), current_database().write() as session:
        session.execute(delete(Draft).filter_by(id=draft_id))
        forget_trials(session)
    release(services(), uploads_of_draft(services(), draft_id))
    return redirect(url_for(".start"))


def _conflict(draft_id: int, slug: str) -> ResponseReturnValue:
    _load(draft_id)  # it may have been started meanwhile
    if wants_json():
        abort(409, CHANGED_ELSEWHERE)
    flash(OUT_OF_DATE, "warning")
    return redirect(url_for(".show", draft_id=draft_id, slug=slug))


def _after_saving(draft: Draft, step: Step, verb: str, subject: str) -> ResponseReturnValue:
    if step.refusals and wants_json():
        abort(400, step.refusals[0])
    # Only after saving: a test may take a minute.
    if verb in TESTS and isinstance(step, JudgesStep) and not step.refusals:
        step.test(subject, on_real_item=verb == "try")
    for refusal in step.refusals:
        flash(refusal, "error")

    if verb in ("go", "next") and subject in STEPS:
        return (
            go_to(draft.id, step.slug, check=True)
            if step.refusals
            else _move(draft, step, verb, subject)
        )
    is_checked = verb in TESTS or (verb != "add" and "check" in request.args)
    return go_to(draft.id, step.slug, check=is_checked)


def _move(draft: Draft, step: Step, verb: str, slug: str) -> ResponseReturnValue:
    """`next` needs this step to be in order. Reaching the last step tries the judges."""
    if verb == "next" or slug == ReviewStep.slug:
        problems, inputs = _check(draft, step)
        own = {control.name for control in step.controls()}
        if verb == "next" and any(
            each.slug == step.slug or each.control in own for each in problems
        ):
            return go_to(draft.id, step.slug, check=True)
        if inputs and slug == ReviewStep.slug:
            begin_trial(services(), draft.id, inputs)
    return go_to(draft.id, slug)


def _start_run(draft: Draft, step: Step) -> ResponseReturnValue:
    inputs, actor, study = _check(draft, step).inputs, signed_in_user().name, _study_of(draft)
    if inputs is None:
        return go_to(draft.id, step.slug)
    # A new study must not write its reports over those of the study that the draft began with.
    output_dir = Path(draft.output_dir) if study and draft.output_dir else None
    into = study.id if study else draft_origin(draft.id)
    try:
        run_id = create_run(services(), inputs, actor, output_dir, into=into)
        if (run := load_run(run_id)).is_judged:
            advice = RAISE_REVISION if inputs.settings.judge_calibration.models else None
            flash(sentences(SAME_RUN(number=run.number), advice), "warning")
        lifecycle.start(services(), run_id, actor)
    except InputError as error:  # the study changed since the check
        flash(in_the_form(error.message), "error")
        return go_to(draft.id, step.slug)
    with current_database().write() as session:
        # The images are in the database now, so the zips can go.
        started = {"run_id": run_id, "settings": step.document | {"image_files": []}}
        session.execute(update(Draft).filter_by(id=draft.id).values(started))
    uploads = uploads_of_draft(services(), draft.id)
    uploads.hand_over(uploads.claimed(), uploads_of_study(services(), run.study_id))
    return _to_study_of(run_id)


def _check(draft: Draft, step: Step) -> Checked[Inputs]:
    study = _study_of(draft)
    return check(step.document, step.services, study.id if study else None)


def _study_of(draft: Draft) -> Study | None:
    with current_database().read() as session:
        return study_joined_by(session, draft)


def _to_study_of(run_id: int) -> Redirect:
    return redirect(f"/studies/{load_run(run_id).study_id}")


def _results_in_the_upload() -> str | None:
    uploads = [each for each in request.files.getlist(ITEMS.name) if each and not is_zip(each)]
    return results.page_for(uploads) if uploads else None


def _load(draft_id: int) -> Draft:
    """The open draft. One that has been started leads to its study instead."""
    with current_database().read() as session:
        draft = session.get(Draft, draft_id) or abort(404)
    if draft.run_id is not None:
        if wants_json():
            abort(
                409,
                message("draft_started", "This draft has been started in another tab."),
            )
        abort(_to_study_of(draft.run_id))
    return draft
