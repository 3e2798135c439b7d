"""The list of studies and drafts."""

import re

import pytest
from sqlalchemy import Engine, event

from blindcal.studies.models import Study
from blindcal.web.studies import home
from tests.runs.team import findings
from tests.support.runs import label_rows, verdict_rows


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def names(page):
    return re.findall(r'href="/studies/\d+"><bdi>([^<]+)', page.text)


def statements_of(client, address):
    found = []

    def note(_connection, _cursor, statement, *_):
        found.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    assert client.get(address).status_code == 200
    event.remove(Engine, "before_cursor_execute", note)
    return found


def test_it_shows_each_studys_state_progress_and_result(make_run, admin):
    done = make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60))
    findings(done, close=True)
    make_run(annotation_task_name="Open", labels=label_rows(3), sampling={"strategy": "all"})
    newer, older = admin.get("/").text.split("<tbody>")[1].split("</tr>")[:2]
    assert "Labelling" in newer and "3 of 12 labels" in newer
    assert "Report ready" in older and 'data-standing="pass"' in older


def test_a_draft_is_listed_for_admins_and_reopens(make_run, admin, sign_in):
    make_run()
    admin.post("/judge_calibration/admin/from-run/1")
    address = "/judge_calibration/admin/drafts/1"
    assert f'href="{address}"' in admin.get("/").text
    assert admin.get(address, follow_redirects=True).status_code == 200
    assert address not in admin.get("/?q=elsewhere").text
    assert address not in sign_in("researcher").get("/").text


@pytest.mark.parametrize(
    ("search", "found"),
    [("éTUDE", ["Étude"]), ("strict", ["Orders"]), ("%", []), (" ", ["Étude", "Orders"])],
)
def test_search_finds_a_study_by_its_name_or_its_judge(make_run, admin, search, found):
    make_run(verdicts=verdict_rows(judge="strict"))
    make_run(annotation_task_name="Étude")
    page = admin.get("/", query_string={"q": search})
    assert names(page) == found
    assert ("Nothing matches" in page.text) == (not found)


def test_an_empty_install_leads_to_a_new_study(admin, sign_in):
    assert 'href="/judge_calibration/admin"' in admin.get("/").text
    assert "Ask an admin" in sign_in("researcher").get("/").text


def test_its_cost_follows_the_page_and_no_report_is_read_twice(
    make_run, admin, database, monkeypatch
):
    monkeypatch.setattr(home, "PAGE_SIZE", 2)

    def add(name):
        run = make_run(annotation_task_name=name, verdicts=verdict_rows(), labels=label_rows())
        findings(run, close=True)

    def reads_a_report(statements):
        return any("reports.document" in each for each in statements)

    for name in "AB":
        add(name)
    assert reads_a_report(statements_of(admin, "/"))
    with_two = statements_of(admin, "/")
    assert not reads_a_report(with_two)

    with database.write() as session:
        session.add_all(Study(name=f"Study {number}") for number in range(196))
    for name in "CD":
        add(name)
    assert names(admin.get("/")) == ["D", "C"]
    assert len(statements_of(admin, "/")) == len(with_two)
    assert names(admin.get("/?page=999")) == ["B", "A"]
