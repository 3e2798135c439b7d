import pytest

from app.errors import InputError
from app.files.tables import read_table


@pytest.fixture
def cells(tmp_path):
    def read(content, name="items.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [row.cells for row in read_table(path).rows]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_and_a_byte_order_mark_change_nothing(cells, encoding):
    content = "id,text\r\n1,The café was “fine”\r\n".encode(encoding)
    assert cells(content) == [{"id": "1", "text": "The café was “fine”"}]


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
        ("a.docx", "", "must end in"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(cells, name, content, message):
    with pytest.raises(InputError, match=message):
        cells(content, name)
