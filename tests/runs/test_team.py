"""Several people on one run, from the pages to the report."""

import json
import re
from collections import Counter

import pytest
from sqlalchemy import func, select

from blindcal.db.base import Base
from blindcal.errors import InputError
from blindcal.labelling.models import Label
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.studies import SCHEME

EVERYTHING = {"strategy": "all"}


def wrong_on(*numbers):
    return lambda n: truth(n + (n in numbers))


@pytest.fixture
def join(sign_in):
    return lambda run, name, role="annotator": Person(sign_in(role, name), run)


@pytest.fixture
def disputed(make_run, join):
    """Two raters differ on i0, i1 and i2. The judge is wrong on i0."""
    human = {"num_raters": 2, "gold": "majority"}
    run = make_run(verdicts=verdict_rows(label=wrong_on(0)), human=human)
    join(run, "first").label(truth)
    join(run, "second").label(wrong_on(0, 1, 2))
    return run


def test_a_chosen_share_of_items_gets_every_rater(make_run, join):
    run = make_run(items=20, human={"num_raters": 3, "overlap": 0.25})
    served = Counter(key for name in "abcd" for key in join(run, name).label(truth))
    assert Counter(served.values()) == {3: 5, 1: 15}
    assert findings(run)["humans"]["pair_agreement"]["n"] == 5


def test_rulings_become_the_gold_and_change_no_label(disputed, join):
    before = findings(disputed)
    umpire = join(disputed, "umpire", "admin")
    address = umpire.first_dispute()
    while not address.endswith("/adjudicate"):
        page = umpire.client.get(address).text
        assert not re.search("first|second(?!s)|recorded", page)
        answer = truth(int(re.search(r"Order (\d+)", page)[1]))
        address = umpire.client.post(address, data={"value": json.dumps(answer)}).location

    after = findings(disputed)
    judge = after["judges"]["recorded"]
    assert after["humans"] == before["humans"]
    assert (after["counts"]["disputed"], after["counts"]["adjudicated"]) == (3, 3)
    assert (judge["accuracy"]["value"], judge["accuracy"]["n"]) == (pytest.approx(11 / 12), 12)
    assert judge["before_adjudication"]["accuracy"] == before["judges"]["recorded"]["accuracy"]
    assert judge["before_adjudication"]["accuracy"]["n"] == 9


def test_ties_come_first(make_run, join):
    labels = [row for rater in "ab" for row in label_rows(rater=rater)]
    labels += label_rows(rater="c", label=wrong_on(5)) + label_rows(
        rater="d", label=wrong_on(*range(12))
    )
    umpire = join(make_run(labels=labels, human={"num_raters": 4}), "umpire", "admin")
    assert "Order 5 " in umpire.client.get(umpire.first_dispute()).text


def test_nobody_rules_on_an_item_whose_verdict_they_saw(disputed, join):
    findings(disputed)
    umpire = join(disputed, "umpire", "admin")
    address = umpire.first_dispute()
    assert (
        "3 items on which people disagree" in umpire.client.get("/reports/1/llm_labels.jsonl").text
    )
    umpire.client.post("/reports/1/llm_labels.jsonl")
    assert umpire.first_dispute() is None
    assert umpire.client.post(address, data={"value": '"positive"'}).status_code == 400


def test_an_annotator_adjudicates_only_if_appointed_and_cannot_then_copy(disputed, join, sign_in):
    second = join(disputed, "second")
    assert second.client.get(f"{second.url}/adjudicate").status_code == 404
    form = {"role": "annotator", "adjudicates": disputed.row.study_id}
    sign_in("admin").post(f"/people/{second.client.user.id}", data=form)

    number = int(re.search(r"Order (\d+)", second.client.get(second.first_dispute()).text)[1])
    second.answer(f"i{number}", truth(number))
    counts = findings(disputed)["counts"]
    assert (counts["disputed"], counts["revised_labels"]) == (3, 1)


@pytest.mark.parametrize("change", ["positive", None])
def test_a_label_changed_after_seeing_the_verdict_is_a_revision(make_run, join, change):
    run = make_run(verdicts=verdict_rows())
    admin = join(run, "solo", "admin")
    admin.label(wrong_on(0))
    findings(run)
    admin.client.post("/reports/1")
    admin.answer("i0", change)

    found = findings(run)
    assert found["judges"]["recorded"]["accuracy"]["value"] == pytest.approx(11 / 12)
    assert (found["counts"]["blind_labels"], found["counts"]["revised_labels"]) == (12, 1)
    assert run.read(lambda session: session.scalar(select(func.count(Label.id)))) == 13


def test_a_label_changed_after_seeing_only_overall_figures_is_a_revision(make_run, join):
    run = make_run(verdicts=verdict_rows(), human={"num_raters": 2})
    admin = join(run, "solo", "admin")
    (first,) = admin.label(lambda n: truth(n + 1), limit=1)
    assert findings(run)["disagreements"]["shown"] == []
    admin.client.post("/reports/1")
    admin.answer(first, truth(int(first[1:])))
    (second,) = admin.label(lambda n: truth(n + 1), limit=1)
    admin.answer(second, truth(int(second[1:])))

    found = findings(run)
    assert found["judges"]["recorded"]["accuracy"]["value"] == 0.5
    assert (found["counts"]["blind_labels"], found["counts"]["revised_labels"]) == (2, 1)


