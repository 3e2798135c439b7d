import json

import pytest
from playwright.sync_api import expect

from blindcal.bundled import bundled
from blindcal.items.content import Content
from blindcal.items.parts import parse
from blindcal.labelling.cards import preview_card
from blindcal.labelling.folding import folded
from blindcal.labelling.keys import with_keys
from blindcal.languages import in_language
from blindcal.schemes import parse_scheme
from blindcal.schemes.labels import LabelOption
from tests.labelling.conftest import TONE


@pytest.mark.parametrize(
    ("names", "numbers", "keys"),
    [
        (["a", "b"], False, ["1", "2"]),
        (["other", "1", "0"], False, ["2", "1", "0"]),
        (["10", "-1", "none"], True, ["10", "-1", "2"]),
        (["10", "-1"], False, ["1", "2"]),
    ],
)
def test_a_number_is_its_own_key_and_no_key_begins_another(names, numbers, keys):
    labels = [LabelOption(name=name) for name in names]
    assert [key for _, key in with_keys(labels, numbers=numbers)] == keys


def test_a_chosen_key_is_given_to_no_other_label():
    labels = [LabelOption(name="1"), LabelOption(name="yes", key_value="1")]
    assert [key for _, key in with_keys(labels)] == ["2", "1"]


def test_long_context_is_measured_in_words_turns_or_characters():
    chat = json.dumps([{"role": "user", "content": "word " * 100}] * 3)
    context = {"short": "word " * 100, "words": "word " * 1000, "chat": chat, "han": "字" * 1000}
    assert folded({name: parse(text) for name, text in context.items()}) == {
        "words": "1,000 words",
        "chat": "3 turns, 300 words",
        "han": "1,000 characters",
    }


@pytest.mark.parametrize(("width", "is_beside"), [(320, False), (900, True)])
def test_a_preview_fits_its_container_without_scripts(app, page, width, is_beside):
    with app.app_context():
        card = preview_card(Content("Some text", {"long": "word " * 999}), [parse_scheme(TONE)])
    page.set_content(f'<!doctype html><div style="width: {width}px">{card}</div>')
    for name in ("app.css", "labelling.css"):
        page.add_style_tag(path=bundled("static") / name)
    expect(page.locator(".option kbd")).to_have_text(["1", "2"])
    expect(page.get_by_role("button", name="pos")).to_be_disabled()
    text, questions = (page.locator(part).bounding_box() for part in (".target", ".questions"))
    assert (questions["x"] > text["x"] + text["width"]) == is_beside
    assert questions["x"] + questions["width"] <= width


@pytest.mark.parametrize("context", [{}, {"prompt": "Why?"}, {"long": "word " * 999}])
def test_the_text_is_accented_only_beside_context(app, page, context):
    with app.app_context():
        card = preview_card(Content("Some text", context), [parse_scheme(TONE)])
    page.set_content(f"<!doctype html>{card}")
    for name in ("app.css", "labelling.css"):
        page.add_style_tag(path=bundled("static") / name)
    shadow = page.locator(".target").evaluate("part => getComputedStyle(part).boxShadow")
    assert ("inset" in shadow) == bool(context)


def test_a_questions_buttons_follow_its_labels_and_the_readers_language(app):
    def card(language, *labels):
        scheme = parse_scheme({"annotation_type": "multiselect", "name": "q", "labels": labels})
        with app.test_request_context(), in_language(language):
            return preview_card(Content("Some text."), [scheme])

    assert "None of these" in card("en", "rude", "vague")
    assert "None of these" not in card("zh", "rude", "vague")
    assert 'value="wrong"' in card("en", "rude", "wrong")
