"""`language` sets the language of the report files, and changes nothing that is measured."""

import json
import re

import pytest

import blindcal
from blindcal.formats.sheet.question import QUESTION
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import SCHEME, make_items, write_jsonl

HAN = re.compile(r"[一-鿿]")
CHINESE = {"Accept-Language": "zh"}
STUDY = {"verdicts": verdict_rows(), "labels": label_rows()}


def without_sentences(chinese, english):
    """The Chinese document, with the English wherever it has a Chinese sentence."""
    match chinese:
        case dict():
            return {key: without_sentences(each, english[key]) for key, each in chinese.items()}
        case list():
            return [without_sentences(*pair) for pair in zip(chinese, english, strict=True)]
        case str() if HAN.search(chinese) and " " in english:
            return english
    return chinese


def language_of(page):
    return re.search(r'<html lang="(.+?)">', page)[1]


def test_changing_the_language_rewrites_the_files_of_the_same_run(invoke, write_config, tmp_path):
    def run(**language):
        config = write_config(**STUDY, **language)
        said = invoke("run", config, "--out", "out")
        gate = invoke("gate", config, "--json", "gate.json", "--markdown", "gate.md")
        of_file = invoke("gate", config, "--report", "out/report.json")
        assert said.exit_code == 0 and not HAN.search(said.output + gate.output)
        assert gate.exit_code == of_file.exit_code != 4
        names = ("out/report.json", "out/report.html", "gate.json", "gate.md")
        return [(tmp_path / name).read_text("utf-8") for name in names]

    english, chinese = run(), run(language="zh")
    assert not HAN.search(english[0] + english[2] + english[3])
    assert (language_of(english[1]), language_of(chinese[1])) == ("en", "zh")
    assert HAN.search(json.loads(chinese[0])["schemes"]["sentiment"]["methods"])
    assert HAN.search(json.loads(chinese[2])["decisions"][0]["reason"]) and HAN.search(chinese[3])
    for at in (0, 2):
        before = json.loads(english[at])
        assert without_sentences(json.loads(chinese[at]), before) == before


def test_a_new_language_reaches_the_files_without_a_new_report(make_run, sign_in, environment):
    run = make_run(**STUDY)
    sign_in("admin").post(f"/api/v1/runs/{run.id}/report", json={})
    identity = run.row.identity
    assert (make_run(**STUDY, language="zh").id, run.row.identity) == (run.id, identity)
    [page] = environment.data_dir.glob("output/**/report.html")
    assert language_of(page.read_text("utf-8")) == "zh"


@pytest.mark.parametrize(("own", "other"), [("en", "zh"), ("zh", "en")])
def test_pages_follow_the_reader_and_files_the_study(make_run, sign_in, environment, own, other):
    run, admin = make_run(**STUDY, language=own), sign_in("admin")
    admin.environ_base["HTTP_ACCEPT_LANGUAGE"] = other
    admin.post(f"/api/v1/runs/{run.id}/report", json={})

    page = admin.get("/reports/1").text
    assert language_of(page) == other and f"report.html?language={other}" in page
    assert bool(HAN.search(page.partition("<main")[2].replace("中文", ""))) == (other == "zh")
    for name in ("report.html", "report.json"):
        [file] = environment.data_dir.glob(f"output/**/{name}")
        download = admin.get(f"/reports/1/{name}")
        assert download.text == file.read_text("utf-8")
        assert download.headers["Content-Language"] == own
    for asked, language in (("", own), (f"?language={other}", other)):
        assert language_of(admin.get(f"/reports/1/report.html{asked}").text) == language
        assert bool(HAN.search(admin.get(f"/reports/1/report.json{asked}").text)) == (
            language == "zh"
        )
    for header, language in (("", own), (other, other)):
        sent = admin.get(f"/api/v1/runs/{run.id}/report", headers={"Accept-Language": header})
        assert bool(HAN.search(sent.json["schemes"]["sentiment"]["methods"])) == (language == "zh")
    assert admin.get("/reports/1/report.html?language=fr").status_code == 400


def test_a_batch_file_follows_the_config(invoke, write_config, tmp_path):
    invoke("run", write_config(**STUDY))
    write_jsonl(tmp_path / "new.jsonl", make_items(14))
    write_jsonl(tmp_path / "said.jsonl", verdict_rows(14, scheme="sentiment"))
    options = ("new.jsonl", "--name", "May", "--recorded", "said.jsonl", "--out", "out")
    for language in ("zh", "en"):
        said = invoke("monitor", write_config(**STUDY, language=language), *options)
        assert said.exit_code == 0 and not HAN.search(said.output)
        written = (tmp_path / "out/batch.json").read_text("utf-8")
        assert bool(HAN.search(written)) == (language == "zh")


def test_an_audit_is_written_in_the_language_asked_for(invoke, tmp_path):
    (tmp_path / "t.csv").write_text("human,llm\n" + "a,a\nb,b\nb,b\na,b\n" * 5)
    command = ("audit", "t.csv", "--human", "human", "--judge", "llm", "--out", "out", "--language")
    said = invoke(*command, "zh")
    assert said.exit_code == 0 and not HAN.search(said.output)
    assert language_of((tmp_path / "out/report.html").read_text("utf-8")) == "zh"
    refused = invoke(*command, "fr")
    assert refused.exit_code == 2 and "Use one of: en, zh." in refused.output

    report = blindcal.audit("t.csv", human="human", judge="llm", language="zh").to_dict()
    texts = (report["run"]["study"], report["run"]["description"])
    assert all(map(HAN.search, texts))
    assert "label" in report["schemes"] and str(QUESTION) not in json.dumps(report)


def test_the_audit_page_offers_its_readers_language(sign_in, tmp_path):
    (tmp_path / "t.csv").write_text("human,llm\n" + "a,a\nb,b\nb,b\na,b\n" * 5)
    admin = sign_in("admin")
    with (tmp_path / "t.csv").open("rb") as file:
        address = admin.post("/audit", data={"table": (file, "t.csv")}).location
    assert '<option value="zh" selected>' in admin.get(address, headers=CHINESE).text
    admin.post(address, data={"humans": "human", "judges": "llm", "report_language": "zh"})
    assert language_of(admin.get("/reports/1/report.html").text) == "zh"


def test_the_api_sets_the_language_of_a_study_and_of_a_run(sign_in):
    admin = sign_in("admin")
    study = {"annotation_task_name": "Orders", "annotation_schemes": [SCHEME], "language": "zh"}
    assert admin.post("/api/v1/studies", json=study | {"language": "fr"}).status_code == 400
    admin.post("/api/v1/studies", json=study)
    for kind, rows in (("items", make_items(12)), *STUDY.items()):
        rows = [row if kind == "items" else row | {"scheme": "sentiment"} for row in rows]
        assert admin.post(f"/api/v1/studies/1/{kind}", json={"rows": rows}).status_code < 300
    for body, language in (({}, "zh"), ({"language": "en"}, "en")):
        assert admin.post("/api/v1/studies/1/runs", json=body).json["id"] == 1
        admin.post("/api/v1/runs/1/report", json={})
        assert admin.get("/api/v1/runs/1/report").headers["Content-Language"] == language
