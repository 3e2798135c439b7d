"""A study's overview, its list of runs, and the way to its report."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.overview.runs import annotators_of, labelling_of
from blindcal.web.batches.pages import monitoring_context
from blindcal.web.runs.parts import load_listed, results_of, run_context

blueprint = Blueprint("studies", __name__, url_prefix="/studies/<int:study_id>")
readers = allow(Role.ADMIN, Role.RESEARCHER)

OTHER_RUNS_SHOWN = 5


@blueprint.route("", methods=["GET", "POST"])
@readers
def show(study_id: int) -> ResponseReturnValue:
    listed = load_listed(study_id)
    if (current := listed.current) is None:
        return render_template("web/studies/no_run.html", study=listed.study)
    others = [each for each in listed.runs if each is not current]
    busy = [each for each in others if each.is_in_progress]
    earlier = [each for each in others if not each.is_in_progress][:OTHER_RUNS_SHOWN]
    shown = [each for each in listed.runs if each in (current, listed.deciding, *busy, *earlier)]
    results = results_of(listed, shown)
    monitoring = monitoring_context(listed) if listed.has_batches else {}
    if request.method == "POST":
        return redirect(request.full_path.rstrip("?"))
    with current_database().read() as session:
        members, labelling = annotators_of(session, study_id), labelling_of(session, busy)
    return render_template(
        "web/studies/overview.html",
        results=results,
        shown=shown,
        busy=busy,
        earlier=earlier,
        members=members,
        labelling=labelling,
        **monitoring,
        **run_context(listed, current, listed.deciding),
    )


@blueprint.route("/runs", methods=["GET", "POST"])
@readers
def runs(study_id: int) -> ResponseReturnValue:
    listed = load_listed(study_id)
    results = results_of(listed, listed.runs)
    if request.method == "POST":
        return redirect(request.path)
    with current_database().read() as session:
        labelling = labelling_of(session, listed.runs)
    context = {"listed": listed, "results": results, "labelling": labelling}
    return render_template("web/studies/runs.html", study=listed.study, **context)


@blueprint.get("/report")
@readers
def report(study_id: int) -> ResponseReturnValue:
    listed = load_listed(study_id)
    if listed.deciding and (latest := listed.deciding.report):
        return redirect(url_for("reports.show", report_id=latest.id))
    return render_template("web/studies/no_report.html", study=listed.study)
