"""Removes deleted studies, and what an import had stored when it failed or was killed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, delete, exists, select, tuple_
from sqlalchemy.exc import OperationalError

from blindcal.db.bulk import Bulk, bulk_turn
from blindcal.db.database import Database
from blindcal.exposure.models import Trial
from blindcal.generation.models import Job, Reply, SearchRequest, StoredRequest
from blindcal.labelling.models import LabelImport
from blindcal.runs.models import Run  # noqa: F401 - `Bulk.delete` follows the tables that are loaded
from blindcal.sampling.models import Sample  # noqa: F401
from blindcal.studies.models import Dataset, DatasetItem, Item, StudyRow, Unfinished, UnfinishedKind

_SEARCHED = select(SearchRequest.reply_key, SearchRequest.request_hash)

log = logging.getLogger(__name__)


@contextmanager
def tidy_turn(database: Database) -> Iterator[Bulk]:
    """The lock to import or delete. Nothing is unfinished when it begins, or after it ends."""
    with bulk_turn(database) as bulk:
        assert bulk
        _remove_all(bulk)
        try:
            yield bulk
        except Exception:
            _remove_if_possible(bulk)
            raise
        _remove_all(bulk)


def remove_abandoned(database: Database) -> None:
    """While another process holds the lock, the unfinished rows belong to it."""
    if _newest_first(database):
        with bulk_turn(database, wait=False) as bulk:
            if bulk:
                _remove_if_possible(bulk)


def _newest_first(database: Database) -> list[Unfinished]:
    with database.read() as session:
        return list(session.scalars(select(Unfinished).order_by(Unfinished.id.desc())))


def _remove_if_possible(bulk: Bulk) -> None:
    try:
        _remove_all(bulk)
    except OperationalError as error:
        log.warning("Unfinished rows stay hidden until the next start. %s", error.orig)


def _remove_all(bulk: Bulk) -> None:
    unfinished = _newest_first(bulk.database)
    for each in unfinished:
        _remove(bulk, UnfinishedKind(each.part), each.row_id)
        with bulk.database.write() as session:
            session.execute(delete(Unfinished).filter_by(id=each.id))
    if unfinished:
        bulk.database.empty_log()


def _remove(bulk: Bulk, part: UnfinishedKind, row_id: int) -> None:
    """Each row goes before those that it is found by, so a kill leaves none out of reach."""
    match part:
        case UnfinishedKind.JOB:
            _remove_jobs(bulk, Job.id == row_id)
        case UnfinishedKind.LABELS:
            bulk.delete(LabelImport, LabelImport.id == row_id)
        case UnfinishedKind.DATASET:
            study = select(Dataset.study_id).filter_by(id=row_id).scalar_subquery()
            other = DatasetItem.__table__.alias()
            shared = exists().where(other.c.item_id == Item.id, other.c.dataset_id != row_id)
            bulk.delete(Item, (Item.study_id == study) & ~shared)
            bulk.delete(Dataset, Dataset.id == row_id)
        case UnfinishedKind.NEW_STUDY:
            bulk.delete(StudyRow, StudyRow.id == row_id)
        case UnfinishedKind.DELETED_STUDY:
            shown = select(Item.identity)
            ours = shown.filter_by(study_id=row_id).except_(shown.where(Item.study_id != row_id))
            bulk.delete(Trial, Trial.item_identity.in_(ours))
            _remove_replies_of_searches(bulk, row_id)
            _remove_jobs(bulk, Job.study_id == row_id)
            bulk.delete(StudyRow, StudyRow.id == row_id)


def _remove_jobs(bulk: Bulk, which: ColumnElement[bool]) -> None:
    """Replies belong to no job, so no cascade reaches them."""
    asked = select(Job.reply_key, StoredRequest.request_hash).join(StoredRequest)
    only_theirs = asked.where(which).except_(asked.where(~which), _SEARCHED)
    bulk.delete(Reply, tuple_(Reply.reply_key, Reply.request_hash).in_(only_theirs))
    bulk.delete(Job, which)


def _remove_replies_of_searches(bulk: Bulk, study_id: int) -> None:
    own = SearchRequest.study_id == study_id
    asked = select(Job.reply_key, StoredRequest.request_hash).join(StoredRequest)
    only_theirs = _SEARCHED.where(own).except_(_SEARCHED.where(~own), asked)
    bulk.delete(Reply, tuple_(Reply.reply_key, Reply.request_hash).in_(only_theirs))
    bulk.delete(SearchRequest, own)
