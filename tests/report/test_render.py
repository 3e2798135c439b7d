import json
import re

import pytest
from playwright.sync_api import expect

from blindcal.report.document import ReportDocument, build_with_items
from blindcal.report.html import render_html
from tests.report.evidence import evidence, html_of
from tests.report.simulation import World


def html_after_storage(*args, **kwargs):
    report, items = build_with_items(evidence(*args, **kwargs))
    stored = json.dumps(report.to_stored(), allow_nan=False, sort_keys=True)
    return render_html(ReportDocument.model_validate_json(stored), items)


def words_of(html):
    return re.sub(r"<(style|script).*?</\1>", "", html, flags=re.S)


def views_of(html):
    return re.findall(r'class="view[ \w]*" id="(?:q1-)?(\w+)"', html)


@pytest.mark.parametrize(
    ("people", "judges", "says"),
    [
        ({"ann": "AB" * 30}, {"j": "AB" * 30}, "<bdi>j</bdi> meets the requirements, so you can"),
        ({"ann": "AB" * 30}, {"j": "A" * 60}, "<bdi>j</bdi> does not meet the requirements"),
        ({"ann": "AB" * 30}, {"j": "A" * 60, "k": "B" * 60}, "Neither judge meets"),
        ({"ann": "AB" * 30, "bo": "AABB" * 15}, {"j": "AB" * 30}, "disagree too much to be sure"),
        ({"ann": "A"}, {"j": "A"}, "only 1 labelled item"),
        ({"ann": "AB"}, {"j": "??"}, "0 of 2 items"),
        ({"ann": "AB", "bo": "AA"}, {}, "covers only the people"),
        ({}, {"j": "AB"}, "No sampled item has a usable label"),
    ],
)
def test_the_page_states_its_finding_however_little_there_is(people, judges, says):
    html = words_of(html_after_storage(people, judges))
    assert says in html and "Support replies from May." in html
    assert not re.search(r"\b(None(?! of)|NaN|nan|undefined)\b", html)


def test_a_view_with_nothing_to_show_is_absent():
    plain = html_of(evidence({"ann": "ABC" * 5}, {"j": "ABB" * 5}, labels="ABC"))
    assert views_of(plain) == ["summary", "errors", "rates", "humans", "items", "methods"]
    assert views_of(html_of(evidence({}, {"j": "AB"}))) == ["summary", "methods"]
    assert {"bias", "ranking"} <= {*views_of(html_of(World().question(0).evidence))}


def test_names_stay_text_and_the_page_needs_nothing_else(page):
    odd, label = "</style></svg><script>", "<img src=x>"
    judges = {odd: [["A", "A", label], [label]], "'\"]": "AA"}
    html = html_after_storage({odd: ["A", label]}, judges, labels=["A", label])
    assert not re.search(r'<img|<link|href="(?!#)|url\(', html)
    page.set_content(html)
    assert page.locator("script").count() == 1
    expect(page.locator(".judges label")).to_have_text([odd, "'\"]"])
    expect(page.get_by_role("columnheader", name=label)).to_be_visible()
