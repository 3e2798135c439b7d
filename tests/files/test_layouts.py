import json

import openpyxl
import pandas as pd
import pytest

from blindcal.errors import InputError
from blindcal.files.reading import read_table

ROWS = [{"human": "pass", "llm": "pass"}, {"human": "fail", "llm": "pass"}]
WITH_IDS = [{"id": f"a{number}"} | row for number, row in enumerate(ROWS, 1)]


@pytest.fixture
def read(tmp_path):
    def table(document, expected=("human", "llm"), **options):
        path = tmp_path / "a.json"
        path.write_text(document if isinstance(document, str) else json.dumps(document))
        return read_table(path, expected, **options)

    return table


def cells(table):
    return [row.cells for row in table.rows]


@pytest.mark.parametrize("expected", [("human", "llm"), ()])
@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "table"])
def test_what_pandas_writes_gives_the_frames_rows(read, orient, expected):
    table = read(pd.DataFrame(ROWS).to_json(orient=orient), expected)
    assert [{name: row[name] for name in ROWS[0]} for row in cells(table)] == ROWS


@pytest.mark.parametrize(("orient", "said"), [("columns", "by column"), ("index", "by id")])
def test_a_named_index_gives_the_ids(read, orient, said):
    written = pd.DataFrame(WITH_IDS).set_index("id").to_json(orient=orient)
    table = read(written)
    assert cells(table) == WITH_IDS
    assert said in table.read_as
    with pytest.raises(InputError, match=r'keyed by column or by id.*orient="records"'):
        read(written, ())


@pytest.mark.parametrize("column", [{"0": "Lovely.", "1": "Awful."}, ["Lovely.", "Awful."]])
def test_a_single_column_is_not_one_item(read, column):
    assert cells(read({"text": column}, ["id", "text"])) == [
        {"text": "Lovely."},
        {"text": "Awful."},
    ]


def test_a_single_conversation_is_one_item(read):
    item = {"text": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]}
    assert cells(read(item, ["text"])) == [item]


def test_a_path_picks_the_list_and_a_wrong_one_names_the_lists(read):
    document = {"run": {"cases": ROWS, "models": [{"name": "m"}]}, "version": 2}
    assert cells(read(document, rows="run.cases")) == ROWS
    for wrong in ("cases", "version"):
        with pytest.raises(InputError, match=r"Its lists are run\.cases, run\.models"):
            read(document, rows=wrong)
    with pytest.raises(InputError, match=r"no column named human.*run\.cases.*--rows"):
        read(document).require("human")
    with pytest.raises(InputError, match="Leave out the path"):
        read(ROWS, rows="cases")
    with pytest.raises(InputError, match="not a workbook"):
        read(ROWS, sheet="May")


def test_a_name_picks_the_sheet_and_a_wrong_one_names_the_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["human", "llm"])
        sheet.append([title, "pass"])
    book.save(path)
    assert cells(read_table(path, sheet="june")) == [{"human": "June", "llm": "pass"}]
    with pytest.raises(InputError, match="Its sheets are Sheet, May, June"):
        read_table(path, sheet="July")
    with pytest.raises(InputError, match="not JSON"):
        read_table(path, rows="cases")
