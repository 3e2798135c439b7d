import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.labelling.conftest import TONE
from tests.labelling.test_page import press
from tests.labelling.test_unsaved_work import adjudicated
from tests.labelling.test_widgets import SPAN

ONE = {"start": 0, "end": 3, "label": "x"}
TWO = {"start": 4, "end": 7, "label": "y"}


@pytest.fixture
def adjudicate(open_study, sign_in, start):
    def adjudicate(texts, scheme, *answers):
        study = open_study(texts, raters=len(answers), schemes=[scheme])
        for n, value in enumerate(answers):
            given = (study.answer(item, value) for item in study.items)
            study.send(sign_in("annotator", f"rater{n}"), *given)
        page = start(study, "admin")
        page.get_by_role("link", name="Go to the disagreements").click()
        page.get_by_role("link", name="Start").click()
        page.wait_for_selector("#desk[data-ready]")
        return study, page

    return adjudicate


def leave_by(page, key):
    with page.expect_navigation():
        press(page, key)


def test_each_persons_spans_are_highlighted_and_can_be_taken_over_and_undone(adjudicate):
    study, page = adjudicate(["one two three"], SPAN, [ONE], [TWO], [])
    expect(page.locator("#said mark")).to_have_text(["one", "two"])
    expect(page.get_by_text("One person marked nothing")).to_be_visible()
    own = page.locator(".item-text mark")
    for button in page.get_by_role("button", name="Add these spans").all():
        button.click()
    expect(own).to_have_text(["one", "two"])
    assert Axe().run(page).response["violations"] == []
    press(page, "Backspace", "Backspace", "u")
    expect(own).to_have_text(["one"])
    press(page, "u", "u")
    leave_by(page, "Enter")
    assert adjudicated(study) == [[ONE]]


def test_undo_leads_back_to_the_stored_spans(adjudicate):
    _, page = adjudicate(["one two", "one two three"], SPAN, [ONE], [TWO])
    press(page, ".", "1")
    leave_by(page, "Enter")
    page.wait_for_selector("#desk[data-ready]")
    leave_by(page, "ArrowLeft")
    page.wait_for_selector("#desk[data-ready]")
    press(page, "Backspace")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    press(page, "u")
    expect(page.locator(".item-text mark")).to_have_text(["one"])
    expect(page.locator("#saved")).to_be_empty()


def test_back_reopens_the_last_decision_and_no_key_answers_behind_a_dialog(adjudicate):
    study, page = adjudicate(2, TONE, "pos", "neg")
    press(page, "?", "2", "Escape")
    for key in ("1", "ArrowLeft"):
        leave_by(page, key)
        page.wait_for_selector("#desk[data-ready]")
    expect(page.get_by_role("button", name="pos", pressed=True)).to_be_visible()
    leave_by(page, "2")
    assert adjudicated(study) == ["neg"]
