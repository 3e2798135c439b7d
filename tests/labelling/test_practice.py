import re
from contextlib import closing
from dataclasses import replace

import pytest
import yaml
from sqlalchemy import func, select

from blindcal.errors import InputError
from blindcal.labelling.models import Label
from blindcal.labelling.practice.models import PracticeAnswer, PracticeItem
from blindcal.maintenance.backups import back_up, restore_from
from blindcal.runs.models import Run
from blindcal.runs.results.evidence import gather
from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services
from blindcal.sampling.models import SampledItem
from blindcal.tuning.successors import fresh_sample, top_up
from blindcal.web.factory import create_app
from tests.support.pictures import data_address, picture
from tests.support.runs import RunHandle, label_rows, verdict_rows
from tests.support.studies import SCHEME, make_items
from tests.support.team import group_link, join, practise
from tests.support.web import PASSWORD

API = "/api/v1/studies/1/practice"
WRITTEN = {
    "item": {"text": "A made-up review of ${HOME}"},
    "answers": {"sentiment": "negative"},
    "explanation": "It is **sarcasm** <b>here</b>",
}


def entry(key):
    return {"id": key, "answers": {"sentiment": "positive"}}


def count(run, model):
    return run.read(lambda session: session.scalar(select(func.count()).select_from(model)))


def label_one(client, run):
    item = client.post("/annotate/1/answers", json={}).json["held"][0]
    answer = {"item": item, "answered_at": 1, "values": {run.row.scheme_ids[0]: "positive"}}
    assert client.post("/annotate/1/answers", json={"answers": [answer]}).json["done"] == 1


def test_an_annotator_answers_before_seeing_the_answer_and_before_labelling(make_run, sign_in):
    run = make_run(human={"practice": [WRITTEN, entry("i2")]})
    annotator = sign_in("annotator")
    assert annotator.get("/annotate/1").location == "/annotate/1/practice"
    before, after = next(practise(annotator))
    assert "sarcasm" not in before and "Different from" not in before
    assert "<strong>sarcasm</strong> &lt;b&gt;" in after and "Different from the admin" in after

    returning = sign_in("annotator")
    assert returning.get("/annotate/1", follow_redirects=True).request.path.endswith("/practice/2")
    second_try = {"rater": "annotator", "values": {run.row.scheme_ids[0]: "negative"}}
    assert returning.post("/annotate/1/practice/1", json=second_try).status_code == 200
    assert len(list(practise(returning))) == 1
    assert "1 of 2" in returning.get("/annotate/1/practice").text
    assert "Open the practice round" in returning.get("/annotate/1").text

    admin = sign_in("admin")
    result = {"items": 2, "answers": 2, "matching": 1, "partly_matching": 0}
    assert admin.get(API).json["results"] == {"annotator": result}
    assert re.search(r"(?s)2 of 2.*1 of 2", admin.get("/studies/1/team").text)
    assert count(run, Label) == 0


def test_adding_practice_interrupts_nobody_and_adds_no_label(make_run, sign_in, services):
    run = make_run(verdicts=verdict_rows(), labels=label_rows(6), sampling={"sample_size": 8})
    admin, early, late = sign_in("admin"), sign_in("annotator", "Al"), sign_in("annotator", "Bo")
    label_one(early, run)
    make_report(services, run.id, "tester")
    before = run.report

    picked = admin.get("/studies/1/practice/from-data").location.rpartition("=")[2]
    assert admin.post(API, json=entry(picked)).status_code == 200
    assert [each.get("/annotate/1").status_code for each in (early, late)] == [200, 302]
    assert all(list(practise(each)) for each in (early, late))
    make_report(services, run.id, "tester")
    figures = [each["schemes"]["sentiment"] for each in (before, run.report)]
    assert figures[0]["humans"] == figures[1]["humans"]
    assert figures[0]["counts"]["gold"] == figures[1]["counts"]["gold"]
    assert [each["run"]["item_count"] for each in (before, run.report)] == [12, 11]
    assert run.report["run"]["practice"] == {"items": 1, "left_out": 1, "raters": 1}
    page = admin.post("/reports/2/report.html", follow_redirects=True).text
    assert "a practice round of 1 item" in page


