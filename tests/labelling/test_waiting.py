"""What an annotator sees while there is nothing to label."""

from playwright.sync_api import expect
from sqlalchemy import func, select

from blindcal.labelling.models import Assignment
from blindcal.runs import lifecycle
from tests.support.runs import verdict_rows
from tests.support.web import PASSWORD


def test_only_someone_in_no_study_is_told_to_ask_an_admin(make_run, sign_in):
    outsider = sign_in("annotator", "outsider")
    name = make_run(verdicts=verdict_rows(), start=False).row.study.name
    page = sign_in("annotator").get("/annotate").text
    assert name in page and "has not opened yet" in page and "your admin to add" not in page
    page = outsider.get("/annotate").text
    assert "Ask your admin to add you" in page and name not in page


def test_the_list_follows_labelling_and_deals_no_item(make_run, sign_in_page, services):
    run = make_run(verdicts=verdict_rows(), start=False)
    page = sign_in_page("annotator")
    expect(page.locator("#studies")).to_contain_text("Labelling has not opened yet")
    lifecycle.start(services, run.id, "tester")
    expect(page.get_by_role("link", name="Label items")).to_be_visible()
    assert run.read(lambda session: session.scalar(select(func.count(Assignment.rater)))) == 0
    lifecycle.stop_labelling(services, run.id, "tester")
    expect(page.locator("#studies")).to_contain_text("Labelling is closed")


def test_someone_who_is_signed_out_while_waiting_signs_in_and_returns(
    make_run, sign_in_page, live_server
):
    make_run(verdicts=verdict_rows(), start=False)
    page = sign_in_page("annotator")
    page.goto(f"{live_server.url}/annotate/1")
    page.context.clear_cookies()
    page.fill("[name=name]", "annotator")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.wait_for_url(f"{live_server.url}/annotate/1")
