import json

import pytest

from blindcal.config.item_properties import ItemProperties
from blindcal.errors import InputError
from blindcal.files import grids, limits, records
from blindcal.files.reading import read_table
from blindcal.files.table import Table
from blindcal.formats.items import read_items

ROWS = [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}]


@pytest.fixture
def read(tmp_path):
    def table(content, name="a.csv", expected=("id", "text")):
        (tmp_path / name).write_bytes(content.encode())
        return read_table(tmp_path / name, expected)

    return table


@pytest.mark.parametrize("expected", [("id", "text"), ()])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "```csv\nid,text\n1,a\n2,b\n```\n"),
        ("a.csv", "~~~\r\nid;text\r\n1;a\r\n2;b\r\n~~~"),
        ("a.txt", "Here it is:\n\n```\nid,text\n1,a\n2,b\n```\n\nAsk, if you need more, please.\n"),
        ("a.csv", "```\nid,text\n1,a\n```\nMore:\n```\nid,text\n2,b\n```\n"),
        ("a.csv", "```\nid,text\n1,a\n```\n2,b\n"),
        ("a.txt", "```markdown\n| id | text |\n|---|:--:|\n| 1 | a |\n| 2 | b |\n```\n"),
        ("a.json", f"```json\r\n{json.dumps(ROWS, indent=1)}\r\n```\r\n"),
        ("a.jsonl", "```\n" + "\n".join(map(json.dumps, ROWS)) + "\n```"),
    ],
    ids=range(8),
)
def test_a_markdown_fence_is_no_row(read, name, content, expected):
    rows = read(content, name, expected).rows
    assert [{key: row.cells[key] for key in ("id", "text")} for row in rows] == ROWS


@pytest.mark.parametrize("around", ["", "```\n"])
def test_a_fence_inside_a_cell_stays(read, around):
    table = read(f'{around}id,text\n1,"Code:\n```\nx\n```"\n2,```\n{around}')
    assert [row.cells["text"] for row in table.rows] == ["Code:\n```\nx\n```", "```"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.csv", lambda count: "Title\nid,text\n\n" + '1,"a\nb"\n' * count),
        ("a.jsonl", lambda count: '{"id": 1}\n\n' * count),
        ("a.json", lambda count: json.dumps([{"id": 1}] * count)),
    ],
)
def test_too_many_rows_are_refused_before_any_is_built(read, monkeypatch, name, written):
    for module in (grids, records):
        monkeypatch.setattr(module, "ROWS", limits.ROWS._replace(most=50))
    assert len(read(written(50), name).lines) == 50
    monkeypatch.setattr(Table, "add", lambda *_: pytest.fail("Rows were built"))
    with pytest.raises(InputError, match="over 50 rows"):
        read(written(51), name)


@pytest.mark.parametrize(
    ("header", "refusal"),
    [("a," * 300_000, "over 1,000 columns"), ("id," + "a" * 600_000, "a column name of over")],
    ids=["wide", "long"],
)
def test_a_huge_header_is_refused_after_a_look_at_its_start(read, monkeypatch, header, refusal):
    compared = []
    monkeypatch.setattr(grids, "is_same", lambda name, _other: compared.append(name))
    with pytest.raises(InputError, match=refusal):
        read(f"{header}\n1,2\n")
    assert len(compared) < 20_000


@pytest.mark.parametrize(
    "row",
    [
        {"text": [{"role": "user", "content": "a" * 900_000}] * 3, "source": "b"},
        {"text": "a" * 600_000, "source": "b" * 600_000},
        {"text": "a", "source": "b", "log": ["c" * 600_000] * 2},
    ],
    ids=["conversation", "with context", "hidden"],
)
def test_the_limit_counts_the_whole_item(read, row):
    table = read(json.dumps([{"text": "a" * 999_999, "source": "b"}, row]), "a.json")
    with pytest.raises(InputError, match="record 2, has over 1,000,000 characters"):
        read_items([table], ItemProperties(context_keys=["source"]))
