import csv
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from blindcal.errors import InputError
from blindcal.files.frames import table_in_memory
from blindcal.files.reading import read_table

QUALTRICS = [
    ["ResponseId", "Q1", "Q2"],
    ["Response ID", "Your verdict", "Model verdict"],
    [json.dumps({"ImportId": name}, separators=",:") for name in ("_recordId", "QID1", "QID2")],
]
ANSWERS = [["R_1", "pass", "pass"], ["R_2", "fail", "fail"]]


@pytest.fixture
def read(tmp_path):
    def table(content, name="a.csv", expected=()):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, expected)

    return table


def values(table, name):
    (column,) = table.require(name)
    return [row.cells.get(column) for row in table.rows]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets, replacing=()):
    book, file, edited = openpyxl.Workbook(write_only=True), io.BytesIO(), io.BytesIO()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Week {number}")
        for row in rows:
            sheet.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            part = source.read(name).replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>")
            for old, new in replacing:
                part = part.replace(old, new)
            target.writestr(name, part)
    return edited.getvalue()


@pytest.mark.parametrize("column", ["Q1", "Your verdict"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(QUALTRICS + ANSWERS)),
        ("a.tsv", as_csv(QUALTRICS + ANSWERS, delimiter="\t").encode("utf-16")),
        ("a.xlsx", as_workbook(QUALTRICS[:2] + ANSWERS)),
    ],
    ids=["csv", "tsv", "xlsx"],
)
def test_the_extra_header_rows_of_qualtrics_are_no_items(read, name, content, column):
    table = read(content, name, [column])
    assert values(table, column) == ["pass", "fail"]
    assert column != "Q1" or "of Qualtrics" in table.read_as


def test_an_exact_name_picks_its_column_and_unused_ones_do_not_matter(read):
    table = read("id,Label,label,Notes,Notes\n1,pass,fail,a,b\n")
    assert [values(table, name) for name in ("ID", "Label", "label")] == [["1"], ["pass"], ["fail"]]
    assert values(table, "Notes (column 5)") == ["b"]
    with pytest.raises(InputError, match="several columns like LABEL: Label, label"):
        table.column("LABEL")
    with pytest.raises(InputError, match="two columns named Notes"):
        table.column("Notes")


@pytest.mark.parametrize("other", ["Human", "HUMAN ", "human_"])
def test_a_key_in_two_spellings_is_one_column(read, other):
    rows = [{"human": "a", "by": {"human": 1}}, {other: "b", "by": {other: 2}}]
    lines = "\n".join(map(json.dumps, rows))
    for table in (read(lines, "a.jsonl"), read(json.dumps(rows), "a.json"), table_in_memory(rows)):
        assert values(table, "human") == values(table, other) == ["a", "b"]
        assert values(table, "by.human") == [1, 2]
        assert f"“{other}” as “human”" in table.read_as


def test_two_spellings_in_one_record_are_two_columns(read):
    table = read('{"Label": "a", "label": "b"}\n{"label": "c"}', "a.jsonl")
    assert (values(table, "Label"), values(table, "label")) == (["a", None], ["b", "c"])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ["Hi.\r\n\r\nParis", "a\nb\r\nc\rd"])
def test_a_cell_keeps_its_line_breaks_as_written(read, text, ending):
    table = read(f'id,text{ending}1,"{text}"{ending}2,b{ending}')
    assert values(table, "text") == [text, "b"]


def test_a_workbooks_escaped_carriage_return_is_read(read):
    content = as_workbook([["text"], ["Hi._x000D_\nParis"], ["size_x1024_y"]])
    assert values(read(content, "a.xlsx"), "text") == ["Hi.\r\nParis", "size_x1024_y"]


FORMULAS = [["human", "llm"], ["1", "=A2"]]
SAVED = (b'fullCalcOnLoad="1"', b"")


@pytest.mark.parametrize("replacing", [[], [SAVED], [(b"<v/>", b"<v>0</v>")]])
def test_a_formula_that_was_never_calculated_is_refused(read, replacing):
    with pytest.raises(InputError, match=r"cell B2, holds the formula =A2.*save it"):
        read(as_workbook(FORMULAS, replacing=replacing), "a.xlsx")


@pytest.mark.parametrize(
    ("stored", "result"),
    [((b"<v/>", b"<v>0</v>"), "0"), ((b'<c r="B2"', b'<c r="B2" t="str"'), "")],
)
def test_a_calculated_formula_gives_its_result(read, stored, result):
    table = read(as_workbook(FORMULAS, replacing=[SAVED, stored]), "a.xlsx")
    assert values(table, "llm") == [result]


def test_a_sheet_that_fits_as_well_is_said_to_be_left_out(read):
    sheet = [["human"], ["pass"]]
    table = read(as_workbook(sheet, [["Notes"]], sheet), "a.xlsx", ["human"])
    assert table.read_as.endswith("“Week 1”; left out other sheets that fit as well: Week 3")


def test_parquet_with_nanoseconds_and_bytes_needs_no_pandas(tmp_path):
    moment = pyarrow.timestamp("ns")
    columns = {
        "fine": pyarrow.array([1], moment),
        "whole": pyarrow.array([10**9], moment),
        "inner": pyarrow.array([{"at": [1]}], pyarrow.struct({"at": pyarrow.list_(moment)})),
        "took": pyarrow.array([1], pyarrow.duration("ns")),
        "text": pyarrow.array(["café".encode()]),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    program = """
import json, pathlib, sys
class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoPandas())
from blindcal.files.reading import read_table
print(json.dumps(next(read_table(pathlib.Path("a.parquet")).rows).cells))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert json.loads(printed) == {
        "fine": "1970-01-01 00:00:00.000000001",
        "whole": "1970-01-01 00:00:01",
        "inner": {"at": ["1970-01-01 00:00:00.000000001"]},
        "took": "1",
        "text": "café",
    }