@pytest.mark.parametrize("strategy", ["random", "stratified"])
def test_items_picked_after_the_draw_are_in_no_figure(make_run, sign_in, services, strategy):
    said = {f"i{n}": "positive" if n < 21 else "negative" for n in range(30)}
    run = make_run(
        items=make_items(30),
        verdicts=verdict_rows(30, label=lambda n: said[f"i{n}"]),
        sampling={"strategy": strategy, "sample_size": 10},
    )
    admin = sign_in("admin")
    picked = [key for key in said if key not in run.sample][:2]
    for key in picked:
        assert said[key] == "positive" and admin.post(API, json=entry(key)).status_code == 200
    label_one(sign_in("admin"), run)
    make_report(services, run.id, "tester")

    assert (run.report["run"]["item_count"], run.report["run"]["practice"]["left_out"]) == (28, 2)
    evidence = run.read(lambda session: gather(session, session.get(Run, run.id), interim=True))
    assert sorted(evidence.sample.strata.values()) == ([28] if strategy == "random" else [9, 19])
    assert evidence.sample.frame.keys() == said.keys() - set(picked)
    [judge] = run.report["schemes"]["sentiment"]["judges"].values()
    assert judge["rates"]["positive"]["judge_only"]["value"] == pytest.approx(19 / 28)


def test_the_list_shows_an_explanation_without_its_markup(make_run, sign_in):
    make_run(human={"practice": [WRITTEN]})
    assert "It is sarcasm &lt;b&gt;here" in sign_in("admin").get("/studies/1/practice").text


def test_a_backup_keeps_the_round_and_the_group_links(
    make_run, sign_in, services, environment, tmp_path
):
    if not services.database.is_sqlite:
        with pytest.raises(InputError, match="pg_dump"):
            back_up(environment, tmp_path / "backup.zip")
        return
    pictured = WRITTEN | {"item": {"text": data_address(picture())}}
    make_run(human={"practice": [pictured, entry("i2")]})
    admin = sign_in("admin")
    link = group_link(admin)
    list(practise(sign_in("annotator")))
    before = admin.get(API).json
    assert len(before["items"]) == before["results"]["annotator"]["items"] == 2

    back_up(environment, tmp_path / "backup.zip")
    (new := tmp_path / "new").mkdir()
    elsewhere = replace(environment, data_dir=new, database_url=f"sqlite:///{new}/db")
    restore_from(elsewhere, tmp_path / "backup.zip")
    restored = Services.open(elsewhere)
    with closing(restored.database):
        app = create_app(restored)
        app.config["WTF_CSRF_METHODS"] = []
        owner, newcomer = app.test_client(), app.test_client()
        owner.post("/login", data={"name": "admin", "password": PASSWORD})
        assert owner.get(API).json == before
        assert join(newcomer, link, "Ada").status_code == 302
        [(first, feedback), _] = practise(newcomer)
        assert "sarcasm" in feedback
        assert newcomer.get(re.search(r'<img[^>]* src="([^"]+)"', first)[1]).data == picture()


def test_a_sampled_item_or_a_copy_of_one_is_refused(make_run, sign_in):
    run = make_run(sampling={"sample_size": 6, "test_share": 0.5})
    admin, texts = sign_in("admin"), {item["id"]: item["text"] for item in make_items(12)}
    for key in run.sample:
        copy = f" {texts[key].upper()}\n"
        responses = [
            admin.post(API, json=entry(key)),
            admin.post(API, json=WRITTEN | {"item": {"text": copy}}),
            admin.get(f"/studies/1/practice/from-data?id={key}"),
            admin.post("/studies/1/practice/write", data={"cell-0": copy}),
        ]
        assert all(r.status_code == 400 and "in a sample" in r.text for r in responses)
        assert texts[key] not in responses[2].text
    with pytest.raises(InputError, match="Practice item 1: This item is in a sample"):
        make_run(human={"practice": [entry(min(run.sample))]})
    assert count(run, PracticeItem) == 0


@pytest.mark.parametrize(
    "sampling",
    [
        {"strategy": "all"},
        {"sample_size": 5},
        {"strategy": "stratified", "sample_size": 6},
        {"strategy": "spot_check"},
        None,
    ],
)
def test_no_kind_of_sample_holds_or_stands_for_a_practice_item(make_run, services, sampling):
    copy = WRITTEN | {"item": {"text": make_items(2)[1]["text"]}}
    run = make_run(
        verdicts=verdict_rows(),
        labels=label_rows(),
        human={"practice": [entry("i0"), copy]},
        sampling=sampling,
    )
    assert run.sample and not run.sample & {"i0", "i1"}
    assert run.read(lambda s: s.scalar(select(func.sum(SampledItem.weight)))) == pytest.approx(10)
    make_report(services, run.id, "tester", close=True)
    facts = run.report["run"]
    assert (facts["item_count"], facts["practice"]["left_out"]) == (10, 2)
    assert run.report["schemes"]["sentiment"]["counts"]["gold"] == len(run.sample)


