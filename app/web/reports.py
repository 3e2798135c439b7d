"""Reports and their files. Every route here shows judge output, so each records an exposure."""

from collections.abc import Callable

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from app.accounts.access import allow, signed_in_user
from app.accounts.membership import may_enter
from app.accounts.models import Role
from app.db.current import current_database
from app.report.models import Report
from app.runs.disclosure import Disclosure
from app.runs.gathering import gather
from app.runs.models import Run
from app.runs.overview import latest_report_ids
from app.runs.reporting import report_json, verdicts_jsonl

blueprint = Blueprint("reports", __name__)

readers = allow(Role.ADMIN, Role.RESEARCHER)

# A report is one file with its styles inside, and it needs nothing else.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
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
    def page(session: Session, run: Run, report: Report) -> Response:
        toolbar = render_template("web/reports/toolbar.html", run=run, report=report)
        html = report.html.replace("<body>", f"<body>{toolbar}", 1)
        return Response(html, headers={"Content-Security-Policy": REPORT_POLICY})

    return _disclose(report_id, page)


@blueprint.route("/reports/<int:report_id>/report.html", methods=["GET", "POST"])
@readers
def html_file(report_id: int) -> ResponseReturnValue:
    return _disclose(report_id, lambda _session, _run, report: _download(report.html, "text/html"))


@blueprint.route("/reports/<int:report_id>/report.json", methods=["GET", "POST"])
@readers
def json_file(report_id: int) -> ResponseReturnValue:
    return _disclose(
        report_id, lambda _session, _run, report: _download(report_json(report), "application/json")
    )


@blueprint.route("/reports/<int:report_id>/llm_labels.jsonl", methods=["GET", "POST"])
@readers
def verdicts_file(report_id: int) -> ResponseReturnValue:
    def file(session: Session, run: Run, report: Report) -> Response:
        lines = verdicts_jsonl(gather(session, run, interim=report.interim))
        return _download("".join(lines), "application/jsonl")

    return _disclose(report_id, file, every_verdict=True)


def _disclose(
    report_id: int,
    respond: Callable[[Session, Run, Report], Response],
    *,
    every_verdict: bool = False,
) -> ResponseReturnValue:
    """A POST is the person's consent. The exposure is committed before anything is sent."""
    user = signed_in_user()
    with current_database().write() as session:
        report = session.get(Report, report_id)
        if report is None or not may_enter(session, user, report.study_id):
            abort(404)
        run = session.get_one(Run, report.run_id)
        what = "every verdict" if every_verdict else "the report"
        disclosure = Disclosure(run, user, what, every_verdict)
        if request.method != "POST" and disclosure.needs_consent(session):
            return render_template("web/reports/consent.html", disclosure=disclosure)
        disclosure.record(session)
    if request.method == "POST":
        return redirect(request.path)
    with current_database().read() as session:
        return respond(session, run, session.get_one(Report, report_id))


def _download(text: str, mimetype: str) -> Response:
    return Response(text, mimetype=mimetype, headers={"Content-Disposition": "attachment"})
