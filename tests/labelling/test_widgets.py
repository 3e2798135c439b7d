import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from blindcal.labelling.keys import SPARE_KEYS
from tests.labelling.test_page import press, saved

LIKERT = {"annotation_type": "likert", "name": "stars", "min_label": "poor", "max_label": "superb"}
MULTISELECT = {"annotation_type": "multiselect", "name": "topics", "labels": ["a", "b", "c"]}
SPAN = {"annotation_type": "span", "name": "parts", "labels": ["x", "y"]}
PAIRWISE = {"annotation_type": "pairwise", "name": "better"}

SELECT = """([from, to]) => {
  const passage = document.querySelector(".passage");
  const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  const [first, last] = [from, to].map((word) => nodes.find((node) => node.data.includes(word)));
  const end = last.data.indexOf(to) + to.length;
  getSelection().setBaseAndExtent(first, first.data.indexOf(from), last, end);
}"""
PAINT = """(all, part) => all.map((element) => {
  const { color, backgroundColor: fill, content } = getComputedStyle(element, part);
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const [dark, light] = [color, fill].map((colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }).sort((a, b) => a - b);
  return { fill, content, contrast: light / dark };
})"""


def test_a_scale_shows_its_ends_and_answers_to_number_keys(open_study, start):
    study = open_study(2, schemes=[LIKERT])
    page = start(study)
    expect(page.get_by_role("button", name="5 superb")).to_be_visible()
    press(page, "4", "1")
    assert saved(page, study) == ["4", "1"]


def test_keys_toggle_labels_and_none_must_be_said(open_study, start):
    study = open_study(2, schemes=[MULTISELECT])
    page = start(study)
    press(page, "Enter", "3", "2", "1", "2", "Enter", "Enter")
    assert saved(page, study) == [["a", "c"]]
    press(page, "-")
    assert saved(page, study) == [["a", "c"], []]


def test_several_labels_are_checkboxes_and_one_label_is_not(open_study, start):
    page = start(open_study(schemes=[MULTISELECT, LIKERT]))
    press(page, "1", "3")
    boxes = page.get_by_role("checkbox")
    assert [box.is_checked() for box in boxes.all()] == [True, False, True]
    drawn = "all => all.map(e => getComputedStyle(e, '::before').borderTopWidth)"
    assert page.locator(".option").evaluate_all(drawn) == ["2px"] * 3 + ["0px"] * 5


def test_undo_takes_back_a_tick_before_it_leaves_the_item(open_study, start):
    study = open_study(schemes=[MULTISELECT])
    page = start(study)
    press(page, "1", "Enter", "2", "3", "u", "Enter")
    assert saved(page, study) == [["a"], ["b"]]


@pytest.mark.parametrize("colours", ["light", "dark"])
def test_each_span_label_has_a_readable_colour_and_shows_its_name(
    open_study, start, new_page, colours
):
    names = [f"label {n}" for n in range(24)]
    study = open_study([" ".join(f"w{n}." for n in range(24))], schemes=[SPAN | {"labels": names}])
    page = start(study, page=new_page(color_scheme=colours))
    for n, key in enumerate(SPARE_KEYS[:24]):
        page.evaluate(SELECT, [f"w{n}.", f"w{n}."])
        press(page, key)
    marks = page.locator(".passage mark").evaluate_all(PAINT, None)
    tags = page.locator(".passage .tag").evaluate_all(PAINT, "::after")
    buttons = page.locator(".option").evaluate_all(PAINT, None)
    fills = [each["fill"] for each in marks]
    assert len({*fills}) == 24
    assert fills == [each["fill"] for each in buttons]
    assert [each["content"] for each in tags] == [f'"{name}"' for name in names]
    assert min(each["contrast"] for each in marks + tags + buttons) >= 4.5


