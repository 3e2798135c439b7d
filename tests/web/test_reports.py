import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.runs import lifecycle
from blindcal.runs.reports import make_report, output_folder
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import make_items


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


def test_the_file_filters_its_disagreements_without_a_script(run, services, new_page):
    page = new_page(java_script_enabled=False, viewport={"width": 375, "height": 700})
    page.goto((output_folder(services, run.row) / "report.html").as_uri())
    shown = page.locator(".disagreement:visible")
    expect(shown).to_have_count(40)
    page.get_by_label("Gold → verdict").select_option(label="negative → positive")
    expect(shown).to_have_count(20)
    page.get_by_role("combobox", name="Judge").select_option(label="gloomy")
    expect(shown).to_have_count(0)


def test_the_report_is_accessible_and_fits_a_phone(run, services, new_page):
    page = new_page(viewport={"width": 375, "height": 700})
    page.goto((output_folder(services, run.row) / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    faults = Axe().run(page).response["violations"]
    assert [each["id"] for each in faults if each["impact"] in ("serious", "critical")] == []


def test_the_app_lists_every_disagreement_with_its_reason(run, sign_in):
    reader = sign_in("researcher")

    def listed(**query):
        return reader.get("/reports/1/disagreements", query_string=query).text

    pages = [listed(page=page).count('class="disagreement') for page in (1, 2, 3)]
    assert pages == [50, 50, 20]
    filtered = listed(judge="sunny", slice="topic: t0")
    assert "20 disagreements" in filtered and "&lt;b&gt;Cheerful" in filtered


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
    assert "40 items that you could still label" in admin.get("/reports/1").text
    assert "The disagreements" in admin.post("/reports/1", follow_redirects=True).text
