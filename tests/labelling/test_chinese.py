"""Labelling Chinese text, with an input method on."""

from playwright.sync_api import expect

from blindcal.labelling.keys import with_keys
from blindcal.schemes.labels import LabelOption
from tests.labelling.test_page import press, saved
from tests.support.ime import InputMethod

TONE = {"annotation_type": "radio", "name": "情感", "labels": ["正面", "负面"]}
SPAN = {"annotation_type": "span", "name": "实体", "labels": ["地点", "人物"]}
TEXT = "😀𠮷田今天去北京开会，明天回上海。"
EDGES = """(word) => {
  const nodes = document.createTreeWalker(document.querySelector(".passage"), NodeFilter.SHOW_TEXT);
  while (!nodes.nextNode().data.includes(word));
  const range = new Range(), at = nodes.currentNode.data.indexOf(word);
  range.setStart(nodes.currentNode, at);
  range.setEnd(nodes.currentNode, at + word.length);
  const { left, right, top, height } = range.getBoundingClientRect();
  return [left + 1, right - 1, top + height / 2];
}"""


def spans(page, study):
    return [TEXT[each["start"] : each["end"]] for each in saved(page, study)[0]]


def test_a_note_is_composed_without_answering_or_leaving_the_field(open_study, start):
    study = open_study(2, schemes=[TONE])
    page = start(study)
    ime, note = InputMethod(page), page.locator("#note")
    press(page, "n")
    ime.compose("fanfeng")
    ime.end("1", "反讽")
    ime.compose("cuo")
    ime.end("Escape", "")
    ime.compose("yuqi")
    assert not ime.end_as_safari("Escape", "语气")
    expect(note).to_be_focused()
    assert study.labels() == []
    press(page, "Escape", "2")
    assert saved(page, study, "note") == ["反讽语气"]


def test_fullwidth_keys_are_shortcuts_outside_a_field(open_study, start):
    study = open_study(3, schemes=[TONE])
    page = start(study)
    ime = InputMethod(page)
    ime.key("２", number=0)
    ime.key("Process", "Digit1")
    assert saved(page, study) == ["负面", "正面"]
    ime.key("？", "Slash", 191, modifiers=8)
    expect(page.locator("#help")).to_be_visible()


def test_a_fullwidth_digit_has_its_own_key():
    labels = [LabelOption(name=name) for name in ("０", "１", "不确定")]
    assert [key for _, key in with_keys(labels)] == ["0", "1", "2"]


def test_the_mouse_selects_characters_and_words(open_study, start):
    study = open_study([TEXT], schemes=[SPAN])
    page = start(study)
    left, right, y = page.evaluate(EDGES, "𠮷田")
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, y, steps=3)
    page.mouse.up()
    press(page, "2")
    left, _, y = page.evaluate(EDGES, "北京")
    page.mouse.dblclick(left + 4, y)
    press(page, "1", "Enter")
    assert spans(page, study) == ["𠮷田", "北京"]


def test_keys_select_by_word_and_then_by_character(open_study, start):
    study = open_study([TEXT], schemes=[SPAN])
    page = start(study)
    press(page, ".", "}", "}", ">", "2")
    for _ in range(5):
        InputMethod(page).key("。", "Period", 190)
    assert page.evaluate("getSelection().toString()") == "去"
    press(page, ".", "{", "{", "<", "1", "Enter")
    assert spans(page, study) == ["𠮷田", "去北"]
