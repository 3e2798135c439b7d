"""Give each queue to its sample, so that a study can have several and runs can share one."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

QUEUE = ("study_id", "ticket", "is_open", "scheme_ids", "import_id", "carried", "size", "unfilled")
SEAT = "item_id, position, wanted, state, rater, turn, lease_ends"


def upgrade() -> None:
    # Both tables get other keys, which SQLite cannot alter. No other table refers to them.
    for table in ("seats", "queues"):
        op.execute(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
        op.drop_table(table)
    _create_queues()
    _create_seats()
    op.execute(
        f"INSERT INTO queues (sample_id, {', '.join(QUEUE)}) "
        f"SELECT runs.sample_id, {', '.join(f'old_queues.{name}' for name in QUEUE)} "
        "FROM old_queues JOIN runs ON runs.id = old_queues.ticket ORDER BY old_queues.study_id"
    )
    op.execute(
        f"INSERT INTO seats (queue_id, {SEAT}) SELECT queues.id, {SEAT} "
        "FROM old_seats JOIN queues ON queues.study_id = old_seats.study_id ORDER BY old_seats.id"
    )
    op.drop_table("old_seats")
    op.drop_table("old_queues")
    op.add_column("runs", sa.Column("queue_id", sa.Integer(), nullable=True))
    _give_runs_their_queues()


def _give_runs_their_queues() -> None:
    """The run that held a queue keeps it, and shares an open one with runs that ask the same."""
    connection = op.get_bind()
    names = ("id", "sample_id", "label_import_id", "queue_id")
    documents = ("scheme_ids", "carried", "stored_settings")
    runs = sa.table("runs", *map(sa.column, names), *(sa.column(n, sa.JSON) for n in documents))
    asks = {run.id: _what_it_asks(run) for run in connection.execute(sa.select(runs))}
    for queue in connection.execute(sa.text("SELECT id, ticket, is_open FROM queues")).all():
        same = [run_id for run_id, asked in asks.items() if asked == asks[queue.ticket]]
        sharing = same if queue.is_open else [queue.ticket]
        connection.execute(sa.update(runs).where(runs.c.id.in_(sharing)).values(queue_id=queue.id))


def _what_it_asks(run: sa.Row) -> tuple[object, ...]:
    human = run.stored_settings["judge_calibration"]["human"]
    labels = (run.scheme_ids, run.label_import_id, run.carried)
    return run.sample_id, labels, human["num_raters"], human["overlap"]


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")


def _create_queues() -> None:
    op.create_table(
        "queues",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("sample_id", sa.Integer(), nullable=False),
        sa.Column("ticket", sa.Integer(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("scheme_ids", sa.JSON(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=True),
        sa.Column("carried", sa.JSON(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("unfilled", sa.Integer(), nullable=False),
        _refers("queues", "study_id", "studies"),
        _refers("queues", "sample_id", "samples"),
        _refers("queues", "import_id", "label_imports"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_queues")),
    )
    op.create_index(op.f("ix_queues_study_id"), "queues", ["study_id"])


def _create_seats() -> None:
    op.create_table(
        "seats",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("queue_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("wanted", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("rater", sa.Text(), nullable=True),
        sa.Column("turn", sa.Integer(), nullable=True),
        sa.Column("lease_ends", sa.DateTime(), nullable=True),
        _refers("seats", "queue_id", "queues"),
        _refers("seats", "item_id", "items"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_seats")),
        sa.UniqueConstraint(
            "item_id", "queue_id", "rater", name=op.f("uq_seats_item_id_queue_id_rater")
        ),
    )
    for columns in (["queue_id", "state", "position"], ["queue_id", "rater", "state", "turn"]):
        op.create_index(op.f(f"ix_seats_{'_'.join(columns)}"), "seats", columns)
