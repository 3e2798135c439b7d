"""Forms, drafts and searches wait for an input method."""

from playwright.sync_api import expect

from tests.report.test_items import two_judges  # noqa: F401
from tests.support.ime import InputMethod
from tests.tuning.test_editor_in_the_browser import FIRST, opened  # noqa: F401
from tests.web.test_wizard import ITEMS, WIZARD


def test_a_draft_is_saved_only_with_settled_text(sign_in_page, live_server, tmp_path):
    (tmp_path / "订单.csv").write_text(ITEMS)
    page = sign_in_page("admin")
    page.goto(live_server.url + WIZARD)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "订单.csv")
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/questions")  # until the script that updates the preview has loaded
    page.get_by_label("Labels", exact=True).fill("")
    page.keyboard.type("是\n")
    expect(page.locator("#saved")).to_contain_text("aved")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    page.evaluate("""() => {
      const send = fetch;
      window.sent = [];
      window.fetch = (to, options) => (sent.push([...options.body.values()]), send(to, options));
    }""")
    ime, step = InputMethod(page), page.url
    page.keyboard.type("A")  # its save falls due during the composition
    ime.compose("zhengque")
    page.clock.run_for(1000)
    assert page.evaluate("sent") == []
    assert not ime.end_as_safari("Enter", "正确吗")
    page.clock.run_for(1000)
    (values,) = page.evaluate("sent")
    assert any(each.endswith("A正确吗") for each in values) and page.url == step


def test_a_prompt_is_not_tried_by_the_key_that_confirms_a_candidate(opened):  # noqa: F811
    page = opened()
    page.evaluate("addEventListener('submit', () => (window.isSent = true))")
    ime, box = InputMethod(page), page.get_by_role("textbox", name="Prompt")
    box.press("Control+End")
    ime.compose("zhuyi")
    expect(page.locator(".box .marks")).to_contain_text("zhuyi")
    assert "zhuyi" not in page.evaluate("JSON.stringify(localStorage)")
    ime.end("Enter", "注意", modifiers=2)
    assert not page.evaluate("window.isSent")
    page.reload()
    expect(box).to_have_value(FIRST + "注意")


def test_the_report_file_searches_for_settled_text_of_either_width(two_judges, page):  # noqa: F811
    page.goto(two_judges())
    page.get_by_role("link", name="Disagreements").click()
    page.get_by_role("searchbox").focus()
    ime, shown = InputMethod(page), page.locator(".item:visible")
    ime.compose("zzz")
    assert shown.count() == 35
    ime.end("Enter", "ｉｔｅｍ－")
    expect(page.locator(".finder [role=status]")).to_have_text("Found: 35")
