"""Let a label whose author was not blind take no place in the queue, and free those it took."""

import random

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

POSITION_BITS = 60
# Its rater's first label on the item in the app came after they had seen the item's verdict.
UNBLINDED = """
UPDATE seats SET counts = false
WHERE state = 'done' AND (
    SELECT CASE WHEN count(import_id) = 0 THEN min(created_at) END FROM labels
    WHERE item_id = seats.item_id AND rater = seats.rater AND value IS NOT NULL
    AND scheme_id IN :schemes AND (import_id IS NULL OR import_id = :import_id)
) >= (
    SELECT min(seen_at) FROM (
        SELECT exposures.created_at AS seen_at
        FROM sightings JOIN exposures ON exposures.id = sightings.exposure_id
        WHERE sightings.person = seats.rater AND sightings.item_id = seats.item_id
        UNION ALL
        SELECT trials.created_at FROM trials JOIN items ON items.identity = trials.item_identity
        WHERE trials.person = seats.rater AND items.id = seats.item_id
    ) AS seen
) AND queue_id = :queue
"""
SHORT = """
SELECT queue_id, item_id, max(wanted) AS wanted,
    sum(CASE WHEN counts AND state <> 'skipped' THEN 1 ELSE 0 END) AS places,
    sum(CASE WHEN counts AND state = 'done' THEN 1 ELSE 0 END) AS filled,
    sum(CASE WHEN state = 'done' THEN 1 ELSE 0 END) AS filled_before
FROM seats GROUP BY queue_id, item_id HAVING sum(CASE WHEN counts THEN 0 ELSE 1 END) > 0
"""
FREE = """
INSERT INTO seats (queue_id, item_id, wanted, position, state)
VALUES (:queue_id, :item_id, :wanted, :position, 'free')
"""
UNFILL = "UPDATE queues SET unfilled = unfilled + :lost WHERE id = :queue"


def upgrade() -> None:
    op.add_column(
        "seats", sa.Column("counts", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    run = op.get_bind().execute
    queues = sa.text("SELECT id, import_id, scheme_ids, carried FROM queues")
    mark = sa.text(UNBLINDED).bindparams(sa.bindparam("schemes", expanding=True))
    for queue in run(queues.columns(scheme_ids=sa.JSON, carried=sa.JSON)).all():
        schemes = [*queue.scheme_ids, *(earlier for earlier, _ in queue.carried)]
        run(mark, {"queue": queue.id, "import_id": queue.import_id, "schemes": schemes})
    for item in run(sa.text(SHORT)).all():
        for _ in range(item.wanted - item.places):
            run(sa.text(FREE), item._asdict() | {"position": random.getrandbits(POSITION_BITS)})
        lost = min(item.wanted, item.filled_before) - min(item.wanted, item.filled)
        run(sa.text(UNFILL), {"lost": lost, "queue": item.queue_id})
