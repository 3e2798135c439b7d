"""Reports and their files. Every route here shows judge output, so each records an exposure."""

from urllib.parse import urlencode

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy.orm import undefer, undefer_group
from sqlalchemy.orm.interfaces import ORMOption

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.languages import NOT_OFFERED, in_language, offered, tag
from blindcal.overview.runs import latest_report_ids
from blindcal.report.files import report_json, verdicts_jsonl
from blindcal.report.models import StoredReport
from blindcal.runs.models import Run
from blindcal.runs.results.current_report import CurrentReport, as_it_stands
from blindcal.runs.results.evidence import gather
from blindcal.web.context import load_run
from blindcal.web.headers import POLICY
from blindcal.web.reports.consent import disclose
from blindcal.web.reports.images import display_for

blueprint = Blueprint("reports", __name__)

readers = allow(Role.ADMIN, Role.RESEARCHER)

# A report's styles hold its figures' shades, and the rules that choose a view.
REPORT_POLICY = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")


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
    from blindcal.report.html import render_inside  # NumPy is slow to load

    run, report = _open(report_id)
    if question := disclose(run, sights.REPORT, report.document.items_breaking_rules):
        return question
    browser, judges = (
        url_for(".disagreements", report_id=report_id),
        len(report.document.run.judges),
    )
    tools = render_template("web/reports/tools.html", run=run, report=report.stored, judges=judges)
    inside = render_inside(
        report.document,
        lambda key, filters: f"{browser}?{urlencode({'question': key, **filters})}",
        chosen=request.args.get("judge"),
        tools=Markup(tools),
    )
    return _page(run, inside)


@blueprint.route("/reports/<int:report_id>/report.html", methods=["GET", "POST"])
@readers
def html_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id, undefer(StoredReport.html), undefer_group("items"))
    with in_language(_language_of(run)):
        html = report.for_sharing()[1] if request.args.get("text") == "no" else report.html
        file = _download(html, "text/html")
    return disclose(run, sights.REPORT, report.items_in_html) or file


@blueprint.route("/reports/<int:report_id>/report.json", methods=["GET", "POST"])
@readers
def json_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    with in_language(_language_of(run)):
        file = _download(report_json(report.to_json()), "application/json")
    return disclose(run, sights.REPORT, report.document.items_shown) or file


@blueprint.route("/reports/<int:report_id>/llm_labels.jsonl", methods=["GET", "POST"])
@readers
def verdicts_file(report_id: int) -> ResponseReturnValue:
    run, report = _open(report_id)
    if question := disclose(run, sights.EVERY_VERDICT, None):
        return question
    with current_database().read() as session:
        lines = verdicts_jsonl(gather(session, run, interim=report.stored.interim))
    with in_language(_language_of(run)):
        return _download("".join(lines), "application/jsonl")


@blueprint.route("/reports/<int:report_id>/disagreements", methods=["GET", "POST"])
@readers
def disagreements(report_id: int) -> ResponseReturnValue:
    from blindcal.report.html import render_part
    from blindcal.report.item_pages import page_of

    run, report = _open(report_id, undefer_group("items"))
    key = request.args.get("question") or next(iter(report.document.schemes))
    items = report.stored.items[key] if key in report.stored.items else abort(404)
    page = page_of(items, request.args, request.args.get("page", 1, int))
    if question := disclose(run, sights.DISAGREEMENTS, page.given_away):
        return question
    place = f"q{list(report.document.schemes).index(key) + 1}-summary"
    back = url_for(".show", report_id=report_id, judge=page.filters.get("judge"), _anchor=place)
    facts = {"report": report.document, "is_whole": report.stored.has_every_item}
    return _page(
        run,
        render_part("browser", key=key, page=page, back=back, display=display_for(run), **facts),
    )


def _open(report_id: int, *also: ORMOption) -> tuple[Run, CurrentReport]:
    with current_database().read() as session:
        loaded = [undefer(StoredReport.stored_document), *also]
        report = session.get(StoredReport, report_id, options=loaded) or abort(404)
    run = load_run(report.run_id)
    with current_database().read() as session:
        return run, as_it_stands(session, report)


def _page(run: Run, inside: Markup) -> Response:
    html = render_template("web/reports/report.html", run=run, inside=inside)
    return Response(html, headers={"Content-Security-Policy": REPORT_POLICY})


def _language_of(run: Run) -> str:
    """A download is the same file for everyone, unless its address asks for a language."""
    code = request.args.get("language") or run.settings.language
    return code if code in offered() else abort(400, NOT_OFFERED(code=code, codes=offered()))


def _download(text: str, mimetype: str) -> Response:
    headers = {"Content-Disposition": "attachment", "Content-Language": tag()}
    return Response(text, mimetype=mimetype, headers=headers)
