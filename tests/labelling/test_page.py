from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.labelling.disputes import adjudicated_labels
from tests.support.browser import submit_sign_in


def radio(name, *labels):
    return {"annotation_type": "radio", "name": name, "labels": labels}


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def text(page):
    return page.locator(".item-text").text_content()


def saved(page, study, field="value"):
    expect(page.locator("#saved")).to_have_text("Saved")
    return [getattr(label, field) for label in study.labels()]


def test_one_key_an_item_leads_an_admin_to_the_overview(open_study, start):
    study = open_study(5)
    page = start(study, "admin")
    seen = []
    for key in "12121":
        seen.append(text(page))
        press(page, key)
    expect(page.get_by_role("link", name="Go to the overview")).to_have_attribute(
        "href", "/studies/1"
    )
    expect(page.locator("#count")).to_have_text("5 of 5 labelled")
    assert saved(page, study) == ["pos", "neg", "pos", "neg", "pos"]
    assert [f"Text {study.items.index(item)}" for item in saved(page, study, "item_id")] == seen


def test_back_shows_the_answer_and_can_change_it_even_after_a_reload(open_study, start):
    study = open_study()
    page = start(study)
    first = text(page)
    press(page, "1")
    second = text(page)
    assert saved(page, study) == ["pos"]
    page.reload()
    page.wait_for_selector("#desk[data-ready]")
    press(page, "ArrowLeft")
    expect(page.get_by_role("button", name="pos", pressed=True)).to_be_visible()
    assert text(page) == first
    press(page, "2")
    assert (saved(page, study), text(page)) == (["neg"], second)


def test_undo_returns_to_the_item_and_leaves_no_label(open_study, start):
    study = open_study()
    page = start(study)
    first = text(page)
    press(page, "1", "2", "u", "u")
    assert (saved(page, study), text(page)) == ([], first)


def test_enter_and_digits_typed_in_the_note_stay_in_the_note_on_this_item(open_study, start):
    study = open_study()
    page = start(study)
    first = text(page)
    press(page, "n", "1", "Enter", "s", "Escape")
    assert text(page) == first
    press(page, "2", "1")
    assert saved(page, study, "note") == ["1\ns", ""]
    press(page, "ArrowLeft", "n", "x", "Escape")
    assert saved(page, study, "note") == ["1\ns", "x"]


def test_a_skipped_item_can_be_taken_up_again_at_the_end(open_study, start):
    study = open_study(2)
    page = start(study)
    first = text(page)
    press(page, "s", "1")
    page.get_by_role("button", name="Return to skipped items").click()
    assert text(page) == first
    press(page, "2")
    expect(page.get_by_text("All done.")).to_be_visible()
    assert saved(page, study) == ["pos", "neg"]


def test_the_list_of_keys_opens_and_no_key_answers_behind_it(open_study, start):
    page = start(open_study())
    first = text(page)
    press(page, "?", "1")
    expect(page.get_by_role("dialog")).to_contain_text("Undo your last answer")
    press(page, "Escape")
    assert text(page) == first


def test_a_held_key_or_a_double_click_answers_one_item(open_study, start):
    study = open_study()
    page = start(study)
    page.keyboard.down("1")
    page.keyboard.down("1")
    page.get_by_role("button", name="neg").dblclick()
    assert saved(page, study) == ["pos", "neg"]


def test_a_dropped_connection_is_announced_and_loses_nothing(open_study, start):
    study = open_study()
    page = start(study)
    page.context.set_offline(True)
    press(page, "1", "2", "1")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#saved")).to_have_text("3 not saved yet")
    page.context.set_offline(False)
    assert saved(page, study) == ["pos", "neg", "pos"]
    expect(page.locator(".item-text")).to_be_visible()
    expect(page.locator("#trouble")).to_be_hidden()


def test_answers_given_after_the_session_expired_are_saved_on_signing_in(
    open_study, start, live_server
):
    study = open_study()
    page = start(study)
    page.context.clear_cookies()
    press(page, "2", "1")
    expect(page.locator("#trouble")).to_contain_text("when you sign in as annotator")
    page.get_by_role("link", name="Sign in again").click()
    submit_sign_in(page, live_server.url, "annotator")
    page.goto(live_server.url + study.url)
    expect(page.locator("#count")).to_have_text("2 of 6 labelled")
    assert [label.value for label in study.labels()] == ["neg", "pos"]


