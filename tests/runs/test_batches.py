import json

import pytest
from sqlalchemy import func, select

from blindcal.errors import InputError
from blindcal.exports.tables import Exporter
from blindcal.labelling.queue import is_labelling_open
from blindcal.maintenance.deletion import delete_study
from blindcal.overview.runs import find_run
from blindcal.runs.batches.flagged import flagged_items
from blindcal.runs.batches.listing import list_batches
from blindcal.runs.batches.results import update_due_batches
from blindcal.runs.models import Batch
from blindcal.runs.results.current_report import current_report, current_reports
from blindcal.runs.results.reports import make_report
from tests.runs.team import Person, findings
from tests.support.batches import batch_items, send_batch
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.standing import consenting
from tests.support.studies import make_items


def side(is_negative):
    return "negative" if is_negative else "positive"


def worked_example(make_run):
    """TP 45, FN 5, FP 15, TN 135."""
    run = make_run(
        items=200,
        labels=label_rows(200, label=lambda n: side(n < 50)),
        verdicts=verdict_rows(200, label=lambda n: side(5 <= n < 65)),
    )
    findings(run, close=True)
    return run


HALF_FLAGGED = verdict_rows(2000, label=lambda n: side(n < 1000))
# TP 12, FP 13, FN 1, TN 24
NEW_LABELS = [
    {"item_id": f"i{n}", "rater": "sheet", "label": side(n < 12 or n == 1000)}
    for n in [*range(25), *range(1000, 1025)]
]


def usually_right(number):
    return truth(number + (number % 20 in (3, 8)))


@pytest.fixture
def calibration(make_run):
    run = make_run(
        items=200, labels=label_rows(200), verdicts=verdict_rows(200, label=usually_right)
    )
    findings(run, close=True)
    return run


def week(services, number=1, said=usually_right, size=200, **more):
    verdicts = verdict_rows(size, label=said)
    return send_batch(services, f"week {number}", batch_items(size, number), verdicts, **more)


def verdict_of(run):
    document = run.read(lambda session: current_report(session, run.id).document)
    return document.schemes["sentiment"].judges["recorded"].verdict


def corrected(judged, label="negative"):
    return judged["rates"][label]["corrected"]


def ends(figure):
    return [figure[name] for name in ("value", "low", "high")]


def test_without_labels_the_rate_is_carried_over_as_an_assumption(make_run, services):
    run = worked_example(make_run)
    judged = send_batch(services, "May", batch_items(2000), HALF_FLAGGED, budget=0).judged()
    assert ends(corrected(judged)) == pytest.approx([0.5, 0.44, 0.58], abs=0.012)
    assert "assumes that the judge errs as it did" in corrected(judged)["note"]
    assert (judged["new_labels"], judged["carry_over"]) == (0, "untested")
    assert not run.read(lambda session: is_labelling_open(session, 1))


def test_new_labels_alone_correct_the_rate_and_show_the_change(make_run, services):
    worked_example(make_run)
    judged = send_batch(services, "May", batch_items(2000), HALF_FLAGGED, NEW_LABELS).judged()
    assert ends(corrected(judged)) == pytest.approx([0.26, 0.17, 0.38], abs=0.012)
    assert (judged["new_labels"], judged["carry_over"]) == (50, "changed")


