"""A finished study with every kind of question, as a release stored it. Never edit the dump."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from pytest import approx

from blindcal.report.document import build_report
from blindcal.runs.evidence import gather
from blindcal.runs.services import Services
from tests.support.runs import RunHandle

OF_THE_MOMENT = ("built_at", "version", "exposures", "methods")


def leaves(found, path=()):
    if isinstance(found, dict | list):
        for key, part in found.items() if isinstance(found, dict) else enumerate(found):
            if key not in OF_THE_MOMENT:
                yield from leaves(part, (*path, key))
    else:
        yield path, found


def test_it_opens_and_gives_the_same_report(environment):
    with closing(sqlite3.connect(environment.data_dir / "blindcal.sqlite")) as connection:
        connection.executescript(Path(__file__).with_name("finished_study.sql").read_text("utf-8"))
    services = Services.open(environment)
    with closing(services.database):
        run = RunHandle(services, 1)
        evidence = run.read(lambda session: gather(session, run.row, interim=False))
        stored = dict(leaves(run.report))
    rebuilt = dict(leaves(json.loads(json.dumps(build_report(evidence)))))
    assert len({kind for path, kind in stored.items() if path[2:] == ("kind",)}) == 5
    assert {path: rebuilt.get(path) for path in stored} == approx(stored)
