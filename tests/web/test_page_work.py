"""No page goes through every item, and nothing that is kept for speed goes stale."""

from collections import Counter

import pytest
from sqlalchemy import Engine, event, select

from blindcal.analysis.question import Question
from blindcal.exposure.models import Sighting
from blindcal.runs import practice
from blindcal.runs.models import Run
from blindcal.runs.results.evidence import gather, gather_sample
from blindcal.web.wizard import checks
from tests.runs.team import Person, findings
from tests.support.batches import batch_items, send_batch
from tests.support.growing import add_practice, open_page, pages, phases, signed_in
from tests.support.runs import label_rows, truth, verdict_rows

ITEMS, SAMPLE = 2_000, 30
STEPS_OF_A_PASS = 3 * ITEMS
"""SQLite takes at least three steps for each row that it looks at."""
REVIEW = "/judge_calibration/admin/drafts/1/review"


def longest_statement(client, address):
    """Its text, and its steps in SQLite's virtual machine."""
    steps, texts, connections = Counter({-1: 0}), [], set()

    def watch(_connection, cursor, statement, *_):
        number = len(texts)
        texts.append(statement)
        connections.add(cursor.connection)
        cursor.connection.set_progress_handler(lambda: steps.update({number: 100}), 100)

    event.listen(Engine, "before_cursor_execute", watch)
    try:
        open_page(client, address)
    finally:
        event.remove(Engine, "before_cursor_execute", watch)
        for each in connections:
            each.set_progress_handler(None, 0)
    [(number, most)] = steps.most_common(1)
    return texts[number] if most else "", most


@pytest.mark.slow
def test_no_page_goes_through_every_item_twice(services, tmp_path, llm, compiled_templates):
    passes, seen = {}, set()
    for phase in phases(services, tmp_path, ITEMS, SAMPLE, llm.judge()):
        if phase not in ("labelling", "improving"):
            continue
        clients = signed_in(services, compiled_templates)
        for who, [address] in pages([clients]):
            if open_page(clients[who], address).status_code < 400:
                statement, steps = longest_statement(clients[who], address)
                seen.add(address)
                if steps >= STEPS_OF_A_PASS:
                    passes[statement] = f"{phase}: {address} takes {steps} steps"
        if phase == "improving":
            break
    assert {"/runs/3/improve", "/batches/1/flagged", "/runs/1/search?judge=judge", REVIEW} <= seen
    assert not passes, "\n".join(f"{where}\n{statement}" for statement, where in passes.items())


def test_the_sample_alone_is_weighted_as_in_the_report(make_run, services, sign_in):
    sampling = {"strategy": "stratified", "sample_size": 20, "oversample": True, "test_share": 0.2}
    verdicts = verdict_rows(90, label=lambda n: truth(n % 5 == 0))
    run = make_run(items=90, verdicts=verdicts, sampling=sampling)
    Person(sign_in("annotator"), run).label(truth)

    def weights():
        with services.database.read() as session:
            row = session.get_one(Run, run.id)
            whole, part = (
                Question(evidence, row.settings.schemes[0])
                for evidence in (gather(session, row, interim=True), gather_sample(session, row))
            )
        assert [*part.gold.items()] == [*whole.gold.items()]
        assert part.gold_design.weights.tolist() == whole.gold_design.weights.tolist()
        assert {*part.verdicts(part.evidence.judges[0])} == {*whole.items}
        return part.gold_design.weights.sum()

    assert weights() == pytest.approx(90)
    add_practice(services, run)
    assert weights() == pytest.approx(89)


def test_flagged_items_and_their_record_follow_labelling_and_practice(make_run, services, sign_in):
    run = make_run(items=40, verdicts=verdict_rows(40), labels=label_rows(40))
    findings(run, close=True)
    batch = send_batch(services, "May", batch_items(60), verdict_rows(60), budget=10).run
    reader, ids, waiting = sign_in("researcher"), batch.item_ids, batch.sample
    told = next(key for key in reversed(ids) if key not in waiting)

    def check(left_out):
        page = reader.get("/batches/1/flagged?label=negative").text
        flagged = {f"i{n}" for n in range(1, 60, 2)} - left_out
        assert f"to {len(flagged)} of {60 - len(left_out)} items" in page
        sighted = select(Sighting.item_id).filter_by(person="researcher")
        recorded = batch.read(lambda session: set(session.scalars(sighted)))
        assert recorded == {ids[key] for key in ids.keys() - left_out}

    add_practice(services, batch, told)
    check(waiting | {told})
    with services.database.write() as session:
        assert practice.remove_item(session, 1, 1)
    check(waiting)
    waiting -= set(Person(sign_in("annotator"), batch).label(truth, limit=4))
    assert len(waiting) == 6
    check(waiting)


def test_the_last_step_reads_its_files_again_only_after_a_change(
    make_run, services, sign_in, monkeypatch
):
    run = make_run(items=40, verdicts=verdict_rows(40), sampling={"sample_size": 20})
    admin, read, readings = sign_in("admin"), checks.read_kept_inputs, []
    monkeypatch.setattr(checks, "read_kept_inputs", lambda *of: readings.append(of) or read(*of))
    admin.post("/judge_calibration/admin/from-run/1")
    assert all("20 of 40 items" in admin.get(REVIEW).text for _ in range(2))
    assert len(readings) == 1
    admin.post(REVIEW, data={"sampling-sample_size": "30"})
    assert "30 of 40 items" in admin.get(REVIEW).text
    add_practice(services, run)
    admin.get(REVIEW)
    assert len(readings) == 3
