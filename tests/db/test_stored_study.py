"""A finished study with every kind of question, as a release stored it. Never edit the dump."""

import html
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from blindcal.runs.results.reports import keep_report
from blindcal.runs.services import Services
from tests.support.comparison import compare
from tests.support.runs import RunHandle

DUMP = Path(__file__).with_name("finished_study.sql")
REBUILD = """
from app.environment import Environment
from app.runs import models, reporting, services
opened = services.Services.open(Environment.read())
with opened.database.read() as session:
    run = session.get_one(models.Run, 1)
reporting.keep_report(opened, run, "tester")
"""


@pytest.fixture
def stored(environment):
    """Fills the database, and gives the report in it."""
    with closing(sqlite3.connect(environment.data_dir / "blindcal.sqlite")) as connection:
        connection.executescript(DUMP.read_text("utf-8"))
        return json.loads(connection.execute("SELECT document FROM reports").fetchone()[0])


@pytest.fixture
def services(stored, environment):
    services = Services.open(environment)
    with closing(services.database):
        yield services


def test_a_new_report_has_the_same_numbers_and_structure(stored, services, sign_in):
    keep_report(services, RunHandle(services, 1).row, "tester")
    rebuilt = sign_in("researcher").get("/reports/2/report.json").json
    assert len({found["kind"] for found in stored["schemes"].values()}) == 5
    # Writing the first report's files was itself an exposure.
    assert [seen["what"] for seen in rebuilt["run"]["exposures"]] == [
        "output files written to disk"
    ]
    rebuilt["run"]["exposures"].clear()
    # The release claimed enforced blinding for these imported labels.
    assert rebuilt["run"]["blinding"]["status"] == "unverified"
    rebuilt["run"]["blinding"] = stored["run"]["blinding"]
    found = compare(stored, rebuilt)
    assert (found.breaks, found.compared > 1000) == ([], True)


def test_what_was_stored_is_served_unchanged(stored, sign_in):
    assert sign_in("researcher").get("/reports/1/report.json").json == stored
    assert "output files written to disk" in sign_in("admin").get("/runs/1/team").text


def test_the_sentences_of_the_releases_report_display(stored, release, request):
    release.python(REBUILD)
    reader = request.getfixturevalue("sign_in")("researcher")  # only now is the database upgraded
    report = reader.get("/reports/2/report.json").json
    assert len(report["schemes"]) == 5
    # The copy without item text is drawn afresh from the stored report.
    page = html.unescape(reader.get("/reports/2/report.html?text=no").text)
    for found in report["schemes"].values():
        [judge] = found["judges"].values()
        sentences = (*judge["verdict"]["reasons"], *found["warnings"], found["methods"])
        assert [each for each in sentences if each not in page] == []


def test_the_releases_report_opens_in_chinese_with_its_own_sentences(stored, release, request):
    release.python(REBUILD)
    reader = request.getfixturevalue("sign_in")("researcher")
    methods = next(iter(reader.get("/reports/2/report.json").json["schemes"].values()))["methods"]
    for address in ("/reports/2", "/reports/2/report.html?language=zh"):
        page = html.unescape(reader.get(address, headers={"Accept-Language": "zh"}).text)
        assert '<html lang="zh">' in page and "准确率" in page and methods in page
