import json
import struct
import zlib

import pytest

from blindcal.errors import InputError
from blindcal.formats.results import archives
from blindcal.formats.results.archives import zipfile
from blindcal.formats.results.reading import Results
from blindcal.formats.results.study import REWORD, ImportedStudy
from blindcal.formats.results.tools.inspect_ai import TOOL
from tests.support.results import FILES, SAMPLES, about, counts, own_counts, read, written

LOG, OLD, EPOCHS = (
    SAMPLES / "inspect.eval",
    FILES / "inspect-old.eval",
    FILES / "inspect-epochs.json",
)
HEADER = {"version": 2, "eval": {"task": "quiz", "model": "app"}}


def letter(grade):
    return {"correct": "C", "incorrect": "I", None: "nan"}[grade.label]


def sample(**fields):
    return {"id": 1, "epoch": 1, "input": "Why?", "output": {"completion": "Because."}} | fields


def log_of(folder, *samples, name="log.json", **run):
    return written(folder, name, HEADER | {"eval": HEADER["eval"] | run, "samples": samples})


def only(folder, run=None, **fields):
    [output], _ = read(TOOL, log_of(folder, sample(**fields), **run or {}))
    return output


def archive_of(folder, *members):
    path = folder / "log.eval"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as file:
        for name, content in members:
            file.writestr(name, json.dumps(content))
    return path


@pytest.mark.parametrize("path", [LOG, EPOCHS], ids=lambda path: path.name)
def test_verdicts_are_counted_as_inspect_counts_them(path):
    assert counts(read(TOOL, path)[0], letter) == own_counts(path)


def test_an_old_log_stores_an_unreadable_grade_as_incorrect():
    assert own_counts(OLD)["model_graded_qa"] == {"C": 9, "I": 6}
    assert counts(read(TOOL, OLD)[0], letter)["model_graded_qa"] == {"C": 9, "I": 5, "nan": 1}


@pytest.mark.parametrize("path", [LOG, OLD], ids=lambda path: path.name)
def test_an_edit_keeps_the_judges_grade_and_an_app_failure_is_left_out(path):
    outputs, left_out = read(TOOL, path)
    assert (len(outputs), left_out) == (15, {"results_app_failed": 1})
    edited = about(outputs, "Canada")
    assert [(each.metric, each.grader, each.by, each.label) for each in edited.grades] == [
        ("model_graded_qa", "judge", "mockllm/judge", "correct"),
        ("model_graded_qa", "person", "reviewer", "incorrect"),
        ("includes", "code", "", "incorrect"),
    ]
    assert edited.grades[0].reason.startswith("Mock judge")
    assert list(edited.shown.values())[1:] == ["Ottawa", "Toronto, I think."]
    assert (edited.id, edited.system, edited.metadata) == ("4", "mockllm/app", {"topic": "cities"})


def test_each_epoch_is_an_output_of_one_group():
    outputs, _ = read(TOOL, EPOCHS)
    iceland = [each for each in outputs if "Iceland" in each.shown["input"]]
    assert [each.id for each in iceland] == ["1/epoch-1", "1/epoch-2"]
    assert len({each.group for each in iceland}) == 1
    assert len({each.group for each in outputs}) == 3


def test_two_models_logs_share_groups_only_where_the_input_is_the_same(tmp_path):
    first = log_of(tmp_path, sample(), sample(id=2), name="a.json", model="a")
    second = log_of(tmp_path, sample(), sample(id=2, input="How?"), name="b.json", model="b")
    outputs, _ = read(TOOL, first, second)
    assert [each.id for each in outputs] == ["quiz/a/1", "quiz/a/2", "quiz/b/1", "quiz/b/2"]
    assert outputs[0].group == outputs[2].group
    assert outputs[1].group != outputs[3].group


def test_a_log_that_was_scored_again_adds_grades_and_no_outputs(tmp_path):
    scores = {"first": {"value": "C"}}
    before = log_of(tmp_path, sample(uuid="u", scores=scores), name="a.json")
    after = log_of(tmp_path, sample(uuid="u", scores=scores | {"second": {"value": 1}}))
    [output], left_out = read(TOOL, before, after)
    assert [grade.metric for grade in output.grades] == ["first", "second"]
    assert left_out == {"results_repeated": 1}


