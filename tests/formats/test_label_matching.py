"""A judge is never blamed for how a label is written, and no match is a guess."""

import io
import json

import pytest
from flask import url_for
from playwright.sync_api import expect
from sqlalchemy import select

import blindcal
from blindcal.files.frames import table_in_memory
from blindcal.formats.label_matching import UnclearLabels
from blindcal.formats.sheet import Layout, Sheet
from blindcal.runs.models import Run
from blindcal.studies.storage import stored_items
from tests.support.runs import RunHandle

TABLE = "h,j\n" + "good,pass\nbad,fail\n" * 6 + "skip,fail\n"


def sheet_of(human, judge, **mapping):
    pairs = zip(human.split(","), judge.split(","), strict=True)
    table = table_in_memory([{"h": h, "j": j} for h, j in pairs])
    return Sheet(table, Layout(["h"], ["j"], mapping=tuple(mapping.items())))


@pytest.mark.parametrize(
    ("human", "judge", "labels", "said"),
    [
        ("pass,fail", "passed,Failed", ["fail", "pass"], "Matched “Failed” to “fail”."),
        ("1,0", "True,False", ["0", "1"], "Matched “True” to “1”."),
        ("yes,no", "1.0,0", ["no", "yes"], "Matched “1” to “yes”."),
        ("pass,fail", "**pass**,FAIL.", ["fail", "pass"], "Matched “FAIL.” to “fail”."),
        ("on topic,off topic", "on_topic,off-topic", ["off topic", "on topic"], "“on_topic”"),
        ("pass,fail,N/A", "pass,fail,fail", ["fail", "pass"], "“N/A” as no label, in 1 cell."),
        ("pass,fail,nan", "pass,fail,NaN", ["fail", "pass"], "as no label, in 2 cells."),
        ("1,2,3,n/a", "1,2,3,n/a", ["1", "2", "3"], "“n/a” as no label"),
    ],
)
def test_obvious_equivalents_are_matched_and_shown(human, judge, labels, said):
    sheet = sheet_of(human, judge)
    assert sheet.scheme["labels"] == labels
    assert said in " ".join(sheet.assumptions)


@pytest.mark.parametrize(
    ("human", "judge"),
    [
        ("pass,fail", "pass,bad"),
        ("pass,fail", "1,0"),
        ("pass,fail", "True,False"),
        ("pass,pass", "good,good"),
        ("pass,fail,pass", "pass,fail,error"),
        ("pass,fail,?", "pass,fail,pass"),
        ("EU,US,NA", "EU,US,US"),
        ("pass,fail,N/A", "pass,fail,N/A"),
        ("A+,B", "A-,B"),
        ("1,2,3", "True,True,False"),
    ],
)
def test_a_guess_stops_with_both_lists(human, judge):
    with pytest.raises(UnclearLabels) as refusal:
        _ = sheet_of(human, judge).scheme
    _, of_people, of_judge = str(refusal.value).splitlines()
    assert all(f"“{label}”" in of_people for label in human.split(","))
    assert all(f"“{label}”" in of_judge for label in judge.split(","))


def test_one_person_with_other_words_stops_it():
    table = table_in_memory([{"a": x, "b": y, "j": x} for x, y in (("ok", "ok"), ("fail", "bad"))])
    with pytest.raises(UnclearLabels, match="how to compare “bad”"):
        _ = Sheet(table, Layout(["a", "b"], ["j"])).scheme


@pytest.mark.parametrize(
    ("human", "judge"), [("pass,fail", "pass,pass"), ("pass,pass", "pass,fail")]
)
def test_a_side_that_always_gives_one_label_is_no_matter_of_spelling(human, judge):
    assert sheet_of(human, judge).scheme["labels"] == ["fail", "pass"]


def test_a_label_that_only_the_judge_gives_is_named_and_counted():
    sheet = sheet_of("good,bad,bad", "good,bad,mixed")
    assert sheet.scheme["labels"] == ["bad", "good", "mixed"]
    assert any(said.startswith("No person ever gave “mixed”") for said in sheet.assumptions)


def test_a_label_mapped_to_itself_is_kept():
    assert (
        len(sheet_of("pass,fail,fail", "pass,fail,failed", failed="failed").scheme["labels"]) == 3
    )
    assert "N/A" in sheet_of("a,b,N/A", "a,b,a", **{"n/a": "n/a"}).scheme["labels"]


