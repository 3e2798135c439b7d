"""Reports and their files. Every route here shows judge output, so each records an exposure."""

from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import InstrumentedAttribute, undefer

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.overview.runs import latest_report_ids
from blindcal.report.models import StoredReport
from blindcal.runs.current_report import CurrentReport, as_it_stands
from blindcal.runs.evidence import gather
from blindcal.runs.models import Run
from blindcal.runs.reports import report_json, verdicts_jsonl
from blindcal.web.context import load_run
from blindcal.web.reports.consent import disclose

blueprint = Blueprint("reports", __name__)

readers = allow(Role.ADMIN, Role.RESEARCHER)

PAGE_SIZE = 50
# A report is one file with its styles inside, and it needs nothing else.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@blueprint.get("/judge_calibration/report")
@readers
def latest() -> ResponseReturnValue:
    with current_database().read() as session:
        newest = max(latest_report_ids(session, signed_in_user()).values(), default=None)
    if newest is None:
        return render_template("web/reports/none.html")
    return redirect(url_for(".show", report_id=newest))


@blueprint.get("/runs/<int:run_id>/report")
@readers
def latest_of_run(run_id: int) -> ResponseReturnValue:
    with current_database().read() as session:
        report_id = latest_report_ids(session, signed_in_user()).get(run_id) or abort(404)
    return redirect(url_for(".show", report_id=report_id))


@blueprint.route("/reports/<int:report_id>", methods=["GET", "POST"])
@readers
def show(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    return disclose(run, sights.REPORT, report.document.items_shown) or _page(
        report.html, run, report
    )


@blueprint.route("/reports/<int:report_id>/report.html", methods=["GET", "POST"])
@readers
def html_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    html = report.for_sharing()[1] if request.args.get("text") == "no" else report.html
    return disclose(run, sights.REPORT, report.document.items_shown) or _download(html, "text/html")


@blueprint.route("/reports/<int:report_id>/report.json", methods=["GET", "POST"])
@readers
def json_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    text = report_json(report.to_json())
    return disclose(run, sights.REPORT, report.document.items_shown) or _download(
        text, "application/json"
    )


@blueprint.route("/reports/<int:report_id>/llm_labels.jsonl", methods=["GET", "POST"])
@readers
def verdicts_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    if question := disclose(run, sights.EVERY_VERDICT, None):
        return question
    with current_database().read() as session:
        lines = verdicts_jsonl(gather(session, run, interim=report.stored.interim))
    return _download("".join(lines), "application/jsonl")


@blueprint.route("/reports/<int:report_id>/disagreements", methods=["GET", "POST"])
@readers
def disagreements(report_id: int) -> ResponseReturnValue:
    from blindcal.analysis.disagreements import facet_options
    from blindcal.report.html import render_page

    run, report = _open(report_id, StoredReport.stored_disagreements)
    by_question = report.stored.disagreements
    name = request.args.get("question") or next(iter(by_question))
    listed = by_question[name] if name in by_question else abort(404)
    options = facet_options(listed)
    # A filter that was set for another question may name nothing in this one.
    filters = {key: request.args[key] for key in options if request.args.get(key) in options[key]}
    found = [each for each in listed if each.matches(filters)]
    page = max(request.args.get("page", 1, int), 1)
    shown = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    html = render_page(
        "report/explorer.html",
        run=report.document.run,
        options={"question": list(by_question), **options},
        chosen=filters | {"question": name, "page": page},
        shown=shown,
        count=len(found),
        page_size=PAGE_SIZE,
    )
    keys = {each.item for each in shown}
    return disclose(run, sights.DISAGREEMENTS, keys) or _page(html, run, report)


def _open(report_id: int, *also: InstrumentedAttribute[Any]) -> tuple[Run, CurrentReport]:
    with current_database().read() as session:
        loaded = [*map(undefer, (StoredReport.stored_document, StoredReport.html, *also))]
        report = session.get(StoredReport, report_id, options=loaded) or abort(404)
    run = load_run(report.run_id)
    with current_database().read() as session:
        return run, as_it_stands(session, report)


def _page(html: str, run: Run, report: CurrentReport) -> Response:
    toolbar = render_template("web/reports/toolbar.html", run=run, report=report.stored)
    html = html.replace("<body>", f"<body>{toolbar}", 1)
    return Response(html, headers={"Content-Security-Policy": REPORT_POLICY})


def _download(text: str, mimetype: str) -> Response:
    return Response(text, mimetype=mimetype, headers={"Content-Disposition": "attachment"})