def test_a_change_makes_the_calibration_stale_until_there_is_a_new_one(
    calibration, make_run, services, environment
):
    earlier, bad, later = (
        week(services, 1, budget=0),
        week(services, 2, lambda n: "positive", budget=0),
        week(services, 3, budget=0),
    )
    assert later.judged()["corrected_from"] == "calibration"
    assert verdict_of(calibration).standing == "pass"
    bad = week(services, 2, lambda n: "positive", labels=label_rows(50))
    assert bad.judged()["carry_over"] == "changed"

    verdict = verdict_of(calibration)
    assert (verdict.standing, "“week 2”" in verdict.reason) == ("stale", True)
    assert "“week 2”" in (environment.data_dir / "output/study-1/run-1/report.json").read_text()
    figure = corrected(later.stored["schemes"]["sentiment"]["judges"]["recorded"])
    assert (figure["value"], "“week 2”" in figure["note"]) == (None, True)
    assert earlier.judged()["corrected_from"] == "calibration"

    same = {"labels": label_rows(200), "verdicts": verdict_rows(200, label=usually_right)}
    again = make_run(items=200, requirements={"min_kappa": 0.5}, **same)
    findings(again, close=True)
    assert verdict_of(again).standing == "stale"
    new = make_run(items=batch_items(200, 4), **same)
    findings(new, close=True)
    assert verdict_of(new).standing == "pass"
    assert week(services, 5, budget=0).judged()["corrected_from"] == "calibration"


def test_the_check_waits_for_the_last_label_and_then_needs_no_button(
    calibration, services, sign_in
):
    batch = week(services, said=lambda n: "positive", budget=30)
    person = Person(sign_in("annotator"), batch.run)
    person.label(truth, limit=29)
    judged = batch.judged()
    assert (judged["new_labels"], judged["carry_over"]) == (29, "untested")
    assert "Only 29 of the 30" in corrected(judged)["note"]
    assert verdict_of(calibration).standing == "pass"
    person.label(truth)
    update_due_batches(services)
    assert (batch.stored["is_final"], verdict_of(calibration).standing) == (True, "stale")
    assert not calibration.read(lambda session: is_labelling_open(session, 1))
    with pytest.raises(InputError, match="stays at 30"):
        week(services, said=lambda n: "positive", budget=60)


def test_a_label_corrected_after_the_last_is_taken_in(calibration, services, sign_in):
    batch = week(services, budget=10)
    person = Person(sign_in("annotator"), batch.run)
    last = person.label(truth)[-1]
    update_due_batches(services)
    before = batch.stored
    person.answer(last, truth(int(last[1:]) + 1))
    update_due_batches(services)
    assert batch.stored["schemes"] != before["schemes"]


def test_an_admin_can_end_labelling_early(calibration, services, sign_in):
    batch = week(services)
    Person(sign_in("annotator"), batch.run).label(truth, limit=20)
    make_report(services, batch.run.id, "tester", close=True)
    judged = batch.stored["schemes"]["sentiment"]["judges"]["recorded"]
    assert (judged["carry_over"], batch.run.has_report) == ("no_change_seen", False)
    assert "can miss a change" in judged["note"]


def test_only_labels_with_a_verdict_count_as_a_test_of_the_judge(calibration, services):
    verdicts = verdict_rows(200, label=usually_right)[10:]
    judged = send_batch(services, "week 1", batch_items(200), verdicts, label_rows(40)).judged()
    assert judged["new_labels"] == 40 and "detected in 30 new labels" in judged["note"]


def test_repeated_ids_share_nothing_and_a_repeated_file_shares_all(calibration, services, sign_in):
    first = week(services, 1, budget=200)
    Person(sign_in("annotator"), first.run).label(truth, limit=5)
    other = week(services, 2, lambda n: "negative", budget=200).judged()
    assert (other["new_labels"], other["rates"]["negative"]["judge_only"]["value"]) == (0, 1)
    verdicts = verdict_rows(200, label=usually_right)
    twin = send_batch(services, "again", batch_items(200, 1), verdicts, budget=200)
    assert twin.judged()["new_labels"] == 5
    assert twin.run.row.queue_id == first.run.row.queue_id


def test_the_same_name_resumes_or_is_refused(calibration, services):
    first = week(services, labels=label_rows(40))
    run_id = first.run.id
    assert (week(services).run.id, week(services, labels=label_rows(40)).run.id) == (run_id,) * 2
    assert first.judged()["new_labels"] == 40
    with pytest.raises(InputError, match="already has a batch named “week 1”"):
        week(services, size=199)
    with pytest.raises(InputError, match="already has a batch named “week 1”"):
        week(services, said=truth)


