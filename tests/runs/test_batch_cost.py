"""A batch costs what its own items cost, however many came before it."""

from collections import Counter

from sqlalchemy import event

from blindcal.runs.batches.results import WATCHED, update_due_batches
from tests.runs.team import findings
from tests.support.batches import batch_items, label_directly, send_batch
from tests.support.runs import label_rows, truth, verdict_rows

STEP = 100
"""SQLite's instructions. Reading one row takes at least four."""


def test_a_late_batch_takes_no_more_queries_or_database_work(make_run, services):
    findings(make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60)), close=True)
    work = Counter()

    @event.listens_for(services.database.engine, "before_cursor_execute")
    def count(connection, *_):
        work["queries"] += 1
        if connection.dialect.name == "sqlite":  # which also counts rows that it only scans
            driver = connection.connection.driver_connection
            driver.set_progress_handler(lambda: work.update(["steps"]), STEP)

    costs = []
    for week in range(16):
        work.clear()
        verdicts = verdict_rows(200, reason=f"Week {week}")
        batch = send_batch(services, f"week {week}", batch_items(200, week), verdicts, budget=40)
        label_directly(batch, truth)
        update_due_batches(services)
        assert batch.stored["is_final"]
        costs.append(work.copy())
    early, last = costs[WATCHED], costs[-1]
    assert last["queries"] <= early["queries"], costs
    # An earlier batch's own rows are read, such as its queue's, but none of its items or labels.
    for_each_earlier = STEP * (last["steps"] - early["steps"]) / (len(costs) - 1 - WATCHED)
    assert for_each_earlier < 800, costs
