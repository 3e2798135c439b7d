"""`item_properties.formats`, and what reads an item through its parts."""

import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.config.item_properties import ItemProperties
from blindcal.config.loading import load_config
from blindcal.errors import InputError
from blindcal.files.frames import table_in_memory
from blindcal.formats.items import read_items
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.items.images import Image
from blindcal.items.literals import structure
from blindcal.items.parts import parts_of
from blindcal.items.plain import gist, judged_texts
from blindcal.runs.creation.inputs import read_inputs
from tests.support.judges import settings_with

CAT, DOG = (Image(letter * 64, "image/png", 4, 3) for letter in "ab")
PAIRWISE = [{"annotation_type": "pairwise", "name": "better"}]
CALL = {"id": "c1", "function": {"name": "look", "arguments": "{}"}}
CHAT = [
    {"role": "user", "content": 'It\'s "wet"?\nOr array(dry)?'},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "dry"},
    {"role": "assistant", "content": "**No.**"},
]
DOCS = ["it's", 'a "b" \\', "{'c'} 好"]


def inputs_of(write_config, **config):
    path = write_config(**config)
    return read_inputs(load_config(path), path.parent)


def test_columns_and_formats_are_read_in_any_letter_case():
    given = {"context_keys": ["docs"], "formats": {"Text": "MarkDown", "DOCS": " Passages"}}
    properties = settings_with(item_properties=given).item_properties
    assert properties.part_formats == Formats(text="markdown", context={"docs": "passages"})


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        (
            {"notes": "chat"},
            "“notes”, but that column is not shown. The shown columns are: text, a",
        ),
        ({"text": "html"}, "“html”, which does not exist. Use one of: text, markdown, code, chat"),
        ({"text": ["chat"]}, "which does not exist"),
        ({"a": "code", "b": "markdown"}, "Give “a” and “b” the same format"),
        ("chat", "item_properties.formats"),
    ],
)
def test_a_wrong_format_is_refused_with_its_cause(formats, expected):
    properties = {"response_keys": ["a", "b"], "formats": formats}
    with pytest.raises(InputError, match=expected):
        settings_with(item_properties=properties, annotation_schemes=PAIRWISE)


def test_cells_without_the_shape_of_their_format_are_counted(write_config):
    cells = [(CHAT, DOCS), ("Hello.", "One passage."), ("", []), ([1], "['cut', 'of")]
    items = [{"id": f"i{at}", "text": text, "docs": docs} for at, (text, docs) in enumerate(cells)]
    properties = {"context_keys": ["docs"], "formats": {"text": "chat", "docs": "passages"}}
    chats, passages = inputs_of(write_config, items=items, item_properties=properties).warnings
    assert "in 2 of 4 items it is not a list of messages. The first is item i1." in chats
    assert "in 1 of 4 items it is not a list of passages (item i3)." in passages


def test_a_chat_that_a_span_question_wrote_out_is_no_mistake(write_config):
    span = [{"annotation_type": "span", "name": "marks", "labels": ["x"]}]
    config = {"item_properties": {"formats": {"text": "chat"}}, "annotation_schemes": span}
    assert inputs_of(write_config, items=[{"text": CHAT}], **config).warnings == []


def through_parquet(rows, path):
    """pandas reads the lists back as NumPy arrays, which it writes without commas."""
    pl.DataFrame(rows).write_parquet(path.with_suffix(".parquet"))
    pd.read_parquet(path.with_suffix(".parquet")).to_csv(path, index=False)


WRITERS = {
    "list.json": lambda rows, path: path.write_text(json.dumps(rows)),
    "lines.jsonl": lambda rows, path: pd.DataFrame(rows).to_json(
        path, orient="records", lines=True
    ),
    "polars.parquet": lambda rows, path: pl.DataFrame(rows).write_parquet(path),
    "python.csv": lambda rows, path: pd.DataFrame(rows).to_csv(path),
    "json.csv": lambda rows, path: pd.DataFrame(rows).map(json.dumps).to_csv(path),
    "numpy.csv": through_parquet,
}


@pytest.mark.parametrize("name", WRITERS)
def test_lists_come_out_as_parts_however_they_were_saved(write_config, tmp_path, name):
    WRITERS[name]([{"text": CHAT, "docs": DOCS}], tmp_path / name)
    config = {"data_files": [f"../{name}"], "item_properties": {"context_keys": ["docs"]}}
    (item,) = inputs_of(write_config, **config).items
    parts = parts_of(item.content)
    assert parts.text.turns == parts_of(Content(json.dumps(CHAT))).text.turns
    assert [each.text for each in parts.context["docs"].passages] == DOCS


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, lambda rows: pl.DataFrame(rows).to_pandas()],
    ids=["pandas", "polars", "arrays"],
)
def test_lists_in_a_frame_come_out_as_parts(frame):
    table = table_in_memory(frame([{"text": CHAT, "docs": DOCS}]))
    (item,) = read_items([table], ItemProperties(context_keys=["docs"]))
    parts = parts_of(item.content)
    assert parts.text.turns == parts_of(Content(json.dumps(CHAT))).text.turns
    assert [each.text for each in parts.context["docs"].passages] == DOCS


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(
        st.recursive(
            st.text("a'\"\\ \n{}[],(") | st.sampled_from(["array(", ", dtype=x"]) | st.none(),
            lambda inner: st.lists(inner) | st.dictionaries(st.text("a'"), inner),
            max_leaves=5,
        )
    )
)
def test_what_python_prints_is_read_back_unchanged(value):
    assert structure(repr(value)) == value


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (json.dumps(CHAT), "**No.**"),
        (CAT.reference, ""),
        (json.dumps([CAT.reference, CAT.reference]), ""),
        (f"See ![a cat]({CAT.reference}).", "See ."),
        (json.dumps(["One.", "Two."]), "One.\n\nTwo."),
        (DOG.reference, DOG.reference),
    ],
)
def test_the_judged_words_are_those_that_a_person_reads(source, expected):
    assert judged_texts(Content(source, images=(CAT,)), BY_SHAPE) == [expected]


def test_a_chat_that_is_shown_as_text_is_measured_as_text():
    assert judged_texts(Content(json.dumps(CHAT)), Formats(text="text")) == [json.dumps(CHAT)]


def test_items_are_the_same_text_by_what_is_said_and_by_the_pictures_beside_it():
    def same(first, second):
        return gist(first, BY_SHAPE) == gist(second, BY_SHAPE)

    def asking_about(image):
        return Content("Describe it.", {"photo": image.reference}, images=(image,))

    chat = Content(json.dumps(CHAT))
    assert same(chat, Content(repr(CHAT).replace("c1", "c2")))
    assert not same(chat, Content(chat.text.replace("wet", "hot")))
    assert same(asking_about(CAT), asking_about(CAT))
    assert not same(asking_about(CAT), asking_about(DOG))
    assert not same(Content(CAT.reference, images=(CAT,)), Content(DOG.reference, images=(DOG,)))
    drawn = [Content("Draw.", {}, (each.reference, "No."), (each,)) for each in (CAT, DOG)]
    assert same(*drawn)
