import json
import re
from xml.etree import ElementTree

import pytest

from blindcal.report.document import ReportDocument, build_report
from blindcal.report.html import render_html
from tests.report.evidence import evidence


def page(*args, **kwargs):
    stored = json.dumps(
        build_report(evidence(*args, **kwargs)).to_stored(), allow_nan=False, sort_keys=True
    )
    return render_html(ReportDocument.model_validate_json(stored))


@pytest.mark.parametrize(
    ("people", "judges", "says"),
    [
        ({"ann": "AB" * 30}, {"j": "AB" * 30}, "j meets the requirements"),
        ({"ann": "AB" * 30}, {"j": "A" * 60}, "j does not meet the requirements"),
        ({"ann": "A"}, {"j": "A"}, "only 1 gold item"),
        ({"ann": "AB"}, {"j": "??"}, "0 of 2 items"),
        ({"ann": "AB", "bo": "AA"}, {}, "covers the people only"),
        ({}, {"j": "AB"}, "No sampled item has a usable label"),
    ],
)
def test_the_page_states_its_finding_however_little_there_is(people, judges, says):
    html = page(people, judges)
    assert says in html and "Support replies from May." in html
    assert not re.search(r"\b(None|NaN|nan)\b", html)


def test_names_stay_text_and_the_page_needs_nothing_else():
    odd, label = "</svg><script>", "<img src=x>"
    html = page(
        {odd: ["A", label]}, {odd: [["A", "A", label], [label]], "'\"]": "AA"}, labels=["A", label]
    )
    assert not re.search(r'<script|<img|<link|href="(?!#)|url\(', html)
    charts = re.findall(r'<div class="(?:intervals|panels)".*?\n</div>', html, re.S)
    assert len(charts) == 2
    assert all({odd, "'\"]"} <= set(ElementTree.fromstring(each).itertext()) for each in charts)
