"""Frames and lists of dicts, as tables."""

from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest

from blindcal.errors import InputError
from blindcal.files import frames
from blindcal.files.frames import save_as_json, table_in_memory
from blindcal.files.reading import read_table

Grade = Enum("Grade", {"GOOD": "pass"})
DAY, NOON = datetime.fromisoformat("2024-03-01"), datetime.fromisoformat("2024-03-01 12:30")


def cells(given):
    return [row.cells for row in table_in_memory(given).rows]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([1, np.nan]), [1, None]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), [2**60 + 1, None]),
        (pd.Series([1, None], dtype="int8[pyarrow]"), [1, None]),
        (pd.Series([0.7, None], dtype="float32"), [0.7, None]),
        (pd.Series([0.7, None], dtype="Float32"), [0.7, None]),
        (pd.Series([0.7, None], dtype="float16"), [0.7, None]),
        (pd.Series([0.7, None], dtype="float32").astype("category"), [0.7, None]),
        (pd.Series([True, None], dtype="boolean"), [True, None]),
        (pd.Series([np.True_, np.nan, pd.NA, pd.NaT], dtype=object), [True, None, None, None]),
        (pd.Series(["NA", "007", None], dtype="string"), ["NA", "007", None]),
        (pd.Series(["a", None], dtype="category"), ["a", None]),
        (pd.Series([2.0, None], dtype="category"), [2, None]),
        (pd.Series([DAY, NOON, None]), ["2024-03-01", "2024-03-01 12:30:00", None]),
        (pd.Series([DAY.replace(tzinfo=UTC)]), ["2024-03-01 00:00:00+00:00"]),
        (pd.Series([np.array([1.0, np.nan]), {1: pd.NA}]), [[1, None], {"1": None}]),
        (pd.Series([{"b", "a"}, Grade.GOOD, b"yes"]), [["a", "b"], "pass", "yes"]),
        (pl.Series([1.0, float("nan"), None, float("inf")]), [1, None, None, "inf"]),
        (pl.Series([0.7, None], dtype=pl.Float32), [0.7, None]),
        (pl.Series([{"a": [0.7]}], dtype=pl.Struct({"a": pl.List(pl.Float32)})), [{"a": [0.7]}]),
        (pl.Series([Decimal("1.00"), Decimal("0.25")]), [1, 0.25]),
        (pl.Series(["a", None], dtype=pl.Enum(["a"])), ["a", None]),
        (pl.Series([date(2024, 3, 1), None]), ["2024-03-01", None]),
        (pl.Series([["a", "b"], []]), [["a", "b"], []]),
        (pl.Series([{"score": float("nan"), "ok": True}]), [{"score": None, "ok": True}]),
    ],
    ids=lambda each: str(getattr(each, "dtype", "")),
)
def test_cells_are_read_as_people_mean_them(column, expected):
    frame = column.to_frame("x")
    is_pandas = isinstance(frame, pd.DataFrame)
    assert repr([row["x"] for row in cells(frame)]) == repr(expected)  # 1, 1.0 and True differ
    assert is_pandas or cells(frame.lazy()) == cells(frame)


def test_dicts_made_from_a_frame_lose_their_missing_values_too():
    record = {0: pd.NA, np.int64(1): pd.NaT, "a": np.datetime64("NaT", "ns"), "b": np.float32(0.7)}
    assert cells([record]) == [{"0": None, "1": None, "a": None, "b": 0.7}]


def test_a_named_index_is_a_column_and_the_frame_is_left_alone():
    frame = pd.DataFrame({"id": ["a"], "turn": [2], "x": [1]})
    expected = [{"id": "a", "turn": 2, "x": 1}]
    indexed = frame.set_index(["id", "turn"])
    assert cells(indexed) == cells(frame.set_index("id", drop=False)) == expected
    assert list(indexed.columns) == ["x"]
    assert cells(frame.set_axis([7])) == expected


def test_the_levels_of_a_pivot_are_joined_with_dots():
    long = pd.DataFrame({"id": ["a", "a"], "rater": ["ann", 2], "label": ["yes", "no"]})
    wide = long.pivot(index="id", columns="rater")
    expected = [{"id": "a", "label.ann": "yes", "label.2": "no"}]
    assert cells(wide) == cells(wide.reset_index()) == expected


def test_a_struct_is_followed_by_its_dotted_path():
    assert table_in_memory(pl.DataFrame({"judge": [{"label": "a"}]})).has("judge.label")


def test_a_saved_table_reads_back_the_same(tmp_path):
    rows = [{"data": [{"text": "```\n好 😀\x00"}], "n": None}]
    save_as_json(table_in_memory(rows), tmp_path / "table.json")
    assert [row.cells for row in read_table(tmp_path / "table.json").rows] == rows


def endless():
    nested = []
    nested.append(nested)
    return nested


@pytest.mark.parametrize(
    ("given", "says"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named a"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "more than one column named 1"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pl.LazyFrame(), "no rows"),
        (pd.Series([1]), "not a Series"),
        (pl.Series([1]), "not a Series"),
        (np.zeros((2, 2)), "not a ndarray"),
        ([pd.DataFrame({"a": [1]})], "record 1, must be a dict, not a DataFrame"),
        ([{"a": "ok"}, {"a": "\ud83d"}], "record 2, has text that is not valid Unicode"),
        ([{"a": endless()}], "levels of nesting"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(given, says):
    with pytest.raises(InputError, match=says):
        table_in_memory(given)


def test_a_lazy_frame_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(frames, "ROWS", frames.ROWS._replace(most=5))
    with pytest.raises(InputError, match="over 5 rows"):
        table_in_memory(pl.LazyFrame({"a": range(100)}))