def test_trying_a_judge_on_a_real_item_unblinds_that_item_alone(make_run, join, llm, worker):
    run = make_run(models=[llm.judge()], k_samples=1).wait()
    admin = join(run, "solo", "admin")
    draft = admin.client.post(f"/judge_calibration/admin/from-run/{run.id}").location
    page = admin.client.post(
        draft.replace("data", "judges"), data={"do": "try 0"}, follow_redirects=True
    )
    assert "answered your first item" in page.text
    admin.label(truth)
    counts = findings(run)["counts"]
    assert (counts["blind_labels"], counts["unblinded_labels"]) == (11, 1)


def test_the_admin_sees_pace_skips_and_agreement_but_no_label(disputed, join):
    join(disputed, "third").answer("i0", None, skipped=True, note="Not in English")
    page = join(disputed, "boss", "admin").client.get(f"/runs/{disputed.id}/team").text
    assert "Not in English" in page
    assert "· 10 items" in page
    assert not re.search("positive|negative", page)
    assert findings(disputed)["counts"]["skips"] == 1


@pytest.mark.parametrize(("carry_over", "counted"), [(True, 5), (False, 0)])
def test_the_admin_chooses_whether_labels_outlive_a_rewording(make_run, join, carry_over, counted):
    join(make_run(), "first").label(truth, limit=5)
    reworded = [SCHEME | {"description": "What is the mood?"}]
    run = make_run(annotation_schemes=reworded, human={"carry_over": carry_over})
    assert len(join(run, "second").label(truth)) == 12 - counted
    assert findings(run)["counts"]["carried_labels"] == counted


def test_labels_cannot_carry_over_to_other_answers(make_run, join):
    join(make_run(), "first").label(truth, limit=1)
    with pytest.raises(InputError, match="no longer offers the same answers"):
        make_run(
            annotation_schemes=[SCHEME | {"labels": ["good", "bad"]}], human={"carry_over": True}
        )


@pytest.mark.parametrize("strategy", ["random", "stratified"])
@pytest.mark.parametrize("has_looked", [False, True])
def test_a_top_up_keeps_the_sample_and_says_when_it_was_decided(
    make_run, join, strategy, has_looked
):
    verdicts = verdict_rows(60, label=lambda n: truth(n % 5 == 0))
    run = make_run(items=60, verdicts=verdicts, sampling={"strategy": strategy, "sample_size": 10})
    admin = join(run, "solo", "admin")
    admin.label(truth)
    if has_looked:
        findings(run, close=True)

    address = admin.client.post(f"/runs/{run.id}/top-up", data={"more": 15}).location
    larger = RunHandle(run.services, run.id + 1)
    assert address == "/studies/1"
    assert run.sample < larger.sample
    assert len(Person(admin.client, larger).label(truth)) == 15
    assert findings(larger)["counts"]["gold"] == 25
    described = larger.report["run"]
    assert described["sample"]["top_ups"] == [
        {"before": 10, "after": 25, "after_results": has_looked}
    ]
    assert ("after results had been seen" in str(described["warnings"])) == has_looked


def test_deleting_a_study_leaves_nothing_of_it_and_all_of_another(
    make_run, join, services, database
):
    def contents():
        tables = set(Base.metadata.tables.values()) - {Base.metadata.tables["users"]}
        with database.read() as session:
            rows = {t.name: session.scalar(select(func.count()).select_from(t)) for t in tables}
        folders = (services.files.folder, services.environment.data_dir / "output")
        return rows, {path for folder in folders for path in folder.rglob("*") if path.is_file()}

    findings(make_run(annotation_task_name="Kept", verdicts=verdict_rows(), labels=label_rows()))
    before = contents()
    run = make_run(verdicts=verdict_rows(judge="other") + verdict_rows(), sampling=EVERYTHING)
    admin = join(run, "solo", "admin")
    admin.label(wrong_on(3))
    findings(run)
    admin.client.post("/reports/2")
    admin.client.post(f"/judge_calibration/admin/from-run/{run.id}")

    assert admin.client.post("/studies/2/delete", data={"name": "Kept"}).status_code == 400
    assert admin.client.post("/studies/2/delete", data={"name": "Orders"}).status_code == 302
    before[0].update(memberships=1, deleted_configs=1, highest_ids=3)
    assert contents() == before


def test_watching_the_count_of_disagreements_cannot_change_a_label(make_run, join):
    run = make_run(human={"num_raters": 2})
    join(run, "first").label(truth)
    admin = join(run, "boss", "admin")
    admin.label(wrong_on(0))
    admin.first_dispute()
    admin.answer("i0", truth(0))
    counts = findings(run)["counts"]
    assert (counts["disputed"], counts["revised_labels"]) == (1, 1)


def test_a_reason_for_a_skip_is_hidden_from_an_admin_who_could_label_the_item(make_run, join):
    run = make_run()
    join(run, "first").answer("i0", None, skipped=True, note="Looks glum")
    assert "Looks glum" not in join(run, "boss", "admin").client.get("/runs/1/team").text
