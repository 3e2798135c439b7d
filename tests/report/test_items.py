"""Every count leads to its items, in the file and in the app's browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from blindcal.report import file_items
from blindcal.report.browsing import ItemIndex
from blindcal.report.document import build_with_items
from blindcal.report.item_pages import page_of
from tests.report.evidence import evidence, html_of


def random_study(seed, size=80):
    rng = np.random.default_rng(seed)

    def some(letters, times=1):
        return ["".join(rng.choice([*letters], times)) for _ in range(size)]

    people = {"ann": some("ABC"), "bo": some("AABC")}
    judges = {"j": some("ABC?", 3), "k": some("AABC?.")}
    return evidence(people, judges, labels="ABC", groups=some("xyz"), human={"gold": "majority"})


@pytest.mark.parametrize("seed", range(5))
def test_each_count_of_the_report_is_the_number_of_its_items(seed):
    report, items = build_with_items(random_study(seed))
    question, index = report.schemes["q"], ItemIndex(items["q"])
    for name, judge in question.judges.items():

        def count(name=name, **filters):
            return len(index.matching({"judge": name, **filters}))

        assert judge.confusion.counts == [[count(human=h, said=s) for s in "ABC"] for h in "ABC"]
        for label, scores in judge.per_label.items():
            agreed = judge.confusion.agreed_on(label)
            assert count(extra=label) == scores.precision.n - agreed
            assert count(missed=label) == scores.recall.n - agreed
        for value, figure in judge.breakdowns[0].accuracy.items():
            assert count(show="compared", slice=f"thread: {value}") == figure.n
        for level in judge.calibration.levels:
            assert count(confidence=f"{level.confidence:.2f}") == level.accuracy.n
        funnel = judge.funnel
        assert count(people="tied") == funnel.tied_gold > 0
        assert (count(show="unreadable"), count(show="no_reply")) == (
            funnel.unreadable,
            funnel.no_reply,
        )
        assert count(show="compared") == funnel.counted
    assert len(index.matching({"people": "split"})) == question.counts.disputed


@pytest.mark.parametrize("query", [{}, {"judge": "j", "human": "A"}, {"q": "ITEM-1", "said": "B"}])
def test_the_count_beside_a_filter_is_what_choosing_it_gives(query):
    items = build_with_items(random_study(0))[1]["q"]
    choices = page_of(items, query, 1).choices
    assert {"judge", "show", "human", "said", "slice"} <= choices.keys()
    for facet, counts in choices.items():
        assert counts == {
            value: page_of(items, query | {facet: value}, 1).count for value in counts
        }


def test_a_narrow_search_counts_as_seeing_the_items_that_a_filter_hides():
    items = build_with_items(evidence({"ann": "AB" * 40}, {"j": "AA" * 40}))[1]["q"]
    page = page_of(items, {"q": "item-78"}, 1)
    assert (page.items, page.choices["show"]["agreements"], page.given_away) == ([], 1, {"item-78"})


@pytest.fixture
def two_judges(tmp_path):
    """The second judge's rare kind of error is the least sure."""
    second = [*["BB"] * 50, *["AA"] * 10, *["BAA"] * 3, *["BB"] * 57]
    judges = {"first": "B" * 5 + "A" * 85 + "B" * 30, "second": second}

    def address():
        path = tmp_path / "report.html"
        path.write_text(html_of(evidence({"ann": "A" * 60 + "B" * 60}, judges)), "utf-8")
        return path.as_uri()

    return address


def test_without_a_script_a_cell_leads_to_its_items_and_back(two_judges, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(two_judges())
    expect(page.locator(".view:visible")).to_have_count(1)
    page.get_by_role("radio", name="second").check()
    expect(page.locator(".answer:visible")).to_have_text("second does not meet the requirements")
    page.locator(".matrix:visible").get_by_role("link", name="3", exact=True).click()
    expect(page.get_by_role("heading", level=2)).to_have_text("3 items")
    shown = page.locator(".item:visible")
    expect(shown).to_have_count(3)
    expect(shown.first.locator("[data-of]:visible")).to_have_text("second A")
    shown.first.locator("summary").click()
    expect(shown.first.locator("dd").last).to_contain_text("A × 2, B × 1")
    page.go_back()
    expect(page.locator(".answer:visible")).to_contain_text("second")


def test_the_file_has_one_entry_an_item_and_can_be_searched(two_judges, page):
    page.goto(two_judges())
    page.get_by_role("link", name="Disagreements").click()
    shown = page.locator(".item:visible")
    expect(shown).to_have_count(35)
    page.get_by_role("radio", name="second").check()
    expect(shown).to_have_count(53)
    page.go_back()
    expect(page.get_by_role("radio", name="first")).to_be_checked()
    expect(shown.first.locator("[data-of]:visible")).to_contain_text("first")
    page.go_forward()
    page.get_by_role("searchbox").fill("item-4")
    expect(shown).to_have_count(11)
    expect(page.locator(".finder [role=status]")).to_have_text("Found: 11")
    assert page.locator(".item").count() == 120


def test_a_file_that_cannot_hold_every_item_gives_the_true_count(two_judges, page, monkeypatch):
    monkeypatch.setattr(file_items, "MOST_IN_THE_FILE", 40)
    page.goto(two_judges())
    page.get_by_role("radio", name="second").check()
    page.get_by_role("link", name="Disagreements").click()
    held = page.locator(".item:visible").count()
    said = re.compile(f"53 items.*This file holds {held} of them", re.S)
    expect(page.locator(".selection:visible")).to_contain_text(said)
    assert (page.locator(".item").count(), held >= 20) == (40, True)
