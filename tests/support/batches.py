"""Batches added through the product's own services."""

import io
import json

from blindcal.labelling.models import Label, Queue
from blindcal.runs import lifecycle
from blindcal.runs.batches.adding import add_batch
from blindcal.runs.batches.inputs import NewBatch
from blindcal.runs.batches.results import update_batch
from blindcal.runs.models import Batch
from tests.support.runs import RunHandle


def batch_items(count, week=1):
    """The ids of `make_items`, with other text."""
    return [
        {
            "id": f"i{at}",
            "text": f"In week {week}, order {at} was {'awful' if at % 2 else 'great'}.",
        }
        for at in range(count)
    ]


class BatchHandle:
    def __init__(self, services, batch_id):
        self.services, self.id = services, batch_id

    @property
    def row(self):
        with self.services.database.read() as session:
            return session.get_one(Batch, self.id)

    @property
    def run(self):
        return RunHandle(self.services, self.row.run_id)

    @property
    def stored(self):
        return self.row.result.to_json()

    def update(self, close=False):
        return update_batch(self.services, self.id, close=close).to_json()

    def judged(self, judge="recorded", scheme="sentiment", close=False):
        return self.update(close)["schemes"][scheme]["judges"][judge]


def send_batch(services, name, items, verdicts=(), labels=(), budget=None, study_id=1):
    """A started batch. Live judges need the `worker` fixture and `.run.wait()`."""

    def kept(file, rows):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        return services.files.keep(io.BytesIO(lines.encode()), file) if rows else None

    files = kept("items.jsonl", items), kept("said.jsonl", verdicts), kept("sheet.jsonl", labels)
    batch = add_batch(services, study_id, NewBatch(name, *files, label_budget=budget), "tester")
    lifecycle.start(services, batch.run_id, "tester")
    return BatchHandle(services, batch.id)


def label_directly(batch, opinion):
    """Leaves the labels, and the queue's total, that one person's work on the sample would."""
    run, ids, sample = batch.run.row, batch.run.item_ids, batch.run.sample
    with batch.services.database.write() as session:
        own = {"scheme_id": run.scheme_ids[0], "rater": "ann", "answered_at": 1}
        session.add_all(
            Label(item_id=ids[key], value=opinion(int(key[1:])), **own) for key in sample
        )
        session.get_one(Queue, run.queue_id).unfilled = 0
