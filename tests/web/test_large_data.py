"""Opening a page costs in proportion to the sample, whatever the size of the data set."""

from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from tests.runs.team import Person, findings
from tests.support.runs import truth, verdict_rows

ITEMS, SAMPLE = 1500, 10
PAGES = ["/reports/1", "/reports/1/disagreements", "/studies/1", "/runs/1", "/annotate/1"]


@contextmanager
def watching(database):
    """The rows that are read, and the statements that hold the write lock."""
    rows, locked = [], []

    def before(_connection, cursor, statement, *_):
        cursor.row_factory = lambda _, row: rows.append(row) or row
        if database.write_lock.locked():
            locked.append(statement)

    event.listen(Engine, "before_cursor_execute", before)
    yield rows, locked
    event.remove(Engine, "before_cursor_execute", before)


def test_pages_read_no_row_for_each_item_and_only_record_under_the_lock(
    make_run, sign_in, database
):
    if not database.is_sqlite:
        pytest.skip("Only SQLite has one write lock")
    verdicts = verdict_rows(ITEMS, label=lambda n: "positive")
    run = make_run(items=ITEMS, verdicts=verdicts, sampling={"sample_size": SAMPLE})
    admin = Person(sign_in("admin"), run)
    admin.label(truth)
    findings(run, close=True)
    with watching(database) as (rows, _):
        admin.client.post("/reports/1/llm_labels.jsonl")  # sights every item
    assert 0 < len(rows) < ITEMS / 3

    for page in PAGES:
        with watching(database) as (rows, locked):
            assert admin.client.get(page).status_code == 200
        assert 0 < len(rows) < ITEMS / 3, page
        if page != "/annotate/1":
            assert all(each.startswith(("BEGIN", "INSERT")) for each in locked), page
