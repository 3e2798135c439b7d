"""A group link and a practice round in the browser, from the admin's set-up to the first label."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.pictures import data_address, picture
from tests.support.studies import SCHEME, make_items
from tests.support.web import PASSWORD

TOPICS = {"annotation_type": "multiselect", "name": "topics", "labels": ["food", "price"]}
STARS = {"annotation_type": "likert", "name": "stars", "size": 5}
SPANS = {"annotation_type": "span", "name": "errors", "labels": ["wrong"]}
PAIR = {"annotation_type": "pairwise", "name": "better"}


def check(page, name):
    faults = [each["id"] for each in Axe().run(page).response["violations"]]
    assert not faults, name
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def press(page, *keys):
    page.wait_for_selector("#desk[data-ready]")
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.parametrize("width", [1280, 375])
def test_from_a_group_link_through_practice_to_labelling(
    make_run, live_server, sign_in_page, new_page, width
):
    make_run(annotation_schemes=[SCHEME, TOPICS], sampling={"sample_size": 6})
    options = {"viewport": {"width": width, "height": 800}, "bypass_csp": True}
    admin = sign_in_page("admin", page=new_page(**options))
    admin.goto(f"{live_server.url}/studies/1/team")
    admin.click("text=Add practice items")
    admin.click("button:text('Pick an item')")
    press(admin, "1")
    admin.fill("#explanation", "The writer is *pleased*, and names the food.")
    admin.click("text=Save the practice item")
    expect(admin.locator("#unsaved")).to_contain_text("Answer every question")
    admin.click(".option[value=food]")
    check(admin, "answer")
    admin.click("text=Save the practice item")
    admin.click("a:text('Write an item')")
    admin.fill("#cell-0", "Oh great, <b>cold</b> again.")
    check(admin, "write")
    admin.click("text=Continue")
    press(admin, "2", "-")
    admin.click("text=Save the practice item")
    expect(admin.locator("tbody tr")).to_have_count(2)
    check(admin, "list")
    admin.goto(f"{live_server.url}/studies/1/team")
    admin.click("button:text('Create a group link')")
    check(admin, "dialog")
    admin.click("text=Create the link")

    page = new_page(**options)
    page.goto(admin.input_value("#link"))
    page.fill("#name", "Ada")
    page.fill("#password", PASSWORD)
    check(page, "join")
    page.press("#password", "Enter")
    press(page, "2", "u", "1", "2")
    check(page, "before")
    page.keyboard.press("Enter")
    expect(page.locator("#feedback em")).to_have_text("pleased")
    expect(page.locator("#feedback .badge")).to_have_text(
        ["Same as the admin", "Different from the admin"]
    )
    check(page, "after")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("Practice item 2 of 2")
    press(page)
    page.context.set_offline(True)
    press(page, "2", "-")
    expect(page.locator("#unsaved")).to_contain_text("could not be reached")
    page.context.set_offline(False)
    press(page, "2")
    page.wait_for_selector("#feedback")
    press(page, "ArrowRight")
    expect(page.locator("main")).to_contain_text("3 of 4")
    check(page, "done")
    page.click("text=Go to labelling")
    press(page, "1", "-")
    expect(page.locator("#count")).to_have_text("1 of 6 labelled")
    check(page, "labelling")
    expect(admin.locator("#practice")).to_contain_text("3 of 4")
    check(admin, "team")


@pytest.mark.parametrize(
    ("scheme", "answer", "keys"),
    [
        (STARS, 4, ["4"]),
        (PAIR, "A", ["1"]),
        (SPANS, [{"start": 0, "end": 5, "label": "wrong"}], [".", "1", "Enter"]),
    ],
)
def test_each_kind_of_question_is_practised_with_its_keys(
    make_run, live_server, sign_in_page, scheme, answer, keys
):
    make_run(
        items=[item | {"a": "**First**", "b": "Second"} for item in make_items(4)],
        item_properties={"response_keys": ["a", "b"] if scheme is PAIR else []},
        annotation_schemes=[scheme],
        human={"practice": [{"id": "i1", "answers": {scheme["name"]: answer}}]},
    )
    page = sign_in_page("annotator")
    press(page, *keys)
    expect(page.locator("#feedback .badge")).to_have_text("Same as the admin")


def test_a_practice_item_has_the_parts_of_a_real_one(make_run, live_server, sign_in_page):
    chat = [{"role": "user", "content": "Is it red?"}, {"role": "assistant", "content": "**Yes**"}]
    shown = {"text": chat * 20, "notes": "**as typed**", "photo": data_address(picture())}
    make_run(
        items=[shown | {"id": "i0"}, shown | {"id": "i1", "text": "Another"}],
        item_properties={"context_keys": ["notes", "photo"], "formats": {"notes": "text"}},
        human={"practice": [{"id": "i0", "answers": {"sentiment": "positive"}}]},
    )
    annotator, admin = sign_in_page("annotator"), sign_in_page("admin")
    annotator.set_viewport_size({"width": 375, "height": 700})
    admin.goto(f"{live_server.url}/studies/1/practice")
    admin.click("text=1. Is it red?")
    for page in (admin, annotator):
        press(page, "2")
        if page is annotator:
            page.wait_for_selector("#feedback")
        expect(page.locator(".item-text strong").last).to_have_text("Yes")
        expect(page.locator(".item")).to_contain_text("**as typed**")
        expect(page.locator(".item img").first).to_have_js_property("naturalWidth", 40)
    press(annotator)
    expect(annotator.locator("#feedback")).to_be_in_viewport()
    press(annotator, "z")
    expect(annotator.locator("dialog[open] img")).to_be_visible()
