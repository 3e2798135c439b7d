"""Where things stand on the labelling page, and what is shown when there is no item."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import delete

from blindcal.labelling.models import Queue
from tests.labelling.conftest import TONE
from tests.labelling.test_page import press, radio, saved
from tests.labelling.test_widgets import LIKERT, MULTISELECT, PAIRWISE, SPAN

LONG = "A line of five words.\n" * 200
CONTEXT = {"prompt": LONG, "passages": LONG * 2, "question": "Why?"}
DESK = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
SCROLLS = "e => e.scrollHeight > e.clientHeight"


def long_texts(count=3):
    return [f"{n} {LONG}" for n in range(count)]


@pytest.mark.parametrize("screen", [DESK, PHONE])
def test_each_question_comes_into_view_beside_long_text(open_study, start, new_page, screen):
    schemes = [radio(f"q{n}", f"yes{n}", f"no{n}") for n in range(9)]
    page = start(open_study(long_texts(), schemes=schemes), page=new_page(**screen))
    page.evaluate("scrollTo(0, 1500)")
    for n in range(9):
        assert page.evaluate("scrollY") == 1500
        expect(page.get_by_role("button", name=f"no{n}")).to_be_in_viewport(ratio=0.9)
        press(page, "1")


@pytest.mark.parametrize(("screen", "height"), [(DESK, 50), (PHONE, 90)])
def test_an_admins_header_is_small_and_holds_the_progress(
    open_study, start, new_page, screen, height
):
    study = open_study(name="A long name " * 9)
    page = start(study, "admin", page=new_page(**screen))
    press(page, "1")
    assert saved(page, study) == ["pos"]
    header = page.get_by_role("banner")
    assert header.bounding_box()["height"] <= height
    assert page.evaluate("document.documentElement.scrollWidth") == screen["viewport"]["width"]
    for part in (header.get_by_role("progressbar"), header.get_by_text("Saved", exact=True)):
        expect(part).to_be_in_viewport(ratio=1)


def test_long_context_is_folded_and_opens_beside_the_text(open_study, start, new_page):
    page = start(open_study(long_texts(), context=CONTEXT), page=new_page(**DESK))
    expect(page.locator(".fold summary")).to_have_text(
        ["prompt 1,000 words", "passages 2,000 words"]
    )
    expect(page.get_by_text("Why?")).to_be_visible()
    press(page, "c")
    panes = [*page.locator(".fold").all(), page.locator(".reading")]
    for pane in panes:
        expect(pane).to_be_in_viewport(ratio=1)
        assert pane.evaluate(SCROLLS)
    fold, _, text = (pane.bounding_box() for pane in panes)
    assert fold["x"] + fold["width"] < text["x"]
    assert Axe().run(page).response["violations"] == []


def test_what_is_open_stays_open_on_the_next_item_and_after_a_reload(open_study, start):
    study = open_study(context=CONTEXT, schemes=[MULTISELECT])
    page = start(study)
    opened = page.locator(".fold[open] summary bdi")
    page.get_by_text("passages", exact=True).click()
    press(page, "1", "Enter")
    assert saved(page, study) == [["a"]]
    expect(opened).to_have_text(["passages"])
    page.reload()
    expect(opened).to_have_text(["passages"])
    press(page, "c", "c", "-")
    expect(opened).to_have_text(["prompt", "passages"])


def test_the_heaviest_page_stays_under_100_kb(open_study, start):
    study = open_study(schemes=[TONE, LIKERT, MULTISELECT, SPAN, PAIRWISE], responses=("a", "b"))
    sizes = "performance.getEntries().reduce((sum, each) => sum + (each.decodedBodySize ?? 0), 0)"
    assert 50_000 < start(study, "admin").evaluate(sizes) < 100_000


@pytest.mark.parametrize("role", ["admin", "annotator"])
def test_a_study_that_is_not_open_says_why(open_study, sign_in, database, role):
    study = open_study()
    person = sign_in(role)
    study.close()
    closed = person.get(study.url)
    with database.write() as session:
        session.execute(delete(Queue))
    early = person.get(study.url)
    assert (closed.status_code, early.status_code) == (200, 200)
    assert "Labelling is closed" in closed.text
    assert "Labelling has not opened yet" in early.text
    assert ("Go to the overview" in early.text) == (role == "admin")
    assert person.get("/annotate/99").status_code == 404


def test_a_waiting_page_shows_the_first_item_when_labelling_opens(
    open_study, sign_in_page, live_server
):
    study = open_study()
    study.close()
    page = sign_in_page("annotator")
    page.goto(live_server.url + study.url)
    assert Axe().run(page).response["violations"] == []
    study.open()
    expect(page.locator(".item-text")).to_be_visible()
