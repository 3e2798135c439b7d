"""Edit, try and watch, on one page."""

import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth
from tests.support.versions import by_prompt, number_in, reported_run

EDITOR = "/runs/1/improve?judge=scripted"
FIRST = "First, read the review.\n\nSay whether the customer is content.\n\n{item}"
SECOND = FIRST.replace("\n\n{item}", "\nSecond, count sarcasm as a complaint.\n\n{item}")


@pytest.fixture
def opened(worker, make_run, llm, sign_in, sign_in_page, new_page, live_server):
    def open_editor(test_share=0, **options):
        judge = {"prompt": FIRST, "max_concurrency": 24, "price": {"input": 5, "output": 15}}
        reported_run(make_run, llm, sign_in, judge, test_share=test_share)
        page = sign_in_page("admin", page=new_page(**options))
        page.goto(live_server.url + EDITOR)
        return page

    return open_editor


def card(page, number):
    return page.locator(".item", has_text=f"Because <{number}>")


def test_items_turn_in_place_and_nothing_typed_is_lost(opened, llm):
    page, go_on = opened(), threading.Event()
    held = (6, 8)  # fewer than the opening calls, which go out in any order
    llm.answer = lambda each: (number_in(each) not in held or go_on.wait(60)) and by_prompt(each)
    box = page.get_by_role("textbox", name="Prompt")
    box.fill(SECOND)
    page.reload()
    expect(box).to_have_value(SECOND)
    expect(page.locator("#untried")).to_be_visible()
    page.evaluate("window.isTheSamePage = true")
    box.press("Control+Enter")
    expect(card(page, 2)).to_have_attribute("data-state", "fixed")
    expect(card(page, 3)).to_have_attribute("data-state", "broken")
    expect(card(page, 8)).to_have_attribute("data-state", "waiting")
    expect(page.locator("#untried")).to_be_hidden()
    expect(page.locator("#prompt-head summary")).to_have_text("Run 2")
    card(page, 2).evaluate("card => card.isUntouched = true")
    card(page, 6).get_by_label("Use as an example").check()
    box.fill("Third {item}")
    go_on.set()
    expect(page.get_by_role("link", name="Read its report")).to_be_visible()
    expect(page.locator(".change")).to_contain_text("17 percentage points (95% interval")
    expect(card(page, 8)).to_have_attribute("data-state", "fixed")
    expect(card(page, 6).get_by_label("Use as an example")).to_be_checked()
    assert card(page, 2).evaluate("card => card.isUntouched && window.isTheSamePage")
    expect(box).to_be_focused()

    page.go_back()
    expect(box).to_have_value(FIRST)
    page.go_forward()
    expect(box).to_have_value("Third {item}")
    page.click("#items nav >> text=Broken")
    expect(page.locator(".item")).to_have_count(4)
    page.click("#try")
    expect(page.locator("#figures h2")).to_have_text("Run 3 compared with run 2")
    assert "Answer: positive" in llm.requests[-1].prompt  # the tick outlived the filter
    page.click("text=Restore the version of run 2")
    expect(box).to_have_value(SECOND)
    expect(page.locator("#figures h2")).to_have_text("Run 4 compared with run 3")
    assert len(llm.requests) == 3 * 24


def test_the_page_outlasts_a_server_that_does_not_answer(opened):
    page = opened()
    page.fill("[name=prompt]", SECOND)
    page.context.set_offline(True)
    page.click("#try")
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    page.click("#try")
    expect(page.locator(".change")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()


def test_it_works_without_scripts(opened, services):
    page = opened(java_script_enabled=False)
    page.fill("[name=prompt]", "Third {itme}")
    card(page, 2).get_by_label("Use as an example").check()
    page.click("#try")
    page.click("text=Try it anyway")
    page.wait_for_url("**/runs/2/improve*")
    assert RunHandle(services, 2).wait().row.settings.judge_calibration.anchors == ["i2"]
    page.reload()
    expect(page.locator("[data-state=fixed]")).to_have_count(11)


@pytest.mark.parametrize(("width", "colours"), [(1280, "light"), (375, "dark")])
def test_it_is_accessible_and_leads_to_the_held_out_set(opened, width, colours):
    page = opened(0.25, viewport={"width": width, "height": 800}, color_scheme=colours)
    page.fill("[name=prompt]", SECOND)
    page.click("#try")
    expect(page.locator("[data-opens=open-holdout]")).to_be_visible()
    expect(page.locator(".change")).to_be_visible()
    expect(page.get_by_role("link", name="Read its report")).to_be_visible()
    page.click("text=Preview the request")
    expect(page.locator("#request pre")).to_contain_text("count sarcasm")
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.click("[data-opens=open-holdout]")
    page.click("dialog .primary")
    page.wait_for_url("**/reports/*")


def test_a_card_has_notes_and_doubts(worker, make_run, llm, sign_in, sign_in_page, live_server):
    llm.answer = by_prompt
    run = make_run(items=4, models=[llm.judge()], k_samples=1).wait()
    person = Person(sign_in("annotator"), run)
    person.label(truth)
    person.answer("i2", "positive", note="It is <b>ironic</b>")
    findings(run, close=True)
    page = sign_in_page("admin")
    page.goto(live_server.url + EDITOR)
    expect(card(page, 2)).to_contain_text("Annotator’s note: “It is <b>ironic</b>”")
    card(page, 2).get_by_role("button", name="Doubt the human label").click()
    expect(card(page, 2)).to_contain_text("Sent to adjudication")
    expect(page.locator(".kind h3")).to_have_text(
        "People said “positive”, the judge said “negative”"
    )