def test_a_map_is_applied_once_and_an_unused_one_is_named():
    sheet = sheet_of("a,b", "a,b", a="b", b="a", typo="a")
    assert [sheet.labels.label(cell) for cell in "ab"] == ["b", "a"]
    assert "Nothing to map: no cell holds “typo”." in sheet.assumptions


def test_the_failing_label_is_found_however_people_write_it():
    assert sheet_of("passed,failed", "pass,fail").scheme["failing_label"] == "failed"


def test_the_command_stops_and_then_takes_a_map(invoke, tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    command = ["audit", "a.csv", "--human", "h", "--judge", "j", "--out", "out"]
    stopped = invoke(*command)
    assert (stopped.exit_code, "--map FROM=TO" in stopped.output) == (2, True)
    assert "FROM=TO" in invoke(*command, "--map", "good").output
    result = invoke(*command, "--map", "good=pass", "--map", "BAD=fail", "--map", "skip=")
    assert "Mapped “good” to “pass”." in result.output
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    accuracy = report["schemes"]["label"]["judges"]["j"]["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (1, 12)


@pytest.mark.slow
def test_python_stops_and_then_takes_a_map():
    rows = [{"h": h, "j": j} for h, j in [("pass", True), ("fail", False)] * 5 + [("skip", True)]]
    with pytest.raises(blindcal.BlindcalError, match="Use map= to say"):
        blindcal.audit(rows, human="h", judge="j")
    meanings = {True: "pass", False: "fail", "skip": None}
    accuracy = blindcal.audit(rows, human="h", judge="j", map=meanings).judge("j").accuracy
    assert (accuracy.value, accuracy.n) == (1, 10)


def test_the_browser_maps_labels_and_pairs_scores_with_judges(
    app, sign_in_page, live_server, services, tmp_path
):
    rows = (
        f"{h},{j},{j},{n},{n + 100}\n"
        for n in range(6)
        for h, j in (("good", "pass"), ("fail", "failed"))
    )
    (tmp_path / "a.csv").write_text("h,first,second,of_second,of_first\n" + "".join(rows))
    page = sign_in_page("admin")
    with app.test_request_context():
        page.goto(live_server.url + url_for("wizard.start"))
    page.set_input_files("[name=table]", tmp_path / "a.csv")
    for name, column in (("humans", "h"), ("judges", "first"), ("judges", "second")):
        page.check(f"[name={name}][value={column}]")
    page.get_by_role("button", name="Build the report").click()
    expect(page.get_by_role("alert")).to_contain_text("first uses “fail”, “pass”")
    page.get_by_label("“good” in h means").select_option(label="The same as “pass”")
    page.get_by_text("Ids, label type and length bias").click()
    page.get_by_label("Score of first").select_option("of_first")
    page.get_by_label("Score of second").select_option("of_second")
    expect(page.get_by_text("Mapped “good” to “pass”.")).to_be_visible()
    page.get_by_role("button", name="Build the report").click()
    page.wait_for_url(lambda address: "/audit" not in address)
    with services.database.read() as session:
        run = session.scalars(select(Run)).one()
        _, item = next(stored_items(session, run.dataset_id))
    scores = {
        judge: int(item.fields[key])
        for judge, key in run.settings.item_properties.score_keys.items()
    }
    assert scores["first"] == scores["second"] + 100
    judges = RunHandle(services, run.id).report["schemes"]["label"]["judges"]
    assert [judge["accuracy"]["value"] for judge in judges.values()] == [1, 1]


def test_a_refused_table_leaves_no_file(sign_in, services):
    def kept():
        return [path.name for path in services.files.folder.rglob("*") if path.is_file()]

    def upload(content, name):
        return admin.post("/audit", data={"table": (io.BytesIO(content), name)})

    admin = sign_in("admin")
    for content, name in ((b"h,h\n1,2\n", "a.csv"), (b"h,j\n1,2\n", "a.docx"), (b"", "a.json")):
        assert upload(content, name).status_code == 400
    assert kept() == []
    form = upload(b'h,"j\tk"\na,a\nb,b\n', "a.csv").location
    assert admin.post(form, data={"humans": "h", "judges": "j\tk"}).status_code == 400
    assert kept() == ["a.csv"]  # its columns can still be chosen again
    assert not list(services.environment.data_dir.glob(".*"))
    next(services.files.folder.rglob("a.csv")).unlink()
    assert "Upload the table again" in admin.get(form).text