def test_in_two_tabs_the_later_answer_stands_though_it_arrives_first(open_study, start, new_page):
    study = open_study()
    slow = new_page()
    # Before the page loads: Chromium applies a route to an open page only after a delay.
    slow.route("**/answers?*", lambda route: route.abort())
    start(study, page=slow)
    quick = slow.context.new_page()
    quick.goto(slow.url)
    quick.wait_for_selector("#desk[data-ready]")
    press(slow, "2")
    expect(slow.locator("#saved")).to_have_text("1 not saved yet")
    quick.reload()
    expect(quick.locator("#count")).to_have_text("1 of 6 labelled")
    press(quick, "ArrowLeft", "1")
    assert saved(quick, study) == ["pos"]
    slow.unroute("**/answers?*")
    assert saved(slow, study) == ["pos"]


def test_keys_go_to_each_question_in_turn_and_shift_reaches_a_taken_letter(open_study, start):
    safe = radio("safe", {"name": "yes", "key_value": "y"}, {"name": "no", "key_value": "N"})
    study = open_study(schemes=[safe, radio("errors", "0", "1")])
    page = start(study)
    first = text(page)
    press(page, "n")
    assert text(page) == first
    press(page, "0")
    assert text(page) != first
    assert saved(page, study) == ["no", "0"]
    press(page, "Shift+N")
    expect(page.get_by_label("Note on this item")).to_be_focused()


def test_markup_and_indentation_are_shown_as_typed(open_study, start):
    typed = '\n</script><script>x()</script><span style="display:none">hi</span>\n\tif a:\n    b'
    page = start(open_study([typed, f"{typed} "]))
    for _ in range(2):  # The first comes in the page, the second as JSON.
        assert page.locator(".item-text").inner_text().rstrip(" ") == typed
        press(page, "1")


def test_labelling_works_by_touch_on_a_phone_without_faults_of_access(open_study, start, new_page):
    study = open_study(["x" * 300])
    phone = new_page(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    start(study, page=phone)
    assert phone.evaluate("document.documentElement.scrollWidth") == 375
    assert Axe().run(phone).response["violations"] == []
    phone.get_by_role("button", name="neg").tap()
    assert saved(phone, study) == ["neg"]


def test_guidelines_are_markdown_in_which_html_stays_text(open_study, start):
    guidelines = (
        "**Curt** is <b>fine</b>. ![x](/x.png) [y](javascript:z)\n\n> Thanks.\n\n|a|\n|-:|\n|b|"
    )
    scheme = {"annotation_type": "radio", "name": "q", "labels": ["a", "b"]}
    page = start(open_study(schemes=[scheme | {"guidelines": guidelines}]))
    press(page, "g")
    shown = page.get_by_role("dialog", name="Guidelines")
    expect(shown).to_contain_text("Curt is <b>fine</b>.")
    expect(shown.locator("strong, blockquote, td")).to_have_text(["Curt", "Thanks.", "b"])
    expect(shown.locator("b, img, [href^=javascript]")).to_have_count(0)
    press(page, "1", "g")
    expect(shown).to_be_hidden()
    expect(page.locator("#count")).to_have_text("0 of 6 labelled")
    expect(page.locator("#saved")).to_be_empty()


def test_a_pair_is_adjudicated_by_key_in_the_terms_of_its_sides(
    open_study, sign_in, start, database
):
    pair = {"annotation_type": "pairwise", "name": "better"}
    study = open_study(4, raters=2, schemes=[pair], responses=("Answer A", "Answer B"))
    for name, value in (("first", "tie"), ("second", "A")):
        study.send(sign_in("annotator", name), *(study.answer(item, value) for item in study.items))
    page = start(study, "admin")
    page.goto(f"{page.url}/adjudicate")
    page.get_by_role("link", name="Start").click()
    for _ in study.items:
        page.wait_for_selector("#desk[data-ready]")
        b_is_left = "Answer B" in page.locator(".responses section").first.inner_text()
        with page.expect_navigation():
            page.keyboard.press("1" if b_is_left else "3")
    with database.read() as session:
        assert [each.value for each in adjudicated_labels(session, study.scope).values()] == [
            "B"
        ] * 4


def test_items_that_others_hold_are_not_in_a_finished_persons_total(open_study, start):
    study = open_study(4)
    start(study, "admin")
    page = start(study)
    press(page, "1")
    expect(page.locator("#count")).to_have_text("1 of 1 labelled")
