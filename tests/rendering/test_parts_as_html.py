"""The macros of templates/parts.html, in the strict environment of report.html."""

import json
import random
import re
from html.parser import HTMLParser

import pytest

from blindcal.items.images import Image
from blindcal.items.parts import parse
from blindcal.rendering import markdown
from blindcal.rendering.code import LEXERS, _names
from blindcal.report.html import _environment

CAT = Image("c" * 64, "image/png", 2000, 1000)
TAGS = {
    *("a", "bdi", "blockquote", "br", "button", "code", "details", "div", "em", "hr", "img", "li"),
    *("ol", "p", "pre", "s", "span", "strong", "summary", "table", "tbody", "td", "th", "thead"),
    *("tr", "ul"),
}


class Shown(HTMLParser):
    def __init__(self, source, given=None, **options):
        super().__init__()
        source = source if isinstance(source, str) else json.dumps(source)
        macro = _environment().get_template("parts.html").module.part
        part = parse(source, given, [CAT])
        self.html = str(macro(part, lambda image: f"/images/{image.hash}", **options))
        self.tags, self.text = [], ""
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def test_markdown_has_tables_lists_line_breaks_and_coloured_code():
    source = "# Title\none\ntwo\n\n|a||\n|-:|-|\n|1|2|\n\n3. x\n3. y\n\n```py\nif a<b: pass\n```"
    shown = Shown(source)
    assert "one<br>\ntwo" in shown.html
    assert shown.all("th") == [{"class": "align-right"}]
    assert shown.all("li") == [{"value": "3"}, {"value": "3"}]
    assert '<span class="code-keyword">if</span> a&lt;b' in shown.html
    assert not shown.all("h1")


@pytest.mark.parametrize(
    ("source", "links", "text"),
    [
        ("[bank.com](http://evil.test)", ["http://evil.test"], "bank.com (http://evil.test)"),
        ("<mailto:a@b.test>", ["mailto:a@b.test"], "mailto:a@b.test"),
        ("[a](http://аpple.test)", ["http://xn--pple-43d.test"], "a (http://xn--pple-43d.test)"),
        ("[a](JavaScript:x)", [], "a (JavaScript:x)"),
        ("[a](java&#115;cript:x)", [], "a (javascript:x)"),
        ("[a](/sign-out 'why')", [], "a (/sign-out “why”)"),
        ("[a](//evil.test)", [], "a (//evil.test)"),
        ("![cat](http://evil.test/a.png)", [], "Image not loaded: cat (http://evil.test/a.png)"),
        ("[1]: http://a.test", [], "[1]: http://a.test"),
        ("<b>a</b> &lt; <!-- b -->", [], "<b>a</b> &lt; <!-- b -->"),
    ],
)
def test_every_address_is_visible_and_only_safe_ones_are_links(source, links, text):
    shown = Shown(source, "markdown")
    assert [(a["href"], a["rel"]) for a in shown.all("a")] == [
        (each, "noopener noreferrer") for each in links
    ]
    assert (shown.text.strip(), shown.all("img")) == (text, [])


@pytest.mark.parametrize(
    "source",
    ["|a|\n|-|\n|1|✅|", "> " * 50 + "deep", "|a" * 300 + "\n" + "|-" * 300 + "\n|b" * 300],
    ids=["surplus cell", "deep quote", "huge table"],
)
def test_what_markdown_would_drop_or_inflate_is_shown_as_typed(source):
    assert Shown(source, "markdown").text.strip() == source


def test_past_its_time_budget_a_part_is_shown_as_typed(monkeypatch):
    monkeypatch.setattr(markdown, "HIGHLIGHTING_SECONDS", 0)
    assert "<code>import os\n</code>" in Shown("```py\nimport os\n```").html
    monkeypatch.setattr(markdown, "PARSING_SECONDS", 0)
    assert Shown("**a**", "markdown").text.strip() == "**a**"


