"""Collects a run's evidence from both sides of the wall."""

from datetime import datetime
from typing import Any, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db.base import now
from app.judging.jobs import dropped_jobs_of, jobs_of
from app.judging.models import Job
from app.judging.usage import usage_of
from app.judging.verdicts import texts_of, verdicts_of
from app.labelling.labels import current_labels
from app.report.evidence import (
    NOT_LOADED,
    Answer,
    Blindness,
    Evidence,
    ItemFacts,
    JudgeFacts,
    SampleFacts,
)
from app.report.exposure import exposures_in, first_sightings
from app.runs.models import Run
from app.sampling.models import Sample, SampledItem
from app.sampling.samples import strata_by_item
from app.schemes.content import Content
from app.studies.models import DatasetItem, Item

REPORTED_SETTINGS = {"endpoint_type", "model", "prompt", "temperature", "max_tokens", "think"}


def gather(session: Session, run: Run, *, interim: bool) -> Evidence:
    sample = session.get_one(Sample, run.sample_id)
    items = _items(session, run, sample)
    return Evidence(
        settings=run.settings,
        run_number=run.number,
        data_hash=run.dataset.data_hash,
        started_at=run.created_at,
        built_at=now(),
        interim=interim,
        items=list(items.values()),
        sample=SampleFacts(
            cast(Any, sample.strategy),
            {name: len(members) for name, members in sample.strata.items()},
            tuple(sample.stratified_on) if sample.stratified_on else None,
            {items[item].key: name for name, members in sample.strata.items() for item in members},
        ),
        answers=_answers(session, run, items),
        judges=[_judge(session, run, job, items) for job in jobs_of(session, run.id)],
        exposures=exposures_in(session, run.study_id),
        dropped_judges=[job.name for job in dropped_jobs_of(session, run.id)],
    )


def _items(session: Session, run: Run, sample: Sample) -> dict[int, ItemFacts]:
    strata = strata_by_item(session, sample.id)
    sampled = select(Item.id, Item.content).join(SampledItem, SampledItem.item_id == Item.id)
    contents = {
        item_id: Content.from_json(content)
        for item_id, content in session.execute(sampled.where(SampledItem.sample_id == sample.id))
    }
    rows = select(DatasetItem.item_id, DatasetItem.key, DatasetItem.fields)
    rows = rows.filter_by(dataset_id=run.dataset_id).order_by(DatasetItem.position)
    wanted = run.settings.item_properties.grouping_keys
    return {
        item_id: ItemFacts(
            key,
            {name: fields[name] for name in wanted},
            strata.get(item_id),
            contents.get(item_id, NOT_LOADED),
        )
        for item_id, key, fields in session.execute(rows)
    }


def _answers(
    session: Session, run: Run, items: dict[int, ItemFacts]
) -> dict[str, dict[str, list[Answer]]]:
    schemes = run.schemes
    answers: dict[str, dict[str, list[Answer]]] = {scheme.name: {} for scheme in schemes.values()}
    sightings = first_sightings(session, run.study_id)
    for label in current_labels(session, run.scheme_ids, run.label_import_id):
        item = items.get(label.item_id)
        if item is None or item.stratum is None:
            continue
        seen_at = sightings.get((label.rater, label.item_id))
        blindness: Blindness = "unblinded" if seen_at and seen_at <= label.saved_at else "blind"
        answer = Answer(
            label.rater, label.value, "imported" if label.imported else blindness, label.seconds
        )
        answers[schemes[label.scheme_id].name].setdefault(item.key, []).append(answer)
    return answers


def _judge(session: Session, run: Run, job: Job, items: dict[int, ItemFacts]) -> JudgeFacts:
    verdicts = {
        scheme.name: {
            items[item_id].key: verdict
            for item_id, verdict in verdicts_of(session, job.id, scheme_id).items()
        }
        for scheme_id, scheme in run.schemes.items()
    }
    replies: dict[str, dict[str, list[str]]] = {name: {} for name in verdicts}
    names = {scheme_id: scheme.name for scheme_id, scheme in run.schemes.items()}
    sampled = select(SampledItem.item_id).filter_by(sample_id=run.sample_id)
    for (item_id, scheme_id), texts in texts_of(session, job, sampled).items():
        replies[names[scheme_id]][items[item_id].key] = texts
    is_recorded, provenance = job.settings is None, _provenance(session, job)
    return JudgeFacts(
        job.name, job.fingerprint, verdicts, is_recorded, job.owed, replies, provenance
    )


def _provenance(session: Session, job: Job) -> dict[str, Any]:
    if job.settings is None:
        return {"k": job.k}
    usage = {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in vars(usage_of(session, job)).items()
    }
    return {"k": job.k, **job.judge_settings.model_dump(include=REPORTED_SETTINGS), **usage}
