"""The routes for a study's batches."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from flask import Response, abort
from pydantic import BaseModel, Field

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.messages import message
from blindcal.overview.disclosure import Disclosure
from blindcal.runs.batches.adding import LABEL_BUDGET
from blindcal.runs.batches.flagged import NOT_JUDGED, flagged_items
from blindcal.runs.batches.inputs import NewBatch
from blindcal.runs.batches.results import calibration_of, update_batch
from blindcal.runs.batches.standing import with_standing
from blindcal.runs.models import Batch, Phase
from blindcal.strict import StrictModel
from blindcal.web.api.bodies import Flag, Page, Paging
from blindcal.web.api.consent import refuse_or_record
from blindcal.web.api.operations import Routes
from blindcal.web.api.paging import page_after, page_of
from blindcal.web.api.setups import keep_rows
from blindcal.web.api.views import PREFIX, READERS, STUDY
from blindcal.web.batches.form import LARGEST_BUDGET
from blindcal.web.batches.starting import start_batch
from blindcal.web.context import load_batch, load_study, services
from blindcal.web.kept_files import tidying_files
from blindcal.web.languages import json_in
from blindcal.web.upload_limits import takes_files

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchResult

BATCH = "/batches/<int:batch_id>"
ADD_UNBLIND = message(
    "batch_add_unblind",
    "You could still label or adjudicate in this study, and this shows what the judge said. To "
    "fetch it anyway, add ?unblind=true.",
)

routes = Routes("batch_api", PREFIX)
blueprint, operation = takes_files(routes.blueprint), routes.operation


class BatchRows(StrictModel):
    """Each row has the same columns as the calibration's file of that kind."""

    name: str
    items: list[dict[str, Any]] = Field(min_length=1)
    verdicts: list[dict[str, Any]] = Field([], description="Recorded verdicts, in place of calls.")
    labels: list[dict[str, Any]] = Field(
        [], description="Human labels on a random sample, in place of the labelling queue."
    )
    label_budget: int | None = Field(
        None,
        ge=0,
        le=LARGEST_BUDGET,
        description=f"How many random items people label. The default is {LABEL_BUDGET}.",
    )


class BatchView(BaseModel):
    id: int
    name: str
    items: int
    added_at: datetime
    label_budget: int
    run_id: int = Field(description="Get this run to watch the calls and the labels.")
    phase: Phase
    has_result: bool


class ResultQuery(BaseModel):
    unblind: Flag = Field(
        False, description="Fetch it even if you could still label or adjudicate."
    )


class FlaggedQuery(Paging, ResultQuery):
    question: str | None = Field(None, description="The default is the first question.")
    judge: str | None = Field(None, description="The default is the first judge.")
    label: str | None = Field(None, description="The default is the result's flagged_label.")


class FlaggedView(BaseModel):
    id: int = Field(description="Its place in the list, from 1.")
    item_id: str
    verdict: Any = Field(description="Null where the judge gave none.")
    confidence: float | None = Field(description="Null for one vote without log-probabilities.")
    score: float | None


class FlaggedPage(Page[FlaggedView]):
    label: str | None
    total: int
    withheld: int = Field(description="Items left out, because people have yet to label them.")


@operation(f"POST {STUDY}/batches", Role.ADMIN)
def add_batch(study_id: int, body: BatchRows) -> BatchView:
    """Add a batch, and start its calibrated judges. The same request again changes nothing."""
    study = load_study(study_id)
    with tidying_files(services()) as tidy:
        new = NewBatch(
            body.name,
            keep_rows(tidy.files, body.items, "items"),
            recorded=keep_rows(tidy.files, body.verdicts, "verdicts") if body.verdicts else None,
            labels=keep_rows(tidy.files, body.labels, "labels") if body.labels else None,
            label_budget=body.label_budget,
        )
        return _view_of(load_batch(start_batch(study.id, new).id))


@operation(f"GET {STUDY}/batches", *READERS)
def list_batches(study_id: int, query: Paging) -> Page[BatchView]:
    """List a study's batches, the oldest first. This shows none of the judge's answers."""
    return page_of(Batch, Batch.study_id == load_study(study_id).id, query, _view_of)


@operation(f"GET {BATCH}", *READERS, gives="blindcal.analysis.batches.result:BatchResult")
def fetch_batch(batch_id: int, query: ResultQuery) -> Response:
    """Fetch a batch's result, as in batch.json. Blindcal records that you have seen it."""
    batch = load_batch(batch_id)
    result = _result_of(batch)
    disclosure = Disclosure(batch.run, signed_in_user(), sights.RESULTS)
    refuse_or_record(disclosure, ADD_UNBLIND, unblind=query.unblind)
    return json_in(batch.run.settings.language, result.to_json)


@operation(f"GET {BATCH}/flagged", *READERS)
def fetch_flagged(batch_id: int, query: FlaggedQuery) -> FlaggedPage:
    """List the items that the judge gave a label, and then those without a verdict.

    Blindcal records that you have seen the judge's answers on this batch.
    """
    batch = load_batch(batch_id)
    result = _result_of(batch)
    name = query.question or batch.run.settings.schemes[0].name
    question = result.schemes.get(name)
    judge = query.judge or next(iter(question.judges if question else ()), "")
    label = query.label or (question.flagged_label if question else None)
    with current_database().read() as session:
        found = flagged_items(session, batch.run, name, judge, label)
    disclosure = Disclosure(batch.run, signed_in_user(), sights.FLAGGED, found_ids=found.exposed)
    refuse_or_record(disclosure, ADD_UNBLIND, unblind=query.unblind)
    end = query.after + query.limit
    views = [
        FlaggedView(id=at, item_id=e.key, verdict=e.verdict, confidence=e.confidence, score=e.score)
        for at, e in enumerate(found.items[query.after : end], query.after + 1)
    ]
    following = page_after(end, query) if end < len(found.items) else None
    return FlaggedPage(
        results=views, next=following, label=label, total=len(found.items), withheld=found.withheld
    )


def _result_of(batch: Batch) -> "BatchResult":
    """While its sample is being labelled, it is measured again with the labels so far."""
    stored = batch.result
    if stored and stored.is_final:
        with current_database().read() as session:
            return with_standing(stored, calibration_of(session, batch))
    return update_batch(services(), batch.id) or abort(409, NOT_JUDGED)


def _view_of(batch: Batch) -> BatchView:
    return BatchView(
        id=batch.id,
        name=batch.name,
        items=batch.run.dataset.size,
        added_at=batch.created_at,
        label_budget=batch.label_budget,
        run_id=batch.run_id,
        phase=Phase(batch.run.phase),
        has_result=batch.stored_result is not None,
    )
