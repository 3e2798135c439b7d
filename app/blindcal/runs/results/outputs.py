"""A run's output files."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import Evidence
from blindcal.errors import BlindcalError
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.files.writing import write_whole
from blindcal.generation.models import Job
from blindcal.languages import in_language
from blindcal.report.files import report_json, verdicts_jsonl
from blindcal.runs.models import Run
from blindcal.runs.results.current_report import CurrentReport, current_report
from blindcal.runs.results.evidence import gather
from blindcal.runs.services import Services

log = logging.getLogger(__name__)


def study_folder(services: Services, study_id: int) -> Path:
    return services.environment.data_dir / "output" / f"study-{study_id}"


def output_folder(services: Services, run: Run) -> Path:
    own = study_folder(services, run.study_id) / f"run-{run.number}"
    return Path(run.output_dir) if run.output_dir else own


def write_outputs(services: Services, run_id: int, evidence: Evidence | None = None) -> None:
    """Write the latest report and the verdicts, and record that the operator has seen them."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        report = current_report(session, run_id)
        if report is None:
            return
        evidence = evidence or gather(session, run, interim=report.stored.interim)
        verdicts = run.settings.judge_calibration.output.files.labels
        files = {verdicts: verdicts_jsonl(evidence), **_report_files(run, report)}
    with services.database.write() as session:
        what = sights.OUTPUT_FILES
        record_exposure(session, study_id=run.study_id, run_id=run_id, person=None, what=what)
    with in_language(run.settings.language):  # the verdicts' lines are made as they are written
        for name, pieces in files.items():
            write_whole(output_folder(services, run) / name, pieces)


def refresh_outputs(services: Services, reply_key: str) -> None:
    """Give today's standing to the report files of every run that has this judge."""
    refresh_reports(services, Run.id.in_(select(Job.run_id).filter_by(reply_key=reply_key)))


def refresh_reports(services: Services, which: ColumnElement[bool]) -> None:
    with services.database.read() as session:
        runs = session.scalars(select(Run).where(which, ~Run.is_batch)).all()
    for run in runs:
        folder = output_folder(services, run)
        with services.database.read() as session:
            report = current_report(session, run.id)
            if not (report and _holds(folder, run, report)) or _shares_its_page(session, run):
                continue
            files = _report_files(run, report)
        try:
            if _holds(folder, run, report):  # still, as drawing the page takes a while
                for name, pieces in files.items():
                    write_whole(folder / name, pieces)
        except BlindcalError as error:
            log.warning("The files of run %d keep their old standing. %s", run.id, error)


def _holds(folder: Path, run: Run, report: CurrentReport) -> bool:
    """Runs can share a folder, and so can other installations."""
    own, name = report.document.run, run.settings.judge_calibration.output.files.report_json
    try:
        found = json.loads((folder / name).read_bytes())["run"]
        return (found["canary"], found["number"]) == (own.canary, own.number)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _shares_its_page(session: Session, run: Run) -> bool:
    """Whether another run may have replaced the HTML file, and left the JSON file alone."""
    own = run.settings.judge_calibration.output.files
    others = select(Run).where(
        Run.output_dir == run.output_dir, Run.output_dir.is_not(None), ~Run.is_batch
    )
    return any(
        files.report_html == own.report_html and files.report_json != own.report_json
        for files in (e.settings.judge_calibration.output.files for e in session.scalars(others))
    )


def _report_files(run: Run, report: CurrentReport) -> dict[str, Iterable[str]]:
    output = run.settings.judge_calibration.output
    with in_language(run.settings.language):
        whole = output.item_text
        document, html = (report.to_json(), report.html) if whole else report.for_sharing()
    return {output.files.report_json: [report_json(document)], output.files.report_html: [html]}
