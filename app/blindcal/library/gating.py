"""Tests a config's judges against their reports, without a call."""

from collections.abc import Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypedDict

from sqlalchemy.exc import OperationalError

from blindcal.config.settings import Settings
from blindcal.db.database import explain
from blindcal.decisions.gate import NO_REPORT, NO_REPORT_IN, NO_STUDY, Decision, check_all
from blindcal.decisions.standing import Standing, worst
from blindcal.environment import Environment
from blindcal.errors import BlindcalError, InputError
from blindcal.library.configs import load_inputs
from blindcal.library.observer import Observer
from blindcal.library.tables import tables_as_files
from blindcal.library.wording import errors_in_python, in_python
from blindcal.messages import verbatim
from blindcal.overview import standings
from blindcal.report.document import read_report
from blindcal.runs.creation.prompt_language import as_in_report, as_in_study
from blindcal.runs.services import Services
from blindcal.studies.lookup import find_study, study_to_read


class GateRow(TypedDict):
    judge: str
    question: str
    status: Standing
    reason: str


@dataclass(frozen=True)
class GateResult:
    """What `gate` returns. It is true only for a pass, so it can be asserted."""

    status: Standing
    decisions: list[GateRow]

    def __bool__(self) -> bool:
        return self.status == "pass"

    def __repr__(self) -> str:
        lines = ("{judge}, {question}: {status}. {reason}".format(**row) for row in self.decisions)
        return "\n".join([f"Gate: {self.status}", *lines])


def gate(
    config: str | PathLike[str] | Mapping[str, object],
    *,
    report: str | PathLike[str] | None = None,
    judge: str | None = None,
    study: str | None = None,
) -> GateResult:
    """Test a config's judges, as they are now, against its requirements, as `blindcal gate` does.

    `config` is what `run` takes. `report` is a `report.json` to read in place of the data folder.
    No judge is called.
    """
    loaded = tables_as_files(config) if isinstance(config, Mapping) else nullcontext(Path(config))
    file = None if report is None else Path(report)
    try:
        with errors_in_python(), loaded as source:
            _, found = gate_config(source, Observer(), judge, file, study)
    except OperationalError as error:
        raise BlindcalError(explain(error)) from None
    rows = [
        GateRow(
            judge=e.judge, question=e.question, status=e.status, reason=str(in_python(e.reason))
        )
        for e in found
    ]
    return GateResult(worst(each.status for each in found), rows)


def gate_config(
    config: Path | Mapping[str, object],
    observer: Observer,
    judge: str | None,
    report: Path | None,
    study: str | None,
) -> tuple[Settings, list[Decision]]:
    inputs = load_inputs(config, observer, needs_keys=False)
    if not any(judge in (None, name) for name in inputs.fingerprints):
        known = ", ".join(inputs.fingerprints) or "none"
        where = config.name if isinstance(config, Path) else "the config"
        raise InputError(verbatim(f"There is no such judge. The judges in {where} are: {known}."))
    if report:
        document = read_report(report)
        inputs = as_in_report(inputs, [each.fingerprint for each in document.run.judges.values()])
        found = check_all(inputs.settings, inputs.fingerprints, [document], judge, inputs.judges)
        return inputs.settings, found
    services, name = Services.open(Environment.read()), inputs.settings.annotation_task_name
    with closing(services.database):
        with services.database.read() as session:
            own = find_study(session, study) if study else study_to_read(session, name)
        study_id = own.id if own else None
        inputs = as_in_study(services, inputs, study_id)
        found = standings.gate(
            services, study_id, inputs.settings, inputs.fingerprints, judge, inputs.judges
        )
    missing = NO_REPORT_IN(name=own.name, id=own.id) if own else NO_STUDY(name=name)
    return inputs.settings, [
        each._replace(reason=missing) if each.reason.code == NO_REPORT.code else each
        for each in found
    ]
