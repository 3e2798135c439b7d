"""The files that a report is written to."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from blindcal.analysis.evidence import Evidence
from blindcal.config.settings import OutputFiles
from blindcal.files.writing import as_jsonl

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument


class WrittenReport(NamedTuple):
    document: "ReportDocument"
    folder: Path
    names: OutputFiles


def report_json(document: Mapping[str, object]) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def verdicts_jsonl(evidence: Evidence) -> Iterator[str]:
    from blindcal.report.verdict_lines import verdict_lines

    return as_jsonl([], verdict_lines(evidence))
