"""A study's Monitor tab, the page of one batch, and the lists of its items."""

from math import ceil
from typing import NamedTuple, Self

from flask import Blueprint, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Select, select

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.exposure.record import count_sighted, was_shown
from blindcal.overview.batches import Series, show_batches, show_monitoring
from blindcal.overview.disclosure import Disclosure
from blindcal.overview.listing import ListedStudy
from blindcal.overview.results import show_results
from blindcal.overview.runs import labelling_of
from blindcal.runs.batches.adding import LABEL_BUDGET
from blindcal.runs.batches.flagged import contents_of, flagged_items
from blindcal.runs.batches.labelled import labelled_items
from blindcal.runs.batches.listing import repeated_batch
from blindcal.runs.batches.results import calibration_of
from blindcal.runs.batches.standing import why_stale, with_standing
from blindcal.runs.models import Run
from blindcal.sampling.samples import in_sample
from blindcal.studies.models import DatasetItem
from blindcal.web.context import load_batch
from blindcal.web.reports.consent import ask_or_record
from blindcal.web.reports.images import display_for
from blindcal.web.runs.parts import load_listed, run_context

blueprint = Blueprint("batches", __name__)
readers = allow(Role.ADMIN, Role.RESEARCHER)

PAGE_SIZE = 20


class ListPage(NamedTuple):
    number: int
    last: int

    @classmethod
    def asked_for(cls, items: int) -> Self:
        last = max(ceil(items / PAGE_SIZE), 1)
        return cls(min(max(request.args.get("page", 1, int), 1), last), last)

    @property
    def places(self) -> slice:
        return slice((self.number - 1) * PAGE_SIZE, self.number * PAGE_SIZE)


def monitoring_context(listed: ListedStudy) -> dict[str, object]:
    """For web/batches/trend.html. A POST reveals the results that are hidden."""
    reveal = request.method == "POST"
    monitoring = show_monitoring(current_database(), signed_in_user(), listed, reveal=reveal)
    series = monitoring.series(request.args)
    with current_database().read() as session:
        progress = labelling_of(session, (row for row, _ in monitoring.batches))
    return {
        "monitoring": monitoring,
        "series": series,
        "trend": monitoring.trend(series),
        "batch_labelling": progress,
    }


@blueprint.route("/studies/<int:study_id>/batches", methods=["GET", "POST"])
@readers
def index(study_id: int) -> ResponseReturnValue:
    listed = load_listed(study_id)
    if not (listed.calibrated or listed.has_batches):
        return render_template("web/batches/not_calibrated.html", study=listed.study)
    context = monitoring_context(listed) if listed.has_batches else {}
    if request.method == "POST":
        return _again()
    return render_template("web/batches/index.html", study=listed.study, listed=listed, **context)


@blueprint.route("/batches/<int:batch_id>", methods=["GET", "POST"])
@readers
def show(batch_id: int) -> ResponseReturnValue:
    batch, reveal = load_batch(batch_id), request.method == "POST"
    listed = load_listed(batch.study_id)
    row, result = listed.run(batch.run_id) or abort(404), batch.result
    is_shown = result and show_batches(
        current_database(), signed_in_user(), listed, [batch], reveal=reveal
    )
    calibration = listed.run(batch.calibration_id)
    wanted = [(listed, calibration)] if calibration and is_shown else []
    reports = [*show_results(current_database(), signed_in_user(), wanted, reveal=reveal).values()]
    if reveal:
        return _again()
    with current_database().read() as session:
        tuned = []
        if result and is_shown:
            report = calibration_of(session, batch)
            result, tuned = with_standing(result, report), report.run.tuned_judges
        repeats = repeated_batch(session, batch.study_id, batch.content_hash, batch.name)
        to_label = _to_label(batch.run)
        sighted = 0 if to_label is None else count_sighted(session, to_label, signed_in_user().name)
    return render_template(
        "web/batches/batch.html",
        repeats=repeats,
        sighted=sighted,
        tuned=tuned,
        batch=batch,
        result=result if is_shown else None,
        is_hidden=result and not is_shown,
        series=Series.chosen(request.args, [row], filter(None, [result]), reports),
        calibration=calibration,
        calibrated=reports[0].document if reports else None,
        usual_budget=min(LABEL_BUDGET, batch.run.dataset.size),
        members=[],
        **run_context(listed, row),
    )


