"""A study's name is a label, so changing it breaks nothing that leads to the study."""

import pytest

from blindcal.studies.lookup import was_deleted
from blindcal.studies.models import Study
from blindcal.web.wizard.drafts import study_joined_by
from blindcal.web.wizard.models import Draft
from tests.support.runs import verdict_rows
from tests.web.test_wizard import WIZARD, rows


@pytest.fixture
def run(make_run):
    return make_run(verdicts=verdict_rows())


def test_its_config_and_its_drafts_still_find_a_renamed_study(run, make_run, sign_in, services):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/from-run/{run.id}")
    admin.post("/studies/1/name", data={"name": " <b>订单</b> "})

    assert "&lt;b&gt;订单" in admin.get("/").text
    assert run.read(lambda session: study_joined_by(session, session.get(Draft, 1)).id) == 1
    assert make_run(verdicts=verdict_rows()).id == run.id
    assert [study.name for study in rows(services.database, Study)] == ["<b>订单</b>"]

    admin.post("/studies/1/delete", data={"name": "<b>订单</b>"})
    assert run.read(lambda session: was_deleted(session, "Orders"))


@pytest.mark.parametrize("name", [" ", "x" * 201, "a\0b"])
def test_a_name_that_a_config_could_not_have_is_refused(run, sign_in, services, name):
    refused = sign_in("admin").post("/studies/1/name", data={"name": name})
    assert refused.status_code == 400 and "1 to 200 characters" in refused.text
    assert rows(services.database, Study)[0].name == "Orders"


def test_an_admin_sees_the_name_while_labelling(run, sign_in_page, live_server):
    page = sign_in_page("admin")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{live_server.url}/annotate/1")
    page.wait_for_selector("#desk[data-ready]")
    assert page.locator(".crumbs a").last.evaluate("link => link.clientWidth >= link.scrollWidth")