def test_overlapping_spans_are_underlined_at_different_heights(open_study, start):
    page = start(open_study(["one two three"], schemes=[SPAN]))
    press(page, ".", "]", "1", ".", ".", "]", "2")
    both = page.locator(".passage mark").filter(has_text="two")
    lines = both.evaluate_all("all => all.map(e => e.getBoundingClientRect().bottom)")
    assert lines[0] - lines[1] >= 4


def test_two_span_questions_take_turns_on_one_text(open_study, start):
    study = open_study(["one two"], schemes=[SPAN, SPAN | {"name": "more"}])
    page = start(study)
    marks = page.locator(".passage mark")
    press(page, ".", "1", "Enter", ".", ".", "2")
    expect(marks).to_have_text(["two"])
    press(page, "ArrowUp")
    expect(marks).to_have_text(["one"])
    press(page, "ArrowDown", "Enter")
    assert [[span["start"] for span in spans] for spans in saved(page, study)] == [[0], [4]]


def test_spans_overlap_can_be_removed_and_count_code_points(open_study, start):
    text = "\n👩‍👩‍👧 one\r\n𠮷野家 two three"
    study = open_study([text], schemes=[SPAN])
    page = start(study)
    for words, key in [(["one", "two"], "1"), (["𠮷", "three"], "2"), (["three", "three"], "1")]:
        page.evaluate(SELECT, words)
        press(page, key)
    page.get_by_role("button", name="Remove x: “three”").click()
    press(page, "Enter")
    (spans,) = saved(page, study)
    assert [(text[span["start"] : span["end"]], span["label"]) for span in spans] == [
        ("one\r\n𠮷野家 two", "x"),
        ("𠮷野家 two three", "y"),
    ]


def test_spans_can_be_marked_by_keyboard_alone(open_study, start):
    study = open_study(["😀 one two three"], schemes=[SPAN])
    page = start(study)
    press(page, ".", "2", "Backspace", ".", ".", "]", "]", "[", "1", "Enter")
    assert saved(page, study) == [[{"start": 2, "end": 9, "label": "x"}]]


def test_a_pair_has_random_sides_and_stores_the_answer_not_the_side(open_study, start):
    study = open_study(16, schemes=[PAIRWISE], responses=("first", "second"))
    page = start(study)
    lefts = []
    for _ in range(16):
        lefts.append(page.locator(".responses .as-typed").first.text_content())
        press(page, "1")
    assert saved(page, study) == [{"first": "A", "second": "B"}[left] for left in lefts]
    assert set(lefts) == {"first", "second"}
    expect(page.locator("#last")).to_have_text("Left")

    page.reload()
    page.wait_for_selector("#desk[data-ready]")
    for _ in range(4):
        before = page.locator("#stage").inner_text()
        press(page, "ArrowLeft")
        expect(page.locator("#stage")).not_to_have_text(before, use_inner_text=True)
        expect(page.get_by_role("button", name="Left", pressed=True)).to_be_visible()


def test_questions_of_every_type_share_one_accessible_item(open_study, start):
    study = open_study(1, schemes=[LIKERT, MULTISELECT, SPAN, PAIRWISE], responses=("p", "q"))
    page = start(study)
    assert Axe().run(page).response["violations"] == []
    press(page, "5", "2", "Enter", "-", "2")
    assert saved(page, study) == ["5", ["b"], [], "tie"]


@pytest.mark.parametrize("place", [".context", ".item-text", ".responses section"])
def test_a_conversation_is_shown_whole_and_as_typed(open_study, start, place):
    said = ["<script>alert(1)</script>\n    indented", "مرحبا بالعالم " + "long " * 5000]
    chat = json.dumps([{"role": "user", "content": text} for text in said])
    pair = (chat, chat.replace('"user"', '"human"'))
    study = open_study([chat], schemes=[PAIRWISE], context={"before": chat}, responses=pair)
    turns = start(study).locator(place).first.locator(".turn .as-typed")
    assert turns.all_text_contents() == said
    assert turns.evaluate_all("all => all.map(e => getComputedStyle(e).direction)") == [
        "ltr",
        "rtl",
    ]
