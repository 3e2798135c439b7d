import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.runs import lifecycle
from blindcal.runs.results.outputs import output_folder
from blindcal.runs.results.reports import make_report
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import SCHEME, make_items


@pytest.fixture
def study():
    """Two judges that are each wrong on 60 of 120 items."""
    return {
        "items": [item | {"topic": f"t{n % 3}"} for n, item in enumerate(make_items(120))],
        "item_properties": {"slice_keys": ["topic"]},
        "labels": label_rows(120),
        "verdicts": [
            *verdict_rows(120, "sunny", lambda n: "positive", raw='{"reason": "<b>Cheerful"}'),
            *verdict_rows(120, "gloomy", lambda n: "negative"),
        ],
    }


@pytest.fixture
def run(make_run, services, study):
    run = make_run(**study)
    make_report(services, run.id, "tester", close=True)
    return run


@pytest.mark.parametrize(("width", "colours"), [(375, "dark"), (1280, "light")])
def test_every_view_of_the_file_is_accessible_and_fits(run, services, new_page, width, colours):
    page = new_page(viewport={"width": width, "height": 800}, color_scheme=colours)
    page.goto((output_folder(services, run.row) / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('.how').forEach((each) => each.open = true)")
    links = page.get_by_role("navigation").get_by_role("link").all()
    assert len(links) > 5
    for link in links:
        link.click()
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def test_the_first_screen_answers_the_question(run, sign_in_page, live_server):
    page = sign_in_page("researcher")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{live_server.url}/reports/1")
    for text in ("Neither judge", "Accuracy", "Kappa", "Human–human agreement", "Blinding"):
        expect(page.locator(".verdict:visible").get_by_text(text).first).to_be_in_viewport(ratio=1)
    for part in (".compared", ".watch"):
        expect(page.locator(f"{part}:visible")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("navigation", name="Study")).to_be_visible()


def test_in_the_app_a_cell_leads_to_its_items_which_can_be_filtered(run, sign_in_page, live_server):
    page = sign_in_page("researcher")
    page.goto(f"{live_server.url}/reports/1")
    page.get_by_role("radio", name="sunny").check()
    page.locator(".matrix:visible .heat.error a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("60 items")
    page.get_by_label("Slice").select_option(label="topic: t0 (20)")
    expect(page.locator(".item")).to_have_count(20)
    page.get_by_role("searchbox").fill("order 3 was")
    page.keyboard.press("Enter")
    expect(page.locator(".item")).to_have_count(1)
    expect(page.locator(".item summary .reason")).to_have_text("<b>Cheerful")
    page.get_by_role("link", name="Back to the report").click()
    expect(page.get_by_role("radio", name="sunny")).to_be_checked()


def test_the_app_lists_each_item_once_and_keeps_the_released_filters(run, sign_in):
    reader = sign_in("researcher")

    def listed(**query):
        page = reader.get("/reports/1/disagreements", query_string=query).text
        return re.findall(r"<dd><code>(\w+)</code>", page)

    pages = [listed(page=page) for page in (1, 2, 3)]
    assert [*map(len, pages)] == [50, 50, 20]
    assert len({key for page in pages for key in page}) == 120
    assert len(listed(judge="sunny", slice="topic: t0", cell="negative → positive")) == 20
    assert listed(judge="gloomy", cell="negative → positive") == []


def test_with_several_questions_it_opens_on_a_table_of_them(make_run, services, page):
    schemes = [SCHEME | {"name": name} for name in ("tone", "mood")]
    labels = [row | {"scheme": name} for row in label_rows(30) for name in ("tone", "mood")]
    verdicts = [row | {"scheme": "tone"} for row in verdict_rows(30)]
    verdicts += [row | {"scheme": "mood"} for row in verdict_rows(30, label=lambda n: "positive")]
    run = make_run(items=30, annotation_schemes=schemes, labels=labels, verdicts=verdicts)
    make_report(services, run.id, "tester", close=True)
    page.goto((output_folder(services, run.row) / "report.html").as_uri())
    expect(page.locator(".overview td .badge")).to_have_text(["Pass", "Fail"])
    page.locator(".overview").get_by_role("link", name="mood").click()
    expect(page.locator(".answer:visible")).to_have_text("recorded does not meet the requirements")
    page.get_by_role("link", name="Disagreements").click()
    expect(page.locator(".item:visible")).to_have_count(15)


def test_a_report_for_sharing_has_no_item_text_and_no_reason(
    run, sign_in, make_run, study, services
):
    assert "Order " in sign_in("researcher").get("/reports/1/report.html").text
    shared = [sign_in("researcher").get("/reports/1/report.html?text=no").text]
    make_report(services, make_run(**study, output={"item_text": False}).id, "tester")
    shared += [path.read_text() for path in output_folder(services, run.row).glob("report.*")]
    assert [("Order " in text, "Cheerful" in text) for text in shared] == [(False, False)] * 3


def test_an_old_report_asks_before_it_shows_items_that_a_new_run_wants_labelled(
    run, make_run, study, sign_in, services
):
    admin = sign_in("admin")
    lifecycle.finish(services, run.id, "tester")
    make_run(**study, human={"num_raters": 2})
    at_stake = {"/report.html": 120, "/report.json": 40, "/disagreements": 50}
    for address, count in at_stake.items():
        assert f"{count} items that you could still label" in admin.get(f"/reports/1{address}").text
    # The page in the app names no item, so reading it leaves every item to label.
    page = admin.post("/reports/1", follow_redirects=True).text
    assert "Watch out for" in page and "Order " not in page
    assert "120 items that you could still label" in admin.get("/reports/1/report.html").text
