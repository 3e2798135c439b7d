import pytest

from blindcal.errors import InputError
from blindcal.formats.results.tools.ragas import TOOL
from tests.support.results import FILES, SAMPLES, about, counts, own_counts, read

TABLE, DIALOGUES = SAMPLES / "ragas.csv", FILES / "ragas-dialogues.csv"


def read_csv(folder, *lines):
    (folder / "scores.csv").write_text("\n".join(lines), encoding="utf-8")
    return read(TOOL, folder / "scores.csv")


@pytest.mark.parametrize("path", [TABLE, DIALOGUES], ids=lambda path: path.name)
def test_scores_are_counted_as_ragas_counts_them(path):
    found = counts(read(TOOL, path)[0], lambda g: "nan" if g.has_failed else f"{g.score:g}")
    assert found == own_counts(path)


@pytest.mark.parametrize("name", ["-columns.json", "-records.json", ".jsonl", ".parquet"])
def test_every_way_to_save_the_frame_reads_the_same(name):
    assert read(TOOL, FILES / f"ragas{name}") == read(TOOL, TABLE)


def test_lists_are_python_literals_and_nearly_one_is_one():
    output = about(read(TOOL, TABLE)[0], "France")
    assert output.shown["context"][0] == "The atlas's entry on this reads: Paris."
    assert [(each.grader, each.score) for each in output.grades] == [
        ("judge", 1),
        ("judge", 1),
        ("code", 0),
    ]


def test_a_dialogue_is_the_output():
    turns = read(TOOL, DIALOGUES)[0][0].shown["output"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "tool", "assistant"]
    assert turns[1]["tool_calls"][0]["function"] == {"name": "atlas", "arguments": '{"page": 1}'}


def test_the_names_before_0_2(tmp_path):
    header = "question,contexts,answer,ground_truth,faithfulness"
    [output], _ = read_csv(tmp_path, header, "Q,['C'],A,R,0.5")
    assert output.shown == {"input": "Q", "context": ["C"], "reference": "R", "output": "A"}


def test_a_mode_an_added_column_and_a_missing_response(tmp_path):
    header = "id,user_input,response,factual_correctness(mode=f1),topic,reason"
    [output], left_out = read_csv(tmp_path, header, "a,Q,[1],0.5,law,Mock judge", "b,Q,,0,law,x")
    assert [each.metric for each in output.grades] == ["factual_correctness(mode=f1)"]
    assert (output.id, output.shown["output"], output.metadata) == ("a", "[1]", {"topic": "law"})
    assert left_out == {"results_app_failed": 1, "ragas_text_column": 2}


def test_a_word_among_scores_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3, faithfulness: “error” is not a number"):
        read_csv(tmp_path, "user_input,response,faithfulness", "Q,A,1", "Q,A,error")


def test_a_cell_is_never_run(tmp_path):
    cell = f"[open('{tmp_path}/ran'+'','w')]"
    header = "user_input,retrieved_contexts,response,faithfulness"
    [output], _ = read_csv(tmp_path, header, f'Q,"{cell}",A,1')
    assert (output.shown["context"], (tmp_path / "ran").exists()) == ([cell], False)
