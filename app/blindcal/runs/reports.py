"""Builds a run's reports, keeps them, and writes the output files."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from blindcal.analysis.evidence import Evidence
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.files.writing import write_whole
from blindcal.messages import message
from blindcal.report.models import StoredReport
from blindcal.runs.current_report import current_report
from blindcal.runs.evidence import gather
from blindcal.runs.lifecycle import close_labelling, labelling_progress
from blindcal.runs.models import Phase, Run
from blindcal.runs.services import Services
from blindcal.runs.staleness import conclude_drift_checks


def make_report(services: Services, run_id: int, actor: str, *, close: bool = False) -> None:
    """Build and keep a report. Closing labelling commits with it, so REPORT always has one."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        is_open = run.phase == Phase.HUMAN_CALIBRATION
        if close and run.phase in (Phase.REPORT, Phase.COMPLETED):
            return
        if not (is_open or run.phase == Phase.REPORT):
            raise InputError(
                message(
                    "report_in_wrong_phase",
                    "A report can be built only after the judges have finished, and before the "
                    "run is completed.",
                )
            )
        if not labelling_progress(session, run).labels:
            raise InputError(
                message(
                    "report_without_labels",
                    "Nobody has labelled an item yet, so there is nothing to compare.",
                )
            )
    keep_report(services, run, actor, close=close)


def keep_report(services: Services, run: Run, actor: str, *, close: bool = False) -> None:
    # NumPy and SciPy are slow to load, and most requests need none of them.
    from blindcal.report.document import build_with_items
    from blindcal.report.html import render_html

    run_id = run.id
    conclude_drift_checks(services)
    with services.database.read() as session:
        evidence = gather(session, run, interim=run.phase == Phase.HUMAN_CALIBRATION and not close)
    document, items = build_with_items(evidence)
    html = render_html(document, items)
    stored_items = {name: [each.to_stored() for each in some] for name, some in items.items()}
    with services.database.write() as session:
        if close and not close_labelling(session, run_id, actor):
            return
        session.add(
            StoredReport(
                study_id=run.study_id,
                run_id=run_id,
                interim=evidence.interim,
                stored_document=document.to_stored(),
                html=html,
                stored_items=stored_items,
            )
        )
    write_outputs(services, run_id, evidence)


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
        output = run.settings.judge_calibration.output
        document, html = (
            (report.to_json(), report.html) if output.item_text else report.for_sharing()
        )
        evidence = evidence or gather(session, run, interim=report.stored.interim)
        files = {
            output.files.labels: verdicts_jsonl(evidence),
            output.files.report_json: [report_json(document)],
            output.files.report_html: [html],
        }
    with services.database.write() as session:
        what = sights.OUTPUT_FILES
        record_exposure(session, study_id=run.study_id, run_id=run_id, person=None, what=what)
    for name, pieces in files.items():
        write_whole(output_folder(services, run) / name, pieces)


def report_json(document: Mapping[str, object]) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def verdicts_jsonl(evidence: Evidence) -> Iterator[str]:
    from blindcal.report.verdict_lines import verdict_lines

    return (json.dumps(line, ensure_ascii=False) + "\n" for line in verdict_lines(evidence))
