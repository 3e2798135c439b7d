"""A study is imported and deleted in short transactions, and is never seen in part."""

import cProfile
import pstats
import threading
from contextlib import closing, contextmanager
from itertools import count, pairwise

import pytest
from sqlalchemy import func, select

from blindcal.config.loading import load_config
from blindcal.db import bulk
from blindcal.db.base import Base
from blindcal.errors import InputError
from blindcal.exposure.models import Trial
from blindcal.maintenance.deletion import delete_study
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.services import Services
from blindcal.studies.models import Item
from tests.support.runs import label_rows, verdict_rows

STEP = 40
pytestmark = pytest.mark.slow


class Killed(BaseException):
    """No handler of ours tidies up after it."""


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_STEP", STEP)
    monkeypatch.setattr(bulk, "KEYS_PER_READ", 3 * STEP)


@pytest.fixture
def large(make_run):
    def make(size=200, name="Large", start=False, **more):
        rows = {"verdicts": verdict_rows(size), "labels": label_rows(size)}
        more = {"sampling": {"sample_size": 10}} | rows | more
        return make_run(start, items=size, annotation_task_name=name, folder="large", **more)

    return make


def row_counts(database):
    with database.read() as session:
        return {
            name: session.scalar(select(func.count()).select_from(table))
            for name, table in Base.metadata.tables.items()
            if name not in ("attempts", "deleted_configs", "highest_ids")
        }


@contextmanager
def after_each_write(database, look):
    """`look` runs between transactions, as another request would."""
    write, is_looking = database.write, False

    @contextmanager
    def watched():
        nonlocal is_looking
        with write() as session:
            yield session
        if not is_looking:
            is_looking = True
            look()
            is_looking = False

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "write", watched)
        yield


@contextmanager
def killed_after(database, writes):
    counter = count(1)

    def look():
        if next(counter) == writes:
            raise Killed

    with after_each_write(database, look), pytest.raises(Killed):
        yield


def restart(services):
    with closing(Services.open(services.environment).database):
        pass


def names_seen(admin):
    listed = [study["name"] for study in admin.get("/api/v1/studies").json["results"]]
    assert ("Large" in admin.get("/").text) == ("Large" in listed)
    return listed


def test_no_transaction_grows_with_the_study(services, database, large):
    totals = [sum(row_counts(database).values())]
    with after_each_write(database, lambda: totals.append(sum(row_counts(database).values()))):
        run = large(start=False)
        delete_study(services, run.row.study_id, [])
    assert max(totals) > 5 * 200
    assert max(abs(b - a) for a, b in pairwise(totals)) <= STEP
    assert totals[-1] == 0


def test_long_items_take_smaller_steps(services, database, make_run, monkeypatch):
    monkeypatch.setattr(bulk, "CHARACTERS_PER_STEP", 3000)
    totals = [0]
    with after_each_write(database, lambda: totals.append(row_counts(database)["items"])):
        run = make_run(False, items=[{"id": n, "text": "x" * 1000} for n in range(12)])
        delete_study(services, run.row.study_id, [])
    assert max(abs(b - a) for a, b in pairwise(totals)) == 3


def test_labels_are_saved_between_steps_and_no_part_is_seen(
    services, database, make_run, large, sign_in
):
    other, person, admin = make_run(), sign_in("annotator"), sign_in("admin")
    item, stamps, seen = other.item_ids["i0"], count(1), []

    def look():
        answer = {"item": item, "values": {1: "positive"}, "answered_at": next(stamps)}
        assert person.post("/annotate/1/answers", json={"answers": [answer]}).json["done"] == 1
        if "Large" in names_seen(admin):
            assert row_counts(database)["dataset_items"] == 12 + 80
            seen.append(True)
        else:
            for page in ("/studies/2", "/runs/2", "/api/v1/studies/2/runs", "/annotate/2"):
                assert admin.get(page).status_code == 404, page
            seen.append(False)

    with after_each_write(database, look):
        delete_study(services, large(80).row.study_id, [])
    assert len(seen) > 20 and sum(seen) == 1


@pytest.mark.parametrize("name", ["Large", "Orders"])
@pytest.mark.parametrize("writes", [1, 4, 9, 12, 16])
def test_a_killed_import_is_hidden_and_then_removed(
    services, database, make_run, large, sign_in, name, writes
):
    first, admin = make_run(verdicts=verdict_rows(), labels=label_rows()), sign_in("admin")
    before = row_counts(database)
    with killed_after(database, writes):
        large(120, name)
    assert names_seen(admin) == ["Orders"]
    assert len(admin.get("/api/v1/studies/1/runs").json["results"]) == 1
    restart(services)
    assert row_counts(database) == before
    assert len(first.verdicts()) == 12


def test_an_import_can_be_repeated_after_a_kill_without_a_restart(database, large):
    with killed_after(database, 11):
        large(120)
    run = large(120, start=True)
    assert (len(run.verdicts()), len(run.jobs), row_counts(database)["labels"]) == (120, 1, 120)


@pytest.mark.parametrize("writes", [1, 3, 12])
def test_a_killed_deletion_is_hidden_and_then_finished(
    services, database, make_run, large, sign_in, writes
):
    admin = sign_in("admin")
    make_run(verdicts=verdict_rows())
    before, run = row_counts(database), large(120, start=True)
    with killed_after(database, writes):
        delete_study(services, run.row.study_id, [])
    assert names_seen(admin) == ["Orders"]
    restart(services)
    assert row_counts(database) == before


def test_a_start_leaves_an_import_alone_while_it_is_at_work(services, database, large):
    with after_each_write(database, lambda: restart(services)):
        run = large(50)
    assert len(run.item_ids) == run.jobs[0].answered == row_counts(database)["labels"] == 50


def test_a_refused_run_leaves_no_rows_and_keeps_who_tried_the_judge(database, make_run):
    make_run(False)
    with database.write() as session:
        session.add(Trial(person="ann", item_identity=session.scalar(select(Item.identity))))
    before = row_counts(database)
    with pytest.raises(InputError, match="no sample of these items"):
        make_run(items=30, annotation_task_name="Other", sampling={"from_run": 4})
    assert row_counts(database) == before


def test_two_imports_of_the_same_inputs_make_one_run(services, write_config, database):
    path = write_config(items=200, verdicts=verdict_rows(200), labels=label_rows(200))
    inputs, made = read_inputs(load_config(path), path.parent), []
    threads = [
        threading.Thread(target=lambda: made.append(create_run(services, inputs, "tester")))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (made, row_counts(database)["labels"], row_counts(database)["jobs"]) == ([1, 1], 200, 1)


def calls_outside_the_driver(stats):
    """SQLite's driver is written in C, but psycopg makes some 30 calls of its own for each row."""
    return sum(
        calls
        for *_, callers in stats.stats.values()
        for (file, *_), (calls, *_) in callers.items()
        if "site-packages/psycopg" not in file
    )


def test_a_sample_of_every_item_holds_the_lock_for_little_python_work(database, make_run):
    """Counts calls, because a time would depend on the machine."""
    size, write, calls = 3000, database.write, []

    @contextmanager
    def profiled():
        with cProfile.Profile() as profile, write() as session:
            yield session
        stats = pstats.Stats(profile)
        if {"_store", "open_queue"} & {name for *_, name in stats.stats}:
            calls.append(calls_outside_the_driver(stats))

    make_run(items=3, annotation_task_name="Compiles the statements")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "write", profiled)
        make_run(items=size, models=[], sampling={"strategy": "all"})
    assert len(calls) == 2
    assert max(calls) < 16 * size
