"""Audits a sheet. Only the report is kept, so no database is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blindcal.errors import writing_to
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.files.writing import write_whole
from blindcal.formats.sheet import Sheet
from blindcal.languages import in_language
from blindcal.library.observer import Observer
from blindcal.report.document import build_with_items
from blindcal.report.files import WrittenReport, report_json, verdicts_jsonl
from blindcal.report.html import render_html
from blindcal.runs.creation.audit_inputs import read_audit, written_study
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.results.audit_evidence import evidence_of


@contextmanager
def audited(
    sheet: Sheet, observer: Observer, out: Path | None, beside: Path
) -> Iterator[WrittenReport]:
    """Without `out`, the output files are gone once the block ends. Images are under `beside`."""
    for assumption in sheet.assumptions:
        observer.note(assumption)
    with scratch_folder() as scratch:
        with observer.working("Building the report"), in_language(sheet.layout.language):
            files = FileStore(scratch / "files")
            with writing_to(scratch):
                study = written_study(sheet, files)
            inputs = read_audit(study, files.folder, beside)
            written = _write_report(inputs, out.resolve() if out else scratch / "report")
        yield written


def _write_report(inputs: Inputs, folder: Path) -> WrittenReport:
    inputs.check_scores()
    settings, evidence = inputs.settings, evidence_of(inputs)
    document, items = build_with_items(evidence)
    html = render_html(document, items, settings.item_properties.part_formats, inputs.read_image)
    names = settings.judge_calibration.output.files
    write_whole(folder / names.labels, verdicts_jsonl(evidence))
    write_whole(folder / names.report_json, [report_json(document.to_json())])
    write_whole(folder / names.report_html, [html])
    return WrittenReport(document, folder, names)
