"""Starts a draft from another tool's results: one page on which to pick the metrics."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import cast

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal import languages
from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.formats.recognising import known_suffixes
from blindcal.formats.results import summary
from blindcal.formats.results.reading import LEFT_OUT, Results, UnknownGraders, tool_of
from blindcal.formats.results.study import ImportedStudy, usual_metrics
from blindcal.messages import message, plural
from blindcal.web.context import services
from blindcal.web.kept_files import tidying_files
from blindcal.web.signing import signed, value_of
from blindcal.web.upload_limits import takes_files
from blindcal.web.wizard import origins
from blindcal.web.wizard.opening import open_draft, open_table
from blindcal.web.wizard.steps.questions import QuestionsStep
from blindcal.web.wizard.steps.review import ReviewStep
from blindcal.web.wizard.uploads import ITEMS

blueprint = takes_files(
    Blueprint("results", __name__, url_prefix="/judge_calibration/admin/results")
)

UPLOAD_GONE = message("results_upload_gone", "This upload is no longer kept. Upload it again.")
NO_METRIC = message("results_no_metric_ticked", "Tick at least one metric.")
IMPORTED = plural(
    "results_imported",
    "{count:,} item is imported.\n{notes:lines}",
    "{count:,} items are imported.\n{notes:lines}",
)
# They wait for the next page in the session cookie, which holds 4 kB.
MAX_NOTES = 8


def page_for(uploads: Sequence[FileStorage]) -> str | None:
    """The address of the page for these files, if they are a tool's results."""
    with scratch_folder(services().environment.data_dir) as scratch:
        trial = FileStore(scratch / "files")
        paths = [trial.folder / trial.keep(each.stream, each.filename or "") for each in uploads]
        for each in uploads:
            each.stream.seek(0)
        if not any(map(tool_of, paths)):
            return None
    return _page_of([services().files.keep(each.stream, each.filename or "") for each in uploads])


@blueprint.route("/<token>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def pick(token: str) -> ResponseReturnValue:
    kept, action = _kept(token), request.form.get("do")
    paths = [services().files.folder / each for each in kept]
    if more := [each for each in request.files.getlist("more") if each]:
        added = [services().files.keep(each.stream, each.filename or "") for each in more]
        return redirect(_page_of([*kept, *added]))
    if action == "table":
        return _as_a_table(paths, kept)
    unknown = request.values.get("unknown")
    unknown = cast(UnknownGraders, unknown) if unknown in ("judge", "people") else None
    results, problem = None, None
    with scratch_folder(services().environment.data_dir) as scratch:
        try:
            results = Results(paths, scratch, unknown)
            if action == "import":
                return _import(results, scratch / "study", kept)
        except InputError as error:
            problem = error.message
    page = render_template(
        "web/wizard/results.html",
        names=[path.name for path in paths],
        results=results,
        problem=problem,
        ticked=usual_metrics(results) if results else [],
        unknown=unknown,
        summary=summary,
        accept=ITEMS.accept,
        is_a_table=all(path.suffix.lower() in known_suffixes() for path in paths),
    )
    return page, 400 if problem else 200


def _import(results: Results, folder: Path, kept: list[str]) -> ResponseReturnValue:
    metrics = request.form.getlist("metrics")
    if usual_metrics(results) and not metrics:
        raise InputError(NO_METRIC)
    study = ImportedStudy(results, metrics)
    settings = parse_settings(study.write(folder))
    notes = [*study.notes, *(LEFT_OUT(what=each) for each in summary.left_out_of(study))]
    with tidying_files(services()) as tidy:

        def keep(name: str) -> str:
            with (folder / name).open("rb") as file:
                return tidy.files.keep(file, name)

        document = origins.from_settings(settings.with_files_renamed(keep))
        document["language"] = languages.current()
        flash(IMPORTED(count=study.items, notes=notes[:MAX_NOTES]), "success")
        step = ReviewStep if metrics else QuestionsStep
        return open_draft(document, slug=step.slug, made_from=kept)


def _as_a_table(paths: list[Path], kept: list[str]) -> ResponseReturnValue:
    with ExitStack() as stack:
        files = [FileStorage(stack.enter_context(path.open("rb")), path.name) for path in paths]
        return open_table(MultiDict(), MultiDict({ITEMS.name: files}), made_from=kept)


def _page_of(kept: list[str]) -> str:
    return url_for("results.pick", token=signed(list(dict.fromkeys(kept)), blueprint.name))


def _kept(token: str) -> list[str]:
    kept: list[str] = value_of(token, blueprint.name)
    is_there = all((services().files.folder / each).exists() for each in kept)
    return kept if is_there else abort(410, UPLOAD_GONE)
