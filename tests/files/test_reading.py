import io
import json
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from blindcal.errors import InputError
from blindcal.files import writing
from blindcal.files.limits import CELL_LENGTH
from blindcal.files.reading import SUFFIXES, read_table


@pytest.fixture
def cells(tmp_path):
    def read(content, name="items.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [row.cells for row in read_table(path, ["id", "text"]).rows]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_and_a_byte_order_mark_change_nothing(cells, encoding):
    content = "id,text\r\n1,The café was “fine”\r\n".encode(encoding)
    assert cells(content) == [{"id": "1", "text": "The café was “fine”"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["échoué", "déjà", "✅", "Zoë Größe-Ça", "好 错误"])
@pytest.mark.parametrize("count", [1, 3, 40])
def test_utf_8_is_never_taken_for_another_encoding(cells, encoding, text, count):
    content = "id,text\n" + "".join(f"{number},{text}\n" for number in range(count))
    assert {row["text"] for row in cells(content.encode(encoding))} == {text}


@pytest.mark.parametrize(("text", "encoding"), [("café", "cp1252"), ("这个回答很好", "gbk")])
def test_an_older_encoding_is_shown_as_a_guess_unless_it_was_named(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_text(f"id,text\n1,{text}\n", encoding)
    assert "guessed to be" in read_table(tmp_path / "a.csv").read_as
    assert "guessed" not in read_table(tmp_path / "a.csv", encoding=encoding).read_as


@pytest.mark.parametrize("again", ["\ufeffid,text", '\ufeff"id","text"', "ID, Text"])
def test_the_header_of_a_second_joined_file_is_no_row(cells, again):
    assert [row["id"] for row in cells(f"id,text\n1,a\n{again}\n2,b\n")] == ["1", "2"]


def test_a_space_after_each_comma_is_no_part_of_the_cell(cells):
    rows = cells('id, text\n1, fine\n2, "  cheap, but good"\n')
    assert [row["text"] for row in rows] == ["fine", "  cheap, but good"]


def test_under_a_plain_header_a_cell_keeps_its_indent(cells):
    assert cells("id,text\n1,  return 4\n") == [{"id": "1", "text": "  return 4"}]


def test_with_semicolons_a_comma_stays_in_its_cell(cells):
    assert cells("id;text\n1;cheap, but good\n") == [{"id": "1", "text": "cheap, but good"}]


def test_cells_stay_text(cells):
    rows = cells("id,text\n007,0\n008,42\n009,NA\n010,None\n")
    assert [tuple(row.values()) for row in rows] == [
        ("007", "0"),
        ("008", "42"),
        ("009", "NA"),
        ("010", "None"),
    ]


def test_a_line_separator_inside_a_json_string_does_not_end_the_line(cells):
    assert cells('{"text": "a\u2028b"}\n\n', "items.jsonl") == [{"text": "a\u2028b"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,one, two\n", "line 2, has 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,next\n', "line 2, has a stray or unclosed"),
        ("a.csv", "id,id\n1,2\n", "two columns named id"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.jsonl", '{"id": 1}\n{"id": \n', "line 2, is not valid JSON"),
        ("a.csv", "id,text\n1," + "a" * 1_000_001, "characters in a cell"),
        ("a.json", '{"id": ' + "[" * 60 + "]" * 60 + "}", "levels of nesting"),
        ("a.xlsx", "id,text", "not a readable workbook"),
        ("a.docx", "", "must end in"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(cells, name, content, message):
    with pytest.raises(InputError, match=message):
        cells(content, name)


ROWS = [{"id": "007", "text": "一行\n二行"}, {"id": "8", "text": "4"}]
seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Reviews, May\r\r id , text \r007,"一行\r二行"\r,\r8,4'.encode("gbk")),
        ("a.csv", 'sep=;\nid;text\n007;"一行\n二行"\nid;text\n8;4\n'),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({"data": ROWS})),
        ("a.json", "\n".join(map(json.dumps, ROWS))),
        ("a.xlsx", workbook(["Reviews"], [], ["id", "text"], ["007", "一行\n二行"], [8, 4.0])),
        ("a.parquet", parquet(ROWS)),
    ],
    ids=range(7),
)
def test_every_format_gives_the_same_rows(cells, name, content):
    assert cells(content, name) == ROWS


def test_a_dotted_path_reaches_into_nested_fields(tmp_path):
    (tmp_path / "a.json").write_text('{"chat": {"turns": [{"said": "Hi"}]}}')
    table = read_table(tmp_path / "a.json")
    (column,) = table.require("chat.turns.0.said")
    assert next(table.rows).cells[column] == "Hi"


def test_a_workbook_that_expands_hugely_is_refused(cells):
    file = io.BytesIO(workbook(["id"], [1]))
    with (
        zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("big", "w") as part,
    ):
        for _ in range(502):
            part.write(bytes(2**20))
    with pytest.raises(InputError, match="once unpacked, has over 500 MB"):
        cells(file.getvalue(), "a.xlsx")


@seeded
@given(st.sampled_from(SUFFIXES), st.binary() | st.text('id,tex;"\n\r\t{}[]: 1'))
def test_any_file_gives_rows_or_a_clear_error(cells, suffix, content):
    with suppress(InputError):
        assert cells(content, f"a{suffix}")


@seeded
@given(st.lists(st.text("ab =+-@'\",;\n\t1é"), min_size=1))
def test_exported_text_is_no_formula_and_reads_back(cells, texts):
    rows = [{"id": f"i{number}", "text": text} for number, text in enumerate(texts)]
    read = [row["text"] for row in cells("".join(writing.as_csv(["id", "text"], rows)))]
    assert not any(text.lstrip().startswith(("=", "+", "@")) for text in read)
    assert list(map(writing.unguarded, read)) == texts


def test_odd_lines_far_down_a_file_are_read_like_those_at_its_top(cells):
    plain = [f"{number},a" for number in range(450)]
    lines = ["id,text", *plain, "short", "id,text", "wide,b,,", *plain]
    usual = [{"id": str(number), "text": "a"} for number in range(450)]
    assert cells("\n".join(lines)) == [*usual, {"id": "short"}, {"id": "wide", "text": "b"}, *usual]
    with pytest.raises(InputError, match="line 452"):
        cells("\n".join(["id,text", *plain, "long," + "x " * CELL_LENGTH.most]))