def test_a_file_of_labels_answers_the_drawn_sample_or_joins_what_people_gave(
    calibration, services, sign_in
):
    batch = week(services, budget=20)
    sample = batch.run.sample
    given = Person(sign_in("annotator"), batch.run).label(truth, limit=3)
    rows = [row for row in label_rows(200) if row["item_id"] not in given]
    week(services, labels=[row for row in rows if row["item_id"] in sample])
    assert (batch.run.sample, corrected(batch.judged())["note"]) == (sample, None)
    week(services, labels=rows[:60])
    assert batch.judged()["new_labels"] == 63
    assert not calibration.read(lambda session: is_labelling_open(session, 1))


def test_a_batch_is_never_the_newest_run_or_report(calibration, services):
    week(services, labels=label_rows(50)).update()
    assert calibration.read(lambda s: find_run(s, calibration.row.study).id) == calibration.id
    assert calibration.read(lambda session: len(current_reports(session, 1))) == 1


def test_what_cannot_be_a_batch_is_refused(make_run, services):
    run = make_run(verdicts=verdict_rows(), labels=label_rows())
    with pytest.raises(InputError, match="needs a calibrated judge"):
        week(services)
    findings(run, close=True)
    with pytest.raises(InputError, match="Add a file of recorded verdicts"):
        send_batch(services, "May", batch_items(9))
    with pytest.raises(InputError, match="calibrated judges are: recorded"):
        send_batch(services, "May", batch_items(9), verdict_rows(9, judge="other"))
    with pytest.raises(InputError, match="needs a name"):
        send_batch(services, " ", batch_items(9), verdict_rows(9))
    assert run.read(lambda session: list_batches(session, 1)) == []


def test_a_batch_needs_no_column_that_only_the_calibration_used(make_run, services):
    extra = {"topic": "a", "system": "b", "must": "order"}
    run = make_run(
        items=[item | extra | {"chat": item["id"]} for item in make_items(40)],
        item_properties={"slice_keys": ["topic"], "system_keys": ["system"], "group_key": "chat"},
        rules={"required_key": "must"},
        sampling={"strategy": "stratified", "stratify_by": "topic", "sample_size": 40},
        anchors=["i1"],
        verdicts=verdict_rows(40),
        labels=label_rows(40),
    )
    findings(run, close=True)
    assert week(services, labels=label_rows(30)).judged()["new_labels"] == 30
    grouped = [item | {"chat": "one"} for item in batch_items(30, 2)]
    batch = send_batch(services, "chats", grouped, verdict_rows(30), budget=0)
    assert batch.run.row.settings.item_properties.group_key == "chat"


def test_scores_are_cut_at_the_calibrated_threshold(make_run, services):
    def scores(score):
        return [{"item_id": f"i{n}", "score": score(n)} for n in range(100)]

    run = make_run(
        items=100,
        labels=label_rows(100),
        verdicts=[row | {"judge": "metric"} for row in scores(lambda n: 0.2 if n % 2 else 0.8)],
        scores={"metric": {"positive": "positive"}},
    )
    findings(run, close=True)
    shifted = scores(lambda n: 0.6 if n % 2 else 0.9)  # and the file names no judge
    batch = send_batch(services, "May", batch_items(100), shifted, label_rows(40))
    judged = batch.judged("metric")
    assert (judged["rates"]["positive"]["judge_only"]["value"], judged["carry_over"]) == (
        1,
        "changed",
    )
    rows = run.read(lambda session: list(Exporter(session, batch.run.row).delivered()))
    assert {(row["label"], row["standing"], row["certified"]) for row in rows[40:]} == {
        ("positive", "stale", None)
    }
    votes = run.read(lambda session: list(Exporter(session, batch.run.row).verdicts()))
    assert {row["verdict"] for row in votes} == {"positive"}


def test_items_without_a_verdict_widen_the_carried_rate(calibration, services):
    judged = send_batch(services, "May", batch_items(400), verdict_rows(200), budget=0).judged()
    assert judged["without_verdict"] == 200
    value, low, high = ends(corrected(judged))
    assert (value, low < 0.25, high > 0.75) == (pytest.approx(0.5), True, True)


