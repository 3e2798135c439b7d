"""Store messages as codes with parameters. A sentence that has no code is kept as it is."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

COLUMNS = {"jobs": "problem", "failures": "message", "exposures": "what"}
EXPORTS = ("delivered", "labels", "verdicts", "replies", "disagreements")
# The sentences that were compared, and so must equal their codes from now on.
CODES = {
    "The budget is spent. Raise it to go on.": ("budget_spent", {}),
    "the report": ("saw_report", {}),
    "every verdict": ("saw_every_verdict", {}),
    "the disagreements": ("saw_disagreements", {}),
    "the comparison": ("saw_comparison", {}),
    "the figures of every version": ("saw_versions", {}),
    "output files written to disk": ("saw_output_files", {}),
    "exports written to disk": ("saw_export_files", {}),
    "the number of disagreements": ("saw_dispute_count", {}),
    "others' labels, to adjudicate": ("saw_others_labels", {}),
    **{f"the export of {kind}": ("saw_export", {"kind": kind}) for kind in EXPORTS},
}


def upgrade() -> None:
    connection = op.get_bind()
    for table, name in COLUMNS.items():
        column = sa.table(table, sa.column(name, sa.Text)).c[name]
        found = connection.scalars(sa.select(column).where(column.is_not(None)).distinct()).all()
        for sentence in found:
            code, params = CODES.get(sentence, ("verbatim", {"text": sentence}))
            stored = json.dumps({"code": code, "params": params}, sort_keys=True)
            connection.execute(
                sa.update(column.table).where(column == sentence).values({name: stored})
            )