@pytest.mark.parametrize(
    ("scorer", "options", "value", "asked"),
    [
        ("model_graded_qa", {}, "C", "Is the output correct: does it meet the criterion"),
        ("model_graded_fact", {}, "I", "Is the output correct: does it contain the facts"),
        ("model_graded_qa", {"template": "Polite?"}, "C", "Is the output correct, according to"),
        ("model_graded_qa", {"grade_pattern": "(.*)"}, "yes", "model_graded_qa: "),
        ("politeness", {}, "C", "politeness: "),
    ],
)
def test_people_are_asked_what_a_built_in_judge_was(tmp_path, scorer, options, value, asked):
    graded = sample(scores={scorer: {"value": value}})
    log = log_of(tmp_path, graded, scorers=[{"name": scorer, "options": options}])
    study = ImportedStudy(Results([log], tmp_path, None), [scorer])
    [question] = study.write(tmp_path / "study")["annotation_schemes"]
    assert question["name"] == scorer and question["description"].startswith(asked)
    assert (REWORD in study.notes) == asked.startswith(scorer)


def test_one_scorer_with_two_rubrics_gives_two_metrics(tmp_path):
    graded = sample(scores={"model_graded_qa": {"value": "C"}})
    paths = [
        log_of(
            tmp_path,
            graded,
            name=f"{number}.json",
            scorers=[{"name": "model_graded_qa", "options": {"instructions": rubric}}],
        )
        for number, rubric in enumerate(["Polite?", "True?", "Polite?"])
    ]
    assert [(o.grades[0].metric, o.grades[0].question) for o in read(TOOL, *paths)[0]] == [
        ("model_graded_qa", "Polite?"),
        ("model_graded_qa (2)", "True?"),
        ("model_graded_qa", "Polite?"),
    ]


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ({"value": "P"}, [("s", "partial", None)]),
        ({"value": "N"}, [("s", "no answer", None)]),
        ({"value": 0}, [("s", None, 0)]),
        ({"value": "4"}, [("s", None, 4)]),
        ({"value": False}, [("s", "no", None)]),
        ({"value": {"a": "C", "b": 0.5}}, [("s/a", "correct", None), ("s/b", None, 0.5)]),
        ({"value": [1, 2]}, []),
        ({"value": 0, "reason": "grader_failed"}, [("s", None, None)]),
        ({"value": "I", "reason": "refusal"}, [("s", "incorrect", None)]),
    ],
)
def test_each_kind_of_value(tmp_path, score, expected):
    grades = only(tmp_path, scores={"s": score}).grades
    assert [(each.metric, each.label, each.score) for each in grades] == expected


def edit(value, author="ana", **more):
    return {"value": value, "explanation": "UNCHANGED", "provenance": {"author": author}} | more


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([{"value": "C"}, edit("UNCHANGED")], [("judge", "correct")]),
        ([{"value": "C"}, edit("P"), edit("I")], [("judge", "correct"), ("person", "incorrect")]),
        ([{"value": "C"}, edit(0, reason="zeroed")], [("judge", "correct")]),
        ([{"value": "C"}, {"value": "I"}], [("judge", "correct"), ("unknown", "incorrect")]),
        ([{"value": None}, edit("I")], [("judge", None), ("person", "incorrect")]),
        ([edit("I")], [("person", "incorrect")]),
        ([edit("I"), edit("C", "bo")], [("person", "incorrect"), ("person", "correct")]),
    ],
)
def test_each_kind_of_edit(tmp_path, history, expected):
    grades = only(tmp_path, scores={"s": {"value": "I", "history": history}}).grades
    assert [(each.grader, each.label) for each in grades] == expected
    assert all(each.reason == "" for each in grades)


def test_a_judge_that_raised_is_a_failed_call_and_not_a_failed_app():
    [output], left_out = read(TOOL, FILES / "inspect-judge-raised.eval")
    assert [(each.by, each.has_failed) for each in output.grades] == [("mockllm/judge", True)]
    assert left_out == {}


def test_an_agent_that_failed_midway_and_an_invalid_sample_are_left_out(tmp_path):
    path = log_of(tmp_path, sample(error={"message": "x"}), sample(invalidation={"author": "a"}))
    assert read(TOOL, path) == ([], {"results_app_failed": 1, "inspect_invalidated": 1})


