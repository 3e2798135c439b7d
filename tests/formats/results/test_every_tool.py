"""What holds for the files of every tool, and for the JSON reader that they share."""

import io
import json
import random
from collections import Counter

import pytest

from blindcal.errors import InputError
from blindcal.formats.results import streaming
from blindcal.formats.results.reading import known_tools, tool_of
from tests.support.results import FILES, MARKERS, SAMPLES, read
from tests.support.studies import ROOT

EVERY = sorted(p for p in [*SAMPLES.iterdir(), *FILES.iterdir()] if ".counts" not in p.name)
JSON = [path for path in EVERY if path.suffix in (".json", ".jsonl")]
each_of = {"ids": lambda path: path.name}


def claims(path):
    able = (tool for tool in known_tools() if path.suffix in tool.suffixes)
    return [tool.name for tool in able if tool.recognises(path)]


@pytest.mark.parametrize("path", EVERY, **each_of)
def test_a_file_is_claimed_by_its_own_tool_alone(path):
    [name] = claims(path)
    assert path.name.startswith(name.split()[-1].lower())


def test_the_files_hold_the_markers_that_must_not_be_shown():
    for name in ("promptfoo.json", "mlflow.jsonl", "langfuse-scores.csv"):
        assert all(marker in (SAMPLES / name).read_text("utf-8") for marker in MARKERS)


ORDINARY = {
    "audit.csv": "user_input,response,reference,faithfulness,human\nQ,A,R,1,yes",
    "qa.csv": "question,answer,score\nQ,A,1",
    "items.csv": "id,user_input,response,reference,topic\n1,Q,A,R,law",
    "pairs.csv": "user_input,response,reference\nQ,A,R",
    "topics.csv": "user_input,response,reference,topic\nQ,A,R,law",
    "io.csv": "id,input,output,tags,metadata,version\n1,Q,A,,,1",
    "studio.json": '[{"id": 1, "data": {"text": "A"}, "annotations": [], "predictions": []}]',
    "potato.jsonl": '{"id": "1", "user_id": "a", "label_annotations": {}, "span_annotations": {}}',
    "wrapped.json": '{"version": 2, "results": [{"version": 1, "input": "Q", "score": 1}]}',
    "empty.json": "",
    "number.json": "3",
    "deep.json": "[" * 100_000,
    "binary.csv": "\x00\x01\x02",
    "text.parquet": "text",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_is_not_claimed(tmp_path, name):
    (tmp_path / name).write_text(ORDINARY[name])
    assert claims(tmp_path / name) == claims(tmp_path / f"missing-{name}") == []


def test_no_examples_own_table_is_claimed():
    paths = [path for path in (ROOT / "examples").glob("*/*") if path.parent != SAMPLES]
    assert len(paths) > 15
    assert [path for path in paths if claims(path)] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("path", [*JSON, SAMPLES / "ragas.csv"], **each_of)
def test_a_file_that_windows_saved_reads_the_same(tmp_path, path, encoding):
    (tmp_path / path.name).write_text(path.read_text("utf-8"), encoding)
    assert read(tool_of(path), tmp_path / path.name) == read(tool_of(path), path)


@pytest.mark.parametrize("path", [*JSON, SAMPLES / "inspect.eval"], **each_of)
def test_a_file_that_was_cut_short_is_refused(tmp_path, path):
    (tmp_path / path.name).write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"not valid JSON|damaged"):
        list(tool_of(path).read([tmp_path / path.name], Counter()))


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:4]):
        yield value, key
        if isinstance(inner, dict | list) and key not in ("events", "events_data", "attachments"):
            yield from places(inner)


@pytest.mark.slow
@pytest.mark.parametrize("path", JSON, **each_of)
def test_a_value_of_the_wrong_type_is_read_or_refused_and_never_crashes(tmp_path, path):
    text, chance, tool = path.read_text("utf-8"), random.Random(1), tool_of(path)
    documents = list(map(json.loads, text.splitlines()[:4] if path.suffix == ".jsonl" else [text]))
    outcomes, changed = Counter(), tmp_path / path.name
    for holder, key in chance.choices(list(places(documents)), k=120):
        before, holder[key] = holder[key], chance.choice([None, 1, "x", [], [1], {}, {"a": [{}]}])
        changed.write_text("\n".join(map(json.dumps, documents)))
        holder[key] = before
        try:
            tool.recognises(changed)
            list(tool.read([changed], Counter()))
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
    assert outcomes["read"] > 0


def parsed(text):
    with streaming.json_in(io.BytesIO(text.encode()), "a.json") as cursor:
        return [cursor.value() for _ in cursor.documents()]


@pytest.mark.parametrize("chunk", range(1, 14))
def test_nan_is_null_outside_strings_wherever_a_chunk_ends(monkeypatch, chunk):
    monkeypatch.setattr(streaming, "CHUNK", chunk)
    chance = random.Random(chunk)
    pieces = ["NaN", "-Infinity", '"', "\\", "é", "😀", ": ", "\n"]
    others = [float("nan"), float("inf"), -float("inf"), -1.5e-7, True, None, 2**70, {"NaN": [0]}]
    values = ["".join(chance.choices(pieces, k=4)) for _ in range(60)] + others * 6
    chance.shuffle(values)
    text = json.dumps(values, ensure_ascii=chunk % 2)
    assert parsed(text) == [json.loads(text, parse_constant=lambda _: None)]


def test_half_an_emoji_does_not_lose_a_file():
    text = r'["a\ud83d", "\ude00 b", "\ud83d\u00e9", "\\ud83d"]'
    assert parsed(text) == [["a\ufffd", "\ufffd b", "\ufffdé", "\\ud83d"]]


def test_a_text_or_a_nesting_past_the_limit_is_refused(monkeypatch):
    with pytest.raises(InputError, match="levels of nesting"):
        parsed("[" * 9999 + "]" * 9999)
    monkeypatch.setattr(streaming, "TEXT_LENGTH", streaming.TEXT_LENGTH._replace(most=10**5))
    with pytest.raises(InputError, match="single text of over 100,000 characters"):
        parsed(json.dumps("a" * 10**6))
