"""Markdown, chats, passages and images on the labelling page, in Chromium."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.labelling.labels import current_labels
from tests.labelling.test_layout import DESK, PHONE
from tests.labelling.test_page import press
from tests.labelling.test_widgets import MULTISELECT, PAIRWISE, SPAN
from tests.runs.team import Person
from tests.support.model_output import answer, chat, cited_answer, passages, picture, prose
from tests.support.studies import SCHEME

HOSTILE = (
    "\"'></pre></summary></button><script>hacked=1</script><img src=//evil.test/a onerror=hacked=1>"
    "<style>*{display:none}</style><a href=javascript:hacked=1>x</a><h1 id=stage>y</h1>"
)
IS_UNCOVERED = """e => {
  const { left, top } = e.getBoundingClientRect();
  return e.contains(document.elementFromPoint(left + 12, top + 10));
}"""


@pytest.fixture
def run_of(make_run):
    """Rows have `text`, `a` and `b` for a pair, and any other column as context."""

    def run_of(rows, scheme=SCHEME, formats=None, **config):
        properties = {
            "context_keys": [key for key in rows[0] if key not in ("text", "a", "b")],
            "response_keys": [key for key in rows[0] if key in ("a", "b")],
            "formats": formats or {},
        }
        return make_run(
            items=[{"id": f"i{n}", **row} for n, row in enumerate(rows)],
            annotation_schemes=[scheme],
            item_properties=properties,
            **config,
        )

    return run_of


@pytest.fixture
def desk(run_of, live_server, sign_in_page, new_page):
    def desk(rows, scheme=SCHEME, screen=DESK, before=lambda page: None):
        run = run_of(rows, scheme)
        page = sign_in_page("annotator", page=new_page(**screen))
        before(page)
        page.goto(f"{live_server.url}/annotate/{run.row.study_id}")
        page.wait_for_selector("#desk[data-ready]")
        page.labels = lambda: run.read(lambda session: current_labels(session, run.row.scope))
        return page

    return desk


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")
    return [label.value for label in page.labels()]


def hostile_row():
    marked_up = (
        f"# {HOSTILE}\n\n#### **b** [a](javascript:hacked=1) [](https://evil.test/b)\n"
        f"![{HOSTILE}](https://evil.test/c.png) ![{HOSTILE}]({picture(1)})\n\n"
        f"| {HOSTILE} | |\n|-|:-:|\n| 1 | 2 |\n\n```{HOSTILE}\n{HOSTILE}\n```\n"
        f"```html\n{HOSTILE}\n```\n```diff\n-a\n+b\n```\n{answer(1)} [1]"
    )
    call = {"id": HOSTILE, "function": {"name": HOSTILE, "arguments": {HOSTILE: HOSTILE}}}
    messages = [
        {"role": "system", "content": HOSTILE},
        {"role": HOSTILE, "name": HOSTILE, "content": HOSTILE, HOSTILE: HOSTILE},
        {"role": "user", "content": answer(2)},
        {"role": "assistant", "reasoning": HOSTILE, "tool_calls": [call]},
        {"role": "tool", "name": HOSTILE, "tool_call_id": HOSTILE, "content": HOSTILE * 9},
        {"role": "assistant", "content": marked_up},
    ]
    found = [{"text": HOSTILE, "title": HOSTILE, "url": "javascript:hacked=1", HOSTILE: HOSTILE}]
    return {"text": messages, "notes": marked_up, "code": f"import os\n{HOSTILE}", "found": found}


@pytest.mark.parametrize(("screen", "colours"), [(DESK, "light"), (PHONE, "dark")])
def test_markup_in_every_part_is_inert_and_the_page_is_accessible(
    desk, live_server, screen, colours
):
    asked = []
    # Without the policy, so that the escaping alone is tested.
    screen = screen | {"color_scheme": colours, "bypass_csp": True}
    rows = [hostile_row() | {"n": str(n)} for n in range(2)]
    page = desk(rows, screen=screen, before=lambda p: p.on("request", asked.append))
    for _ in rows:  # The first comes in the page, the second as JSON.
        expect(page.locator(".item link")).to_have_count(0)
        page.evaluate("document.querySelectorAll('.item details').forEach(e => e.open = true)")
        page.get_by_role("searchbox").fill("<script>")
        expect(page.locator(".retrieved mark")).to_have_text(["<script>"] * 3)
        press(page, "Escape")
        assert page.locator(".item :is(script, style, h1, [onerror], [style])").count() == 0
        links = page.locator(".item a").evaluate_all("all => all.map(e => [e.href, e.innerText])")
        assert {href for href, shown in links if href == shown} == {href for href, _ in links}
        assert {href for href, _ in links} == {"https://evil.test/b", "https://docs.example/export"}
        for _ in ("rendered", "source"):
            assert Axe().run(page).response["violations"] == []
            width = page.evaluate("document.documentElement.scrollWidth")
            assert width == screen["viewport"]["width"]
            press(page, "v")
        press(page, "1")
    assert page.evaluate("window.hacked") is None
    assert all(request.url.startswith(f"{live_server.url}/") for request in asked)


def test_a_key_shows_the_source_until_it_is_pressed_again_and_yields_to_a_label(desk):
    scheme = SCHEME | {"labels": [{"name": "valid", "key_value": "v"}, "invalid"]}
    page = desk([{"text": f"**bold** {n}", "notes": "`a`"} for n in range(3)], scheme)
    content = page.locator(".item-content")
    press(page, "Shift+V", "v")
    assert saved(page) == ["valid"]
    assert "**bold**" in content.inner_text()
    assert "`a`" in content.inner_text()
    page.get_by_role("button", name="Source", pressed=True).click()
    assert "*" not in content.inner_text()


@pytest.mark.parametrize("screen", [DESK, PHONE])
def test_the_judged_turn_of_a_long_chat_is_in_view(desk, screen):
    scheme = SCHEME | {"guidelines": "Be fair."}
    page = desk([{"text": chat(n)} for n in range(3)], scheme, screen)
    for _ in range(3):
        expect(page.locator(".turn")).to_have_count(50)
        page.wait_for_function(f"({IS_UNCOVERED})(document.querySelector('.judged'))")
        assert page.locator(".aside[open]").count() == 0
        expect(page.get_by_role("button", name="Guidelines")).to_be_in_viewport(ratio=1)
        press(page, "1")


def test_two_chats_show_their_shared_beginning_once(desk):
    ends = [[{"role": "assistant", "content": text}] for text in ("Yes.", prose(900))]
    page = desk([{"text": "Q", "a": chat(1)[:-1] + ends[0], "b": chat(1)[:-1] + ends[1]}], PAIRWISE)
    expect(page.locator(".shared .turn")).to_have_count(49)
    expect(page.locator(".shared .turn").last).to_be_in_viewport()
    expect(page.locator(".responses .turn")).to_have_count(2)
    assert all(turn.evaluate(IS_UNCOVERED) for turn in page.locator(".judged").all())
    assert Axe().run(page).response["violations"] == []


def test_passages_stand_beside_the_answer_and_typing_a_search_fires_no_shortcut(desk):
    found = [*passages(1), "导出上限是一千行。一千行以上 S1 (x)"]
    page = desk([{"text": cited_answer(n), "found": found} for n in range(2)])
    fold, text = (page.locator(part).bounding_box() for part in (".fold[open]", ".target"))
    assert fold["x"] + fold["width"] < text["x"]
    status = page.locator(".finder [role=status]")
    press(page, "f")
    page.keyboard.type("s1 (")
    expect(page.locator("mark")).to_have_text(["S1 ("])
    page.get_by_role("searchbox").fill("一千行")
    press(page, "Enter")
    expect(status).to_have_text("2 of 2")
    expect(page.locator("mark.current")).to_be_in_viewport(ratio=1)
    page.get_by_role("searchbox").fill("nowhere")
    expect(status).to_have_text("No match")
    assert page.labels() == []
    press(page, "Escape", "1")
    assert len(saved(page)) == 1


@pytest.mark.parametrize("screen", [DESK, PHONE])
def test_a_citation_leads_to_its_passage_and_enter_still_confirms(desk, screen):
    page = desk([{"text": prose(400) + cited_answer(1), "found": passages(1)}], MULTISELECT, screen)
    press(page, "1")
    page.get_by_role("button", name="7", exact=True).click()
    expect(page.locator(".cited .passage-number")).to_have_text("[7]")
    assert page.locator(".cited").evaluate(IS_UNCOVERED)
    press(page, "Enter")
    assert saved(page) == [["a"]]


def test_images_are_preloaded_and_zoom_by_click_and_key(desk):
    asked = set()
    rows = [{"text": f"Item {n}", "photos": [picture(n), picture(n + 9)]} for n in range(3)]
    page = desk(rows, before=lambda p: p.on("request", lambda request: asked.add(request.url)))
    expect(page.locator("[data-state=loaded]")).to_have_count(2)
    page.wait_for_load_state("networkidle")
    assert sum("/images/" in url for url in asked) == 6
    enlarged, second = page.locator(".enlarged img"), page.locator(".zoom img").last
    second.click()
    expect(enlarged).to_have_attribute("src", second.evaluate("e => e.src"))
    press(page, "1", "Enter")
    assert enlarged.bounding_box()["width"] > 1280
    assert Axe().run(page).response["violations"] == []
    press(page, "Escape", "z")
    expect(page.get_by_text("Image 1 of 2")).to_be_visible()
    press(page, "ArrowRight")
    expect(page.get_by_text("Image 2 of 2")).to_be_visible()
    press(page, "z", "2")
    assert saved(page) == ["negative"]


@pytest.mark.parametrize("screen", [DESK, PHONE])
def test_an_image_that_fails_says_so_in_its_own_space_and_can_be_retried(desk, screen):
    def refuse_images(page):
        page.route("**/images/*", lambda route: route.abort())

    page = desk([{"text": picture(1)}], screen=screen, before=refuse_images)
    warning = page.get_by_text("Do not label the item without it")
    expect(warning).to_be_in_viewport()
    expect(page.locator(".item link")).to_have_count(0)
    size = page.locator(".zoom").bounding_box()
    page.unroute("**/images/*")
    page.get_by_text("This image did not load").click()
    expect(page.locator("[data-state=loaded]")).to_be_visible()
    expect(warning).to_be_hidden()
    assert page.locator(".zoom").bounding_box() == pytest.approx(size, abs=1)


def test_spans_point_into_the_source_while_context_is_rendered(desk):
    page = desk([{"text": "# A **b**\r\n[1] c", "notes": "**bold**", "found": ["p"]}], SPAN)
    expect(page.locator(".context strong")).to_have_text("bold")
    press(page, "v", "v", *".....", "1", "Enter")
    [[span]] = saved(page)
    assert "# A **b**\r\n[1] c"[span["start"] : span["end"]] == "b"


def test_the_newest_run_sets_the_formats_of_a_shared_queue(run_of, sign_in):
    rows = [{"text": f"**bold** {n}"} for n in range(4)]
    first = run_of(rows)
    ann = Person(sign_in("annotator", "ann"), first)
    assert "<strong>bold</strong>" in json.dumps(ann.send())
    second = run_of(rows, formats={"text": "text"})
    assert (second.row.queue_id, second.id != first.id) == (first.row.queue_id, True)
    assert "<strong>" not in json.dumps(ann.send())


def test_an_adjudicator_sees_the_same_parts(run_of, sign_in, sign_in_page, live_server):
    rows = [{"text": chat(1), "photo": picture(1), "notes": "**as typed**"}]
    run = run_of(rows, formats={"notes": "text"}, human={"num_raters": 2})
    for name, value in {"ann": "positive", "bob": "negative"}.items():
        person = Person(sign_in("annotator", name), run)
        answer = {"values": {run.row.scheme_ids[0]: value}, "answered_at": 1}
        person.send(answer | {"item": person.send()["held"][0]})
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/annotate/{run.row.study_id}/adjudicate")
    page.get_by_role("link", name="Start").click()
    expect(page.locator("[data-state=loaded]")).to_have_count(1)
    expect(page.get_by_text("**as typed**")).to_have_count(1)
    page.wait_for_function(f"({IS_UNCOVERED})(document.querySelector('.judged'))")
    assert Axe().run(page).response["violations"] == []


def test_markdown_after_plain_text_brings_its_styles_and_keys(
    run_of, live_server, sign_in_page, monkeypatch
):
    monkeypatch.setattr("blindcal.labelling.assignments.HAND_SIZE", 1)
    run = run_of([{"text": f"Plain {n}"} for n in range(5)] + [{"text": answer(1)}])
    page = sign_in_page("annotator")
    page.goto(f"{live_server.url}/annotate/{run.row.study_id}")
    page.wait_for_selector("#desk[data-ready]")
    assert page.locator("[data-rich]").count() == 0
    while not page.locator("[data-rich]").count():
        press(page, "1")
        page.wait_for_selector(".item")
    expect(page.locator("head link[href*=parts]")).to_have_count(2)
    expect(page.locator(".code-keyword")).to_have_css("color", "rgb(138, 42, 160)")
    press(page, "v")
    expect(page.locator(".source")).to_be_visible()


def test_a_tall_image_leaves_the_judged_text_in_view_on_a_phone(desk):
    page = desk([{"text": "A caption", "photo": picture(1, (600, 1200))}], screen=PHONE)
    expect(page.locator("[data-state=loaded]")).to_have_count(1)
    assert page.locator(".target .as-typed").first.evaluate(IS_UNCOVERED)