def test_an_old_output_in_parts_with_attachments_and_choices(tmp_path):
    question = [{"type": "text", "text": "attachment://k"}, {"type": "image", "image": "data:"}]
    parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "B"}]
    output = only(
        tmp_path,
        input=[{"role": "user", "content": question, "id": "x"}],
        choices=["Cat", "Dog"],
        target=["B", "b"],
        output={"choices": [{"message": {"role": "assistant", "content": parts}}]},
        metadata={"judge_verdict": "C", "s": "C", "level": 2, "long": "x" * 999},
        scores={"s": {"value": "C"}},
        attachments={"k": "What is it?", "unused": "Mock judge"},
    )
    assert output.shown == {
        "input": "What is it?\n[image]",
        "context": ["A) Cat", "B) Dog"],
        "reference": "B\nb",
        "output": "B",
    }
    assert output.metadata == {"level": "2"}


@pytest.mark.parametrize("include_history", [True, False])
def test_the_dialogue_is_shown_where_the_judge_saw_it(tmp_path, include_history):
    call = {"id": "c", "function": "search", "arguments": {"q": "why"}}
    messages = [
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Found.", "metadata": {"note": "Mock judge"}},
        {"role": "assistant", "content": "Because."},
    ]
    scorer = {"name": "model_graded_qa", "options": {"include_history": include_history}}
    given = only(tmp_path, {"scorers": [scorer]}, messages=messages).shown["input"]
    if include_history:
        assert [turn["content"] for turn in given] == ["Why?", "", "Found."]
        assert given[1]["tool_calls"][0]["function"]["arguments"] == '{"q": "why"}'
    else:
        assert given == "Why?"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_run_whose_sample_was_written_twice(tmp_path):
    name = "samples/1_epoch_1.json"
    members = [("_journal/start.json", HEADER), (name, sample()), (name, sample(input="Last"))]
    [output], _ = read(TOOL, archive_of(tmp_path, *members))
    assert output.shown["input"] == "Last"


def test_large_members_are_streamed_to_the_same_result(monkeypatch):
    whole = read(TOOL, LOG)
    monkeypatch.setattr(archives, "LARGEST_READ_WHOLE", 0)
    assert read(TOOL, LOG) == whole


def test_a_member_of_several_frames(tmp_path):
    text, path = json.dumps(sample()).encode(), tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("header.json", json.dumps(HEADER))
        file.writestr("samples/1.json", b"".join(map(archives.zstd.compress, [text[:9], text[9:]])))
        member = file.getinfo("samples/1.json")
        member.compress_type, member.file_size, member.CRC = 93, len(text), zlib.crc32(text)
    assert read(TOOL, path)[0][0].shown["output"] == "Because."


def test_an_unknown_version_and_a_log_without_samples_are_refused(tmp_path):
    with pytest.raises(InputError, match="version 3 of Inspect's format"):
        read(TOOL, archive_of(tmp_path, ("header.json", HEADER | {"version": 3})))
    with pytest.raises(InputError, match="version 1 of Inspect's format"):
        read(TOOL, written(tmp_path, "a.json", HEADER | {"version": 1}))
    with pytest.raises(InputError, match="has no samples"):
        read(TOOL, written(tmp_path, "a.json", HEADER))
    with pytest.raises(InputError, match=r"header\.json is missing"):
        read(TOOL, archive_of(tmp_path, ("notes.json", {})))
    with pytest.raises(InputError, match=r"not laid out as Inspect writes it \(scores"):
        only(tmp_path, scores=[1])


@pytest.mark.parametrize("size", [2**29, 2**32 - 2])
def test_an_archive_that_would_unpack_past_the_limit_is_refused_unread(tmp_path, size):
    path = archive_of(tmp_path, ("header.json", HEADER))
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"once unpacked, has over (500|4,000) MB"):
        read(TOOL, path)


@pytest.mark.parametrize("stated", [10, 10**6])
def test_a_member_that_is_not_of_its_stated_size_is_refused(tmp_path, stated):
    path = archive_of(tmp_path, ("header.json", HEADER), ("samples/1.json", sample()))
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, stated)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(TOOL, path)


@pytest.mark.parametrize("source", [LOG, OLD], ids=lambda path: path.name)
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, source):
    whole, path, refused = source.read_bytes(), tmp_path / "log.eval", 0
    expected = read(TOOL, source)
    for position in range(7, len(whole), len(whole) // 25):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        try:
            assert read(TOOL, path) == expected
        except InputError:
            refused += 1
    assert refused > 15
