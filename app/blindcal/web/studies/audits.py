"""A report from one table: the file, then its columns, then blind labelling of a sample."""

from functools import partial
from urllib.parse import urlencode

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.config.settings import Requirements
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.files.reading import read_table
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.formats.label_matching import UnclearLabels
from blindcal.formats.sheet import Sheet
from blindcal.formats.sheet.preview import counts_of, keys_given_away, values_in, words_of
from blindcal.formats.sheet.scores import UnclearDirection
from blindcal.formats.sheet.study import is_of_a_sheet
from blindcal.messages import Message, message, plural
from blindcal.runs.audit import BlindSample, has_text, label_blind, start_audit
from blindcal.runs.headless import conclude
from blindcal.runs.models import Run
from blindcal.web.context import load_run, services
from blindcal.web.kept_files import uploads_of_study
from blindcal.web.long_work import Work, with_progress
from blindcal.web.reports.consent import record_shown
from blindcal.web.runs.builds import BUILDING, count_as_build
from blindcal.web.runs.parts import page_of
from blindcal.web.signing import signed, value_of
from blindcal.web.studies.audit_form import Form, guessed, layout_in, sample_in, table_in
from blindcal.web.upload_limits import takes_files

blueprint = takes_files(Blueprint("audits", __name__, url_prefix="/audit"))
blueprint.add_app_template_global(is_of_a_sheet)
blueprint.add_app_template_global(BlindSample, "usual_blind_sample")

HOW_TO_MAP = message("map_labels_in_browser", "Say what each means under “Matching labels”.")
HOW_TO_NAME = message("positive_in_browser", "Choose that label under “Threshold”.")
STORING = plural("audit_storing", "Storing {count:,} row", "Storing {count:,} rows")
UPLOAD_GONE = message("audit_upload_gone", "This upload is no longer kept. Upload the table again.")


@blueprint.post("")
@allow(Role.ADMIN)
def upload() -> ResponseReturnValue:
    file = request.files["table"]
    with scratch_folder(services().environment.data_dir) as scratch:
        trial = FileStore(scratch / "files")
        path = trial.folder / trial.keep(file.stream, file.filename or "")
        read_table(path)  # only a file that can be read is kept
        with path.open("rb") as readable:
            kept = services().files.keep(readable, path.name)
    return redirect(url_for(".columns", token=signed(kept, _purpose())))


@blueprint.route("/<token>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def columns(token: str) -> ResponseReturnValue:
    form = request.form if request.method == "POST" else request.args
    is_final = request.method == "POST" and "review" not in form
    kept = _kept(token)
    table = table_in(services().files.folder / kept, form.get("part") or None)
    values = values_in(table)
    if not is_final and "chosen" not in form and "judges" not in form:
        form = Form([*form.items(), *guessed(table, values).items(multi=True)])
    layout = layout_in(form)
    sheet = counts = notes = problem = None
    try:
        if is_final or "judges" in form:
            sheet = Sheet(table, layout)
            counts, notes, _ = counts_of(sheet), sheet.assumptions, sheet.requirements
            if is_final:
                return _start_once(kept, sheet, form)
    except InputError as error:
        problem = _with_advice(error)
    words = words_of(sheet) if sheet else []
    page = render_template(
        "web/audit.html",
        form=form,
        table=table,
        values=values,
        sheet=sheet,
        words=words,
        listed=sorted({*form.getlist("listed"), *(c for word in words for c in word.uses)}),
        counts=counts,
        notes=notes,
        problem=problem,
        is_refused=is_final,
        required=dict(layout.requirements),
        usual=Requirements(),
    )
    return page, 400 if is_final else 200


@blueprint.post("/runs/<int:run_id>/sample")
@allow(Role.ADMIN)
def sample(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    try:
        run_id = label_blind(services(), run, sample_in(request.form), signed_in_user().name)
    except InputError as error:
        flash(error.message, "error")
    return redirect(page_of(run_id))


@blueprint.app_template_global()
def has_text_to_label(run: Run) -> bool:
    with services().database.read() as session:
        return has_text(session, run)


def _start_once(kept: str, sheet: Sheet, form: Form) -> ResponseReturnValue:
    """With no human label in the table, labelling comes before the report."""
    blind = None if sheet.has_labels else sample_in(form)
    listed = sorted({*form.getlist("listed"), *sheet.label_columns})
    return with_progress(
        STORING(count=len(sheet.table.lines)),
        partial(_start, kept, sheet, blind, listed),
        _address(form),
        subject=sheet.table.name,
        # The form itself gains fields each time that its preview is drawn.
        choices=[form.get("part", ""), repr(sheet.layout), repr(blind), listed],
    )


def _start(
    kept: str, sheet: Sheet, blind: BlindSample | None, listed: list[str], work: Work
) -> ResponseReturnValue:
    actor = signed_in_user().name

    def when_stored(run_id: int) -> None:
        services().files.hand_over([kept], uploads_of_study(services(), load_run(run_id).study_id))
        if not blind:
            work.title = BUILDING
            count_as_build(work, run_id)

    run_id = start_audit(services(), sheet, actor, blind, when_stored)
    record_shown(load_run(run_id), sights.TABLE, keys_given_away(sheet, listed))
    if blind:
        return redirect(page_of(run_id))
    conclude(services(), run_id, actor)
    return redirect(url_for("reports.latest_of_run", run_id=run_id))


def _address(form: Form) -> str:
    """Of this page, with these choices."""
    choices = [(name, value) for name, value in form.items(multi=True) if name != "csrf_token"]
    return f"{request.path}?{urlencode(choices)}"


def _with_advice(error: InputError) -> Message:
    if not isinstance(error, UnclearLabels):
        return error.message
    advice = HOW_TO_NAME if isinstance(error, UnclearDirection) else HOW_TO_MAP
    return error.with_advice(advice).message


def _purpose() -> str:
    """The page opens only for whoever uploaded the table, as only their look at it is recorded."""
    return f"audit {signed_in_user().name}"


def _kept(token: str) -> str:
    kept = str(value_of(token, _purpose()))
    return kept if (services().files.folder / kept).exists() else abort(410, UPLOAD_GONE)
