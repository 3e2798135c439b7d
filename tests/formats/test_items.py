import pytest

from blindcal.config.item_properties import ItemProperties
from blindcal.errors import InputError
from blindcal.files.table import Row, Table
from blindcal.formats.items import read_items
from blindcal.messages import verbatim


def read(*rows, **properties):
    numbered = [Row(line, cells) for line, cells in enumerate(rows, 1)]
    return read_items(
        [Table("a.csv", verbatim("UTF-8")).add(numbered)], ItemProperties(**properties)
    )


def test_only_named_columns_are_content():
    row = {"ID": 7, "Text": " Hi", "chat": "Before", "prior_llm_label": "yes"}
    (item,) = read(row, context_keys=["chat"])
    assert (item.key, item.content.text, item.content.context) == ("7", " Hi", {"chat": "Before"})
    assert item.fields == {"prior_llm_label": "yes"}


def test_without_an_id_column_ids_come_from_content_and_occurrence():
    first = [item.key for item in read({"text": "a"}, {"text": "b"}, {"text": "a"})]
    second = [item.key for item in read({"text": "b"}, {"text": "a"}, {"text": "a"})]
    assert len(set(first)) == 3
    assert second == [first[1], first[0], first[2]]


def test_a_repeated_id_names_both_lines():
    with pytest.raises(InputError, match=r"line 2: the id “1” is already used by a\.csv, line 1"):
        read({"id": "1", "text": "a"}, {"id": " 1", "text": "b"})


def test_a_missing_column_lists_those_that_exist():
    with pytest.raises(InputError, match=r"no column named text\. Its columns are id, body"):
        read({"id": "1", "body": "a"})