@blueprint.route("/batches/<int:batch_id>/flagged", methods=["GET", "POST"])
@readers
def flagged(batch_id: int) -> ResponseReturnValue:
    batch, user = load_batch(batch_id), signed_in_user()
    listed = load_listed(batch.study_id)
    run, row = batch.run, listed.run(batch.run_id) or abort(404)
    calibration = None if request.args.get("judge") else listed.run(batch.calibration_id)
    wanted = [(listed, calibration)] if calibration and len(row.judges) > 1 else []
    reports = [*show_results(current_database(), user, wanted).values()]
    series = Series.chosen(request.args, [row], filter(None, [batch.result]), reports)
    label = series.label_to_list(batch.result)
    with current_database().read() as session:
        found = flagged_items(session, run, series.scheme.name, series.judge, label)
        stale = why_stale(calibration_of(session, batch)).get((series.scheme.name, series.judge))
        page = ListPage.asked_for(len(found.items))
        shown = found.items[page.places]
        contents = contents_of(session, [each.item_id for each in shown])
        labelled = labelled_items(session, batch, series.scheme, series.judge)
        is_repeat = was_shown(session, run.id, user.name, sights.FLAGGED)
    exposed = found.newly_exposed(user.name) if is_repeat else found.exposed
    if question := ask_or_record(Disclosure(run, user, sights.FLAGGED, found_ids=exposed)):
        return question
    found.note_recorded(user.name)
    return render_template(
        "web/batches/flagged.html",
        batch=batch,
        run=run,
        series=series,
        label=label,
        found=found,
        stale=stale,
        shown=shown,
        contents=contents,
        page=page,
        labelled={each.item_id: each for each in labelled},
        display=display_for(run),
    )


@blueprint.route("/batches/<int:batch_id>/mistakes", methods=["GET", "POST"])
@readers
def mistakes(batch_id: int) -> ResponseReturnValue:
    from blindcal.analysis.batches.shifts import measures_of  # NumPy is slow to load

    batch = load_batch(batch_id)
    row = load_listed(batch.study_id).run(batch.run_id) or abort(404)
    series = Series.chosen(request.args, [row], filter(None, [batch.result]))
    measure = next((e for e in measures_of(series.scheme) if e == request.args.get("measure")), "")
    with current_database().read() as session:
        labelled = labelled_items(session, batch, series.scheme, series.judge)
        listed = [each for each in labelled if each.is_mistake]
        if measure:
            listed = [e for e in listed if e.counts_against(series.scheme, measure, series.label)]
        page = ListPage.asked_for(len(listed))
        shown = listed[page.places]
        contents = contents_of(session, [each.item_id for each in shown])
    exposed = {each.item_id for each in labelled}  # an item's absence gives its verdict away too
    disclosure = Disclosure(batch.run, signed_in_user(), sights.DISAGREEMENTS, found_ids=exposed)
    return ask_or_record(disclosure) or render_template(
        "web/batches/mistakes.html",
        batch=batch,
        run=batch.run,
        series=series,
        measure=measure,
        labelled=labelled,
        listed=listed,
        shown=shown,
        contents=contents,
        page=page,
        display=display_for(batch.run),
    )


def _to_label(run: Run) -> Select[int] | None:
    """Its sample or, if it has none, the items from which one could be drawn."""
    if run.settings.judge_calibration.sampling:
        return in_sample(run.sample_id)
    if run.settings.judge_calibration.human.labels:
        return None
    return select(DatasetItem.item_id).filter_by(dataset_id=run.dataset_id)


def _again() -> ResponseReturnValue:
    return redirect(request.full_path.rstrip("?"))
