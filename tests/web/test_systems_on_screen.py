"""Comparing systems in the browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.files.writing import as_jsonl
from tests.support.systems import answers


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text("".join(as_jsonl([], answers())))
    return path


def test_a_biased_judge_picks_the_wrong_winner_raw_and_not_once_corrected(
    sign_in_page, live_server, table
):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/judge_calibration/admin")
    page.set_input_files("[name=table]", table)
    page.get_by_label("System", exact=True).select_option("system")
    page.get_by_label("Group", exact=True).select_option("input")
    page.locator("[name=slices][value=topic]").check()
    page.get_by_role("button", name="Build the report").click()

    line = page.locator("#q1-summary .finding")
    expect(line).to_contain_text("new is better than old. The judge alone points the other way")
    expect(line).to_be_in_viewport()
    line.get_by_role("link").click()

    def shown(system, column):
        row = page.get_by_role("rowheader", name=system, exact=True).locator("..")
        return int(row.locator(f"[data-label='{column}'] strong").inner_text().rstrip("%"))

    assert shown("old", "Judge alone") > shown("new", "Judge alone")
    assert shown("old", "Corrected") < shown("new", "Corrected")
    expect(page.locator("#q1-systems")).to_contain_text("paired, 150 labelled inputs")
    assert Axe().run(page).violations_count == 0
    page.get_by_role("link", name="Rates by slice").click()
    expect(page.locator("#q1-slices")).to_contain_text("Too few human labels: 6 of the 10 needed")
    assert Axe().run(page).violations_count == 0

    page.set_viewport_size({"width": 375, "height": 700})
    page.go_back()
    expect(page.locator("#q1-systems .interval").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_wizard_says_whether_the_comparison_is_paired(sign_in_page, live_server, table):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/judge_calibration/admin")
    page.get_by_label("File of items").set_input_files(table)
    expect(page.locator("#preview")).to_contain_text("Answer number")
    page.get_by_text("Systems and groups").click()
    page.locator("[name=item_properties-system_keys][value=system]").check()
    expect(page.locator("#pairing")).to_contain_text("2 systems is not paired")
    page.get_by_label("Group column").select_option("input")
    expect(page.locator("#pairing")).to_contain_text("2 systems is paired")
    page.get_by_label("Group column").select_option("topic")
    expect(page.locator("#pairing")).to_contain_text("The sample is not paired")
    assert Axe().run(page).violations_count == 0
