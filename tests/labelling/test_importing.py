import pytest

from blindcal.db.bulk import bulk_turn
from blindcal.errors import InputError
from blindcal.files.reading import read_table
from blindcal.items.content import Content
from blindcal.labelling.imports import store_labels
from blindcal.labelling.label_files import read_labels
from blindcal.schemes import parse_scheme

CONTENTS = {"007": Content("a"), "008": Content("b")}


@pytest.fixture
def read(tmp_path):
    def read(text, labels=("pos", "neg"), names=("tone",), suffix="csv"):
        path = tmp_path / f"labels.{suffix}"
        path.write_text(text, encoding="utf-8")
        schemes = [
            parse_scheme({"annotation_type": "radio", "name": name, "labels": labels})
            for name in names
        ]
        return read_labels([read_table(path)], CONTENTS, schemes)

    return read


def test_labels_that_look_like_other_things_stay_text(read):
    names = ["yes", "no", "None", "0", "NA"]
    rows = "".join(f"007,r{n},{name}\n" for n, name in enumerate(names))
    assert [label.value for label in read(f"item_id,rater,label\n{rows}", names)] == names
    line = '{"item_id": "007", "rater": 1, "label": 0}'
    assert read(line, names, suffix="jsonl") == [("007", "1", "tone", "0", "counts")]


def test_stray_spaces_blanks_and_repeats_are_forgiven(read):
    labels = read("item_id,rater,label\n 007 , ann , Pos \n007,ann,pos\n008,ann, \n")
    assert labels == [("007", "ann", "tone", "pos", "counts")]


def test_every_problem_is_listed_at_once_with_its_line(read):
    rows = "007,a,tone,pos\n007,a,tone,neg\n7,a,tone,pos\n008,,tone,pos\n008,a,x,pos\n008,a,tone,?"
    with pytest.raises(InputError) as raised:
        read(f"item_id,rater,scheme,label\n{rows}")
    causes = ["Keep one", "no item has the id “7”", "needs a name", "scheme “x”", "not one of pos"]
    problems = str(raised.value).splitlines()[1:]
    for line, (problem, cause) in enumerate(zip(problems, causes, strict=True), 3):
        assert f"line {line}:" in problem and cause in problem


def test_several_questions_need_a_scheme_column(read):
    with pytest.raises(InputError, match="no column named scheme"):
        read("item_id,rater,label\n007,ann,pos", names=("tone", "topic"))


def test_a_corrected_file_leaves_no_stale_label_and_fills_its_seats(
    read, open_study, database, sign_in
):
    study = open_study(2)

    def store(rows):
        labels = read(f"item_id,rater,label\n{rows}")
        item_ids = dict(zip(CONTENTS, study.items, strict=True))
        with bulk_turn(database) as bulk:
            return store_labels(bulk, study.id, labels, item_ids, {"tone": study.schemes[0]})

    store("007,zoe,pos\n008,zoe,pos")
    study.import_id = store("007,zoe,neg\n007,al,pos")
    assert store("007,zoe,neg\n007,al,pos") == study.import_id
    study.open()
    assert study.label_all(sign_in("annotator", "ann")) == [study.items[1]]
    assert [(label.rater, label.value, label.imported) for label in study.labels()] == [
        ("zoe", "neg", True),
        ("al", "pos", True),
        ("ann", "pos", False),
    ]
