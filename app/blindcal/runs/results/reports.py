"""Builds a run's reports, and keeps them."""

from blindcal.db.base import now
from blindcal.errors import InputError
from blindcal.languages import in_language
from blindcal.messages import message
from blindcal.report.models import StoredReport
from blindcal.runs.batches.listing import batch_of_run
from blindcal.runs.batches.results import update_batch
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.late_labels import doubts_decided_since_report
from blindcal.runs.lifecycle import close_labelling, labelling_progress
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.cost_evidence import with_costs
from blindcal.runs.results.current_report import images_of
from blindcal.runs.results.evidence import gather
from blindcal.runs.results.outputs import write_outputs
from blindcal.runs.services import Services, in_worker_process


@in_worker_process
def make_report(services: Services, run_id: int, actor: str, *, close: bool = False) -> None:
    """Build and keep a report. Closing labelling commits with it, so REPORT always has one."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        batch = batch_of_run(session, run_id)
    if run.is_batch:  # it has a result in place of a report
        if batch:
            update_batch(services, batch.id, actor, close=close)
        return
    with services.database.read() as session:
        is_open = run.phase == Phase.HUMAN_CALIBRATION
        if close and run.is_closed:
            return
        # Labels can be doubted from a finished run's errors too, so its report must follow them.
        is_outdated = run.phase == Phase.COMPLETED and doubts_decided_since_report(session, run)
        if not (is_open or is_outdated or run.phase == Phase.REPORT):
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
    # NumPy and the analyses are slow to load, and most requests need neither.
    from blindcal.report.document import build_with_items
    from blindcal.report.html import render_html

    run_id = run.id
    conclude_drift_checks(services)
    read_at = now()
    with services.database.read() as session:
        evidence = gather(session, run, interim=run.phase == Phase.HUMAN_CALIBRATION and not close)
        evidence = with_costs(session, run, evidence)
    document, items = build_with_items(evidence)
    formats = run.settings.item_properties.part_formats
    with in_language(run.settings.language):
        images = images_of(services.database.engine, run.study_id)
        html = render_html(document, items, formats, images)
    stored_items = {name: [each.to_stored() for each in some] for name, some in items.items()}
    with services.database.write() as session:
        if close and not close_labelling(session, run_id, actor):
            return
        session.get_one(Run, run_id).labels_read_at = read_at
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
