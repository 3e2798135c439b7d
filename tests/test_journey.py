"""The main job in a real browser, against a real server process."""

import json
import re

from playwright.sync_api import expect

from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import right_answer
from tests.support.studies import make_items
from tests.support.web import PASSWORD


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_the_first_link_to_the_report(serve, llm, new_page, tmp_path):
    llm.answer = lambda request: Reply(right_answer(request), delay=0.2)
    table = tmp_path / "orders.csv"
    table.write_text("id,text\n" + "".join("{id},{text}\n".format(**row) for row in make_items(8)))
    server = serve()

    admin = new_page()
    admin.goto(wait_until(lambda: re.search(r"http://\S+/\S{20,}", server.output))[0])
    admin.get_by_label("Name").fill("owner")
    admin.get_by_label("Password").fill(PASSWORD)
    click(admin, "Create account")

    admin.get_by_role("link", name="New study").click()
    admin.wait_for_url("**/judge_calibration/**")  # until the script that uploads has loaded
    admin.locator("input[type=file]").first.set_input_files(table)
    expect(admin.locator("#preview")).to_contain_text("Order 0 was great.")
    click(admin, "Continue")
    admin.get_by_label("Labels").fill("positive\nnegative")
    click(admin, "Continue")
    admin.get_by_label("Model", exact=True).fill("scripted")
    admin.get_by_label("Address").fill(llm.base_url())
    click(admin, "Continue")
    expect(admin.get_by_text("Reply read")).to_have_count(3)
    click(admin, "Start the study")
    admin.wait_for_url("**/studies/1")
    expect(admin.get_by_role("cell", name="40 of 40 calls")).to_be_visible()
    run_page = admin.url

    admin.get_by_role("link", name="Invite annotators", exact=True).click()
    admin.get_by_label("Name").fill("second")
    admin.get_by_role("checkbox", name="orders").check()
    click(admin, "Create invitation link")

    annotator = new_page()
    annotator.goto(admin.get_by_label("Send this link").input_value())
    annotator.get_by_label("Password").fill(PASSWORD)
    click(annotator, "Join")
    annotator.wait_for_selector("#desk[data-ready]")
    for _ in range(8):
        text = annotator.locator(".item-text").text_content()
        # One disagreement with the judge, on order 1.
        annotator.keyboard.press("1" if "great" in text or "Order 1 " in text else "2")
        expect(annotator.get_by_text(text, exact=True)).to_be_hidden()
    expect(annotator.locator("#saved")).to_have_text("Saved")

    admin.goto(run_page)
    click(admin, "Close labelling and see the report")
    admin.get_by_text("Download", exact=True).click()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="report.json").click()
    judge = json.loads(download.value.path().read_text())["schemes"]["label"]["judges"]["scripted"]
    assert judge["confusion"] == {"labels": ["positive", "negative"], "counts": [[4, 1], [0, 3]]}
    expect(admin.locator("body")).to_contain_text("scripted")

    admin.get_by_role("link", name="Overview").click()
    admin.get_by_text("More", exact=True).click()
    click(admin, "Finish…")
    click(admin, "Finish")
    expect(admin.get_by_role("heading", name="This run is complete")).to_be_visible()
    assert len(llm.requests) == 40