def test_random_markup_gives_only_known_tags_and_loses_no_word():
    pieces = [
        *("\n", "\n\n", "    ", "> ", "- ", "1. ", "# ", "```", "```html\n", "`", "*", "**", "~~"),
        *("|", "\n|-|-|\n", "[", "](", "![", ")", "<", ">", '"', "\\", "<script>", "http://a.test"),
        *(" onerror=x ", "javascript:", "[1]", "[1]: ", CAT.reference, "\n===\n"),
    ]
    chance = random.Random(1)
    for _ in range(400):
        words = [f"w{n}w" for n in range(6)]
        source = "".join("".join(chance.choices(pieces, k=4)) + word for word in words)
        shown = Shown(source, "markdown", cited=[1])
        assert {tag for tag, _ in shown.tags} <= TAGS
        assert not re.search(r"\bon|style", " ".join(key for _, own in shown.tags for key in own))
        assert all(each["href"].startswith("http://") for each in shown.all("a"))
        assert all(each["src"] == f"/images/{CAT.hash}" for each in shown.all("img"))
        assert bool(shown.all("img")) == (CAT.reference in source), source
        assert all(word in shown.text for word in words), source


def test_every_listed_lexer_exists():
    assert set(_names().values()) == LEXERS


def test_a_code_part_is_coloured_by_its_look_and_keeps_every_character():
    source = "def f(a):\n\treturn '<b>'  # why\n"
    shown = Shown(source)
    assert '<span class="code-name">f</span>' in shown.html
    assert source in shown.text


def test_an_image_is_sized_before_it_loads_and_an_unknown_reference_is_text():
    shown = Shown(f"![a cat]({CAT.reference}) image:{'d' * 64}")
    assert [(each["width"], each["height"]) for each in shown.all("img")] == [("960", "480")]
    assert "a cat" in shown.text
    assert "d" * 64 in shown.text


def test_citations_of_passages_that_exist_are_buttons_but_not_in_code():
    shown = Shown("a [2] b [1, 3] c [9] 【1】 `x[1]`", cited=[1, 2, 3])
    assert [each["data-cites"] for each in shown.all("button")] == ["2", "1", "3", "1"]
    assert shown.text.strip() == "a [2] b [1, 3] c [9] 【1】 x[1]"


def test_nothing_of_a_chat_is_lost_and_its_last_answer_is_marked():
    call = {"id": "v1", "function": {"name": "v2", "arguments": '{"v3": "v4", "v5": ["v6"]}'}}
    twice = {"function": {"name": "f", "arguments": '{"a": "v7", "a": "v8"}'}}
    chat = [
        {"role": "system", "content": "v9"},
        {"role": "user", "name": "w1", "content": "w2", "w3": {"w4": "w5"}},
        {"role": "assistant", "content": None, "reasoning": "w6", "tool_calls": [call, twice]},
        {"role": "tool", "name": "w7", "tool_call_id": "w8", "content": "w9 " * 500},
        {"role": "assistant", "content": "x1"},
        {"role": "user", "content": "x2"},
    ]
    shown = Shown(chat, judged=True)
    assert all(word in shown.text for word in re.findall(r"[vwx]\d", json.dumps(chat)))
    assert shown.all("details") == [{"class": "aside"}] * 3
    turns = [each["class"] for each in shown.all("div") if "turn " in each.get("class", "")]
    assert ["judged" in each for each in turns] == [False] * 4 + [True, False]


def test_passages_are_numbered_with_all_their_fields():
    shown = Shown([{"text": "a", "title": "T", "url": "http://a.test", "score": 0.5}, "b"])
    assert shown.text.split() == ["[1]T", "http://a.test", "a", "score0.5", "[2]", "b"]


@pytest.mark.parametrize(
    "typed",
    ["2*3*4 = 24", "x**2 + y**2", "(a)*(b)*(c)", "__init__", r"C:\me\_tmp\*.db", r"\(x^2\)"],
)
def test_markdown_hides_no_sign_of_a_formula_a_name_or_a_path(typed):
    shown = Shown(f"**Note:** *use* {typed} here")
    assert shown.text.strip() == f"Note: use {typed} here"
    assert (len(shown.all("strong")), len(shown.all("em"))) == (1, 1)


@pytest.mark.parametrize(
    ("badge", "said"), [("", "Judged turn 4 of 4"), ("Label this", "Label this turn 4 of 4")]
)
def test_the_judged_turn_is_numbered_in_plain_words(badge, said):
    chat = [{"role": role, "content": "Hi"} for role in ("user", "assistant") * 2]
    assert said in " ".join(Shown(chat, judged=True, badge=badge).text.split())