def test_flagged_items_leave_out_what_people_are_still_to_label(calibration, services):
    batch = send_batch(services, "May", batch_items(60), verdict_rows(58), budget=10)
    run, sample = batch.run.row, batch.run.sample
    found = calibration.read(lambda s: flagged_items(s, run, "sentiment", "recorded", "negative"))
    wanted = {f"i{n}" for n in range(60) if n % 2 or n == 58} - sample
    assert ({each.key for each in found.items}, found.withheld) == (wanted, 10)
    assert found.exposed == {at for key, at in batch.run.item_ids.items() if key not in sample}
    assert "i1" not in json.dumps(batch.update())


def test_held_out_labels_stay_out_of_a_batch(make_run, services, sign_in):
    sampling = {"strategy": "all", "test_share": 0.5}
    run = make_run(items=40, verdicts=verdict_rows(40), sampling=sampling)
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    assert corrected(week(services, budget=0).judged())["n"] == 20
    same = send_batch(services, "same", make_items(40), verdict_rows(40), budget=40)
    assert same.judged()["new_labels"] == 20
    found = run.read(lambda s: flagged_items(s, same.run.row, "sentiment", "recorded", "negative"))
    assert len(found.exposed) == 20


def test_spot_checks_are_in_the_same_list(calibration, make_run, services):
    week(services, budget=0).update()
    check = make_run(
        items=batch_items(200, 2),
        verdicts=verdict_rows(200, label=lambda n: "positive"),
        labels=label_rows(200),
        sampling={"strategy": "spot_check"},
    )
    findings(check, close=True)
    week(services, 3, budget=0).update()
    listed = check.read(lambda session: list_batches(session, 1))
    judges = [each.result.schemes["sentiment"].judges["recorded"] for each in listed]
    assert [each.name for each in listed] == ["week 1", "Spot check, run 3", "week 3"]
    assert [each.carry_over for each in judges] == ["untested", "changed", "untested"]
    assert [each.corrected_from for each in judges] == ["calibration", "new_labels", None]


def test_deleting_the_study_deletes_its_batches(calibration, services):
    week(services).update()
    delete_study(services, 1, [])
    assert calibration.read(lambda session: session.scalar(select(func.count(Batch.id)))) == 0
    assert not [each for each in services.files.folder.rglob("*.jsonl") if each.is_file()]


def test_labels_of_a_class_that_the_calibration_lacks_test_nothing(make_run, services):
    alike = {"label": lambda n: "positive"}
    run = make_run(items=40, labels=label_rows(40, **alike), verdicts=verdict_rows(40, **alike))
    findings(run, close=True)
    assert corrected(week(services, budget=0).judged())["value"] is None
    labels = label_rows(20, label=lambda n: "negative")
    assert week(services, 2, labels=labels).judged()["carry_over"] == "untested"


def test_a_fresh_sample_and_the_improve_tab_stay_with_the_calibration(make_run, services, sign_in):
    study = {"items": 60, "labels": label_rows(60), "verdicts": verdict_rows(60)}
    run = make_run(sampling={"sample_size": 30}, **study)
    findings(run, close=True)
    batch = week(services, budget=200)
    page = consenting(sign_in("admin"), "/studies/1/improve").text
    assert (f"/runs/{run.id}/" in page, f"/runs/{batch.run.id}/" in page) == (True, False)
    fresh = make_run(sampling={"sample_size": 30, "fresh": True}, **study)
    assert fresh.sample == run.item_ids.keys() - run.sample


def test_a_rate_carried_over_from_a_tuned_judge_says_so(calibration, make_run, services):
    assert "was tuned" not in corrected(week(services).judged())["note"]
    improved = make_run(items=200, labels=label_rows(200), verdicts=verdict_rows(200))
    findings(improved, close=True)
    assert "was tuned on the calibration's labels" in corrected(week(services, 2).judged())["note"]
