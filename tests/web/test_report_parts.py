"""Chats, Markdown, passages and images in report.html, the report's pages and the tuning pages."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE
from blindcal.items.images import Image
from blindcal.items.summary import summary_of
from blindcal.report import file_images
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.outputs import output_folder
from blindcal.runs.results.reports import make_report
from tests.support.pictures import data_address, hash_of, picture
from tests.support.runs import label_rows, verdict_rows

AWAY = "http://127.0.0.1:9/away"
MARKUP = (
    f"</style></details><script>window.ran = 1</script><img src={AWAY} onerror='window.ran = 1'>"
    f"<link rel=stylesheet href={AWAY}> ![a]({AWAY}) [b](javascript:window.ran=1)"
)
CAT, DOG = picture(1), picture(2)
CALL = {"id": MARKUP, "function": {"name": MARKUP, "arguments": json.dumps({MARKUP: MARKUP})}}
TEXTS = [
    MARKUP,
    f"# Plan\n\n| {MARKUP} |\n|---|\n| **bold** |\n\n```html\n{MARKUP}\n```",
    f"def f():\n    return {MARKUP}",
    [
        {"role": "system", "content": MARKUP},
        {"role": MARKUP, "name": MARKUP, "content": MARKUP, MARKUP: MARKUP},
        {"role": "assistant", "content": None, "reasoning": MARKUP, "tool_calls": [CALL]},
        {"role": "tool", "content": MARKUP},
        {"role": "assistant", "content": "The **last** word."},
    ],
    [{"title": MARKUP, "url": MARKUP, "text": MARKUP, MARKUP: MARKUP}],
    data_address(CAT),
    f"Two: ![<b>cat]({data_address(CAT)}) ![dog]({data_address(DOG)})",
]
STUDY = {
    "items": [{"id": f"i{at}", "text": text, "docs": "One."} for at, text in enumerate(TEXTS)],
    "item_properties": {"context_keys": ["docs"], "formats": {"docs": "passages"}},
    "labels": label_rows(len(TEXTS), label=lambda _: "negative"),
}
COPY = "url(data:image/webp;base64,"


@pytest.fixture
def run(make_run, services):
    run = make_run(**STUDY, verdicts=verdict_rows(len(TEXTS), label=lambda _: "positive"))
    make_report(services, run.id, "tester", close=True)
    return run


@pytest.fixture
def report(run, database):
    with database.read() as session:
        yield current_report(session, run.id)


def open_all(page):
    page.evaluate("document.querySelectorAll('.item, .item details').forEach(e => e.open = true)")


@pytest.mark.parametrize(("width", "colours"), [(375, "dark"), (1280, "light")])
def test_markup_in_every_part_stays_inert_in_the_file(run, services, new_page, width, colours):
    page, asked = new_page(viewport={"width": width, "height": 800}, color_scheme=colours), []
    page.on("request", lambda request: asked.append(request.url))
    address = (output_folder(services, run.row) / "report.html").as_uri()
    page.goto(address)
    page.locator("[data-view=q1-items]:visible").first.click()
    lines = page.locator(".item > summary > span:first-child").all_inner_texts()
    assert {"The last word.", "i5", "Two:"} < set(lines)
    assert not any(line.startswith(("[", "{")) or "image:" in line for line in lines)
    open_all(page)

    expect(page.locator(".item .turn.judged strong")).to_have_text("last")
    expect(page.locator(".item .retrieved:visible")).to_have_count(len(TEXTS) + 1)
    assert page.locator(".items").inner_text().count("<script>window.ran = 1</script>") >= 20
    assert page.locator(".items :is(script, link, [onerror], [href^=javascript])").count() == 0
    for image in page.locator(".item .picture img").all():
        assert "data:image/webp" in image.evaluate("e => getComputedStyle(e).backgroundImage")
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, width]
    assert [each for each in asked if not each.startswith("data:")] == [address]
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def test_the_file_holds_each_image_once_and_none_when_shared_without_text(report):
    assert (report.html.count(COPY), report.html.count('class="picture"')) == (2, 3)
    assert report._drawn(report.document).count(COPY) == 2
    shared = report.for_sharing()[1]
    assert COPY not in shared and "<img" not in shared and hash_of(CAT)[:16] not in shared


def test_past_its_limit_the_file_says_that_an_image_is_not_shown(report, monkeypatch):
    sizes = [len(each) for each in re.findall(r"webp;base64,([^)]+)", report.html)]
    monkeypatch.setattr(file_images, "BYTES_IN_THE_FILE", sum(sizes) - 1)
    html = report._drawn(report.document)
    assert html.count(COPY) == 1 and "An image that is not shown here" in html


def test_a_researcher_sees_the_images_in_the_app_and_an_annotator_cannot(run, sign_in):
    researcher = sign_in("researcher")
    page = researcher.get("/reports/1/disagreements").text
    address = f"/runs/{run.id}/images/{hash_of(CAT)}"
    assert f'src="{address}"' in page and "<script>window" not in page and "[1]" in page
    assert researcher.get(address).mimetype == "image/webp"
    assert researcher.get(f"/runs/{run.id}/images/{'0' * 64}").status_code == 404
    assert sign_in("annotator").get(address).status_code == 403


def test_the_prompt_editor_shows_parts(make_run, services, worker, llm, sign_in_page, live_server):
    run = make_run(**STUDY, models=[llm.judge()], k_samples=1).wait()
    make_report(services, run.id, "tester", close=True)
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/runs/{run.id}/improve?judge=scripted")
    expect(page.locator(".preview").get_by_text("The last word.")).to_be_visible()
    expect(page.get_by_label("Use as an example")).to_have_count(len(TEXTS) - 2)
    open_all(page)
    expect(page.locator(".turn.judged strong")).to_be_visible()
    assert page.locator(".picture img").first.evaluate("e => e.decode().then(() => e.naturalWidth)")
    assert page.evaluate("window.ran") is None


IMAGE = Image("a" * 64, "image/png", 1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 * 4 | 5,\n said `x", "3 * 4 | 5, said `x"),
        (
            "## Plan\n- **One** [link](https://a.example)\n```py\nx = 1\n```",
            "Plan One [link] x = 1",
        ),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a · b · 1 · 2"),
        ('{"city": "Oslo", "days": [1, 2]}', "city: Oslo, 1, 2"),
        ('[{"page_content": "One."}, "Two."]', "One. Two."),
        ('[{"role": "assistant", "tool_calls": [{"name": "look", "args": {}}]}]', "look(…)"),
        ('[{"role": "assistant", "content": "{\\"ok\\": 1}"}]', "ok: 1"),
        (json.dumps([IMAGE.reference]), ""),
        (f"{'x' * 1990} {IMAGE.reference}", "x" * 1990),
    ],
    ids=range(9),
)
def test_a_summary_is_one_line_of_plain_words(text, expected):
    assert summary_of(Content(text, images=(IMAGE,)), BY_SHAPE) == expected
