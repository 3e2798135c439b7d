"""No template holds words that bypass gettext."""

import re
from html.parser import HTMLParser

import pytest
from jinja2 import Environment, nodes

from tests.support.studies import ROOT

TEMPLATES = ROOT / "templates"
GETTEXT = {"_", "ngettext", "pgettext"}
NOT_PROSE = {"code", "kbd", "pre", "script", "style"}
READ_ALOUD = {"alt", "aria-label", "data-label", "placeholder", "title"}
WORD = re.compile(r"(?<![\w.])(?!Blindcal)[A-Za-z]{2,}(?![\w.]*\.\w)")
"""Neither the product's name nor a file's."""
SENTENCE = re.compile(r"(?!Blindcal$)[A-Z][a-z]+\b")


class Prose(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found, self._depth = [], 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._depth += tag in NOT_PROSE
        self.found += [text for name, text in attributes if name in READ_ALOUD and text]

    def handle_endtag(self, tag):
        self._depth -= tag in NOT_PROSE

    def handle_data(self, text):
        if not self._depth:
            self.found.append(text.strip())


def untranslated(source):
    tree = Environment().parse(source)
    html = " ".join(each.data for each in tree.find_all(nodes.TemplateData))
    return [*filter(WORD.search, Prose(html).found), *filter(SENTENCE.match, literals(tree))]


def literals(node):
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        yield node.value
    is_gettext = isinstance(node, nodes.Call) and getattr(node.node, "name", None) in GETTEXT
    for child in node.kwargs if is_gettext else node.iter_child_nodes():
        yield from literals(child)


def test_words_are_found_in_text_attributes_and_arguments():
    source = """<p title="one">two {{ _("Fine", x="Four") }} <code>fine</code>{{ f("Five") }}</p>"""
    assert untranslated(source) == ["one", "two", "Four", "Five"]


@pytest.mark.parametrize(
    "name", sorted(str(path.relative_to(TEMPLATES)) for path in TEMPLATES.rglob("*.html"))
)
def test_every_word_goes_through_gettext(name):
    assert untranslated((TEMPLATES / name).read_text("utf-8")) == []
