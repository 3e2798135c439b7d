"""Stores labels that were made elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.base import get_or_create
from blindcal.db.bulk import Bulk
from blindcal.digest import digest
from blindcal.labelling.label_files import ImportedLabel
from blindcal.labelling.models import Adjudication, Label, LabelImport, Scope
from blindcal.labelling.statuses import ADJUDICATED, COUNTS, UNBLINDED
from blindcal.studies.models import Unfinished, UnfinishedKind


def store_labels(
    bulk: Bulk,
    study_id: int,
    labels: Sequence[ImportedLabel],
    item_ids: Mapping[str, int],
    scheme_ids: Mapping[str, int],
) -> int:
    """Store the labels on these items and schemes, once, and return the id of their import."""

    def rows(status: str, author: str) -> list[dict[str, object]]:
        return [
            {
                "item_id": item_ids[label.item_key],
                "scheme_id": scheme_ids[label.scheme],
                author: label.rater,
                "value": label.value,
            }
            for label in labels
            if label.status == status and label.item_key in item_ids and label.scheme in scheme_ids
        ]

    by_table = {Label: rows(COUNTS, "rater"), Adjudication: rows(ADJUDICATED, "adjudicator")}
    unblinded = rows(UNBLINDED, "rater")
    key = {"study_id": study_id, "rows_hash": digest(*by_table.values(), *unblinded)}
    with bulk.database.write() as session:
        stored, is_new = get_or_create(session, LabelImport, key)
        if not is_new:
            return stored.id
        stored.unblinded = unblinded
        session.add(Unfinished(part=UnfinishedKind.LABELS, row_id=stored.id))
    for table, found in by_table.items():
        bulk.insert(table, ({**row, "import_id": stored.id} for row in found))
    return stored.id


def imported_unblinded(session: Session, scope: Scope) -> list[dict[str, Any]]:
    """Each has `item_id`, `scheme_id`, `rater` and `value`."""
    return session.scalar(select(LabelImport.unblinded).filter_by(id=scope.import_id)) or []