def test_later_samples_leave_out_an_answered_item_even_after_its_removal(
    make_run, sign_in, services
):
    run, admin = make_run(sampling={"sample_size": 4}), sign_in("admin")
    told, untold = sorted(run.item_ids.keys() - run.sample)[:2]
    admin.post(API, json=entry(told))
    list(practise(sign_in("annotator")))
    admin.post(API, json=entry(untold))
    for number in (1, 2):
        admin.post(f"/studies/1/practice/{number}/remove")

    fresh = RunHandle(services, fresh_sample(services, run.row, "tester"))
    assert len(fresh.sample) == 4 and not fresh.sample & {told, *run.sample}
    larger = RunHandle(services, top_up(services, run.row, 100, "tester"))
    assert larger.sample == run.item_ids.keys() - {told}
    edited = [item | {"text": f"{item['text']}!"} for item in make_items(12)]
    assert make_run(items=edited, labels=label_rows()).sample == larger.sample


def test_a_reworded_question_shows_no_old_answer(make_run, sign_in):
    make_run(human={"practice": [WRITTEN]})
    annotator, admin = sign_in("annotator"), sign_in("admin")
    list(practise(annotator))
    reworded = [SCHEME | {"description": "Is the writer angry?"}]
    run = make_run(human={"practice": [WRITTEN]}, annotation_schemes=reworded)

    assert "sarcasm" not in annotator.get("/annotate/1/practice/1", follow_redirects=True).text
    assert annotator.get("/annotate/1").status_code == 200
    assert "until you answer it again" in admin.get("/studies/1/practice").text
    assert "A question has changed" in admin.get("/studies/1/practice/1").text
    form = {"practice_id": 1, "explanation": "Not angry", "values": {1: "positive"}}
    assert admin.post("/studies/1/practice", json=form).status_code == 409
    admin.post("/studies/1/practice", json=form | {"values": {run.row.scheme_ids[0]: "positive"}})
    [(before, after)] = practise(annotator)
    assert "Not angry" not in before and "Not angry" in after


def test_a_config_resumes_its_run_and_undoes_no_edit(make_run, sign_in):
    config = {"sampling": {"sample_size": 4}}
    run, admin = make_run(**config), sign_in("admin")
    assert make_run(**config, human={"practice": [WRITTEN]}).id == run.id
    admin.post(API, json=WRITTEN | {"explanation": "Edited"})
    admin.post(API, json=WRITTEN | {"item": {"text": "Added"}, "explanation": "Added"})

    def explanations(**human):
        make_run(**config, human=human)
        return [each["entry"]["explanation"] for each in admin.get(API).json["items"]]

    assert explanations(practice=[WRITTEN]) == explanations() == ["Edited", "Added"]
    assert explanations(practice=[WRITTEN | {"explanation": "New"}]) == ["New", "Added"]
    assert explanations(practice=[]) == ["Added"]


def test_the_downloaded_config_gives_the_same_round_and_deletion_takes_it(make_run, sign_in):
    run = make_run(human={"practice": [WRITTEN, entry("i2")]})
    admin = sign_in("admin")
    list(practise(admin))
    human = yaml.safe_load(admin.get("/runs/1/config.yaml").text)["judge_calibration"]["human"]
    assert human["practice"] == [WRITTEN, entry("i2")]

    assert admin.get("/studies/1/practice/3").status_code == 404
    admin.post("/studies/1/delete", data={"name": run.row.study.name})
    assert (count(run, PracticeItem), count(run, PracticeAnswer)) == (0, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "i1"}, "Give either"),
        ({"id": "nowhere", "item": None}, "No item of the data has the id"),
        ({"item": {"txt": "A"}}, "not a shown column"),
        ({"item": {"text": " "}}, "needs a text"),
        ({"item": {"text": "cat.png"}}, "“cat.png” was not found"),
        ({"answers": {}}, "has no answer"),
        ({"answers": {"tone": "negative"}}, "No question is named"),
        ({"answers": {"sentiment": "lukewarm"}}, "is not valid"),
        ({}, "same item as an earlier one"),
    ],
)
def test_a_bad_entry_names_its_cause(make_run, change, cause):
    with pytest.raises(InputError, match=cause):
        make_run(human={"practice": [WRITTEN, WRITTEN | change]})


def test_only_members_practise_and_only_with_whole_answers(make_run, sign_in):
    outsider = sign_in("annotator", "Out")
    run = make_run(human={"practice": [WRITTEN]})
    member, address = sign_in("annotator"), "/annotate/1/practice/1"
    assert outsider.get(address).status_code == 404
    assert member.get("/studies/1/practice/1").status_code == member.get(API).status_code == 403
    for values in ({}, {1: None}, {1: "lukewarm"}, {1: ["positive"] * 2}, []):
        assert (
            member.post(address, json={"rater": "annotator", "values": values}).status_code >= 400
        )
    assert member.post(address, json={"rater": "Out", "values": {1: "positive"}}).status_code == 401
    assert count(run, PracticeAnswer) == 0
