"""Adds a batch to a study, or finds the one that has its name."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.sampling import Sampling
from blindcal.config.settings import Settings
from blindcal.db.base import ROW_LOCK
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.labelling.labels import current_labels
from blindcal.messages import Message, message
from blindcal.runs import lifecycle
from blindcal.runs.batches.calibration import find_calibration
from blindcal.runs.batches.inputs import NewBatch, read_batch
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.setup import (
    RunImport,
    adjust,
    early_sample,
    next_number,
    self_contained,
)
from blindcal.runs.creation.unfinished import tidy_turn
from blindcal.runs.models import Batch, Run
from blindcal.runs.services import Services
from blindcal.sampling.samples import Frame, sampled_ids
from blindcal.studies.models import Study
from blindcal.studies.storage import finish_import, item_ids_by_key

LABEL_BUDGET = 50

NAME_TAKEN = message(
    "batch_name_taken",
    "This study already has a batch named “{name}”, with other items, verdicts or judges. Give "
    "this batch another name.",
)
ALREADY_CHECKED = message(
    "batch_already_checked",
    "The sample of “{name}” has been labelled and checked, so its label budget stays at "
    "{budget:,}.",
)


def add_batch(
    services: Services,
    study_id: int,
    new: NewBatch,
    actor: str,
    config: Inputs | None = None,
    output_dir: Path | None = None,
    warn: Callable[[Message], None] | None = None,
) -> Batch:
    """No call is made: start the batch's run next. Adding the same batch again changes nothing.

    With `config`, its judges must be calibrated ones, and file names are relative to its folder.
    Without, the judges are those of the newest calibration, and the files are in `services.files`.
    """
    with services.database.read() as session:
        calibration = find_calibration(session, study_id, config)
        inputs = read_batch(services, calibration, new, config)
    if warn:
        for warning in inputs.warnings:
            warn(warning)
    content = content_hash(inputs)
    with tidy_turn(services.database) as bulk:
        with services.database.read() as session:
            known = session.scalar(select(Batch).filter_by(study_id=study_id, name=new.name))
            if known and known.content_hash != content:
                raise InputError(NAME_TAKEN(name=new.name))
            budget = _budget(new, known)
            inputs = _with_sampling(session, inputs, known, budget)
        settings = self_contained(services, inputs)
        is_same = known is not None and _asks_the_same(known, settings, budget)
        imported = None if is_same else RunImport(bulk, study_id, settings, inputs)
        with services.database.write() as session:
            finish_import(session, study_id)
            session.get_one(Study, study_id, with_for_update=ROW_LOCK)  # runs are numbered in turn
            batch = session.get_one(Batch, known.id) if known else None
            if imported:
                sample_id = _sample(session, Frame(study_id, imported.item_ids), inputs, batch)
                run = _run_for(session, imported, new.name, sample_id, actor)
                batch = batch or Batch(
                    study_id=study_id,
                    name=new.name,
                    calibration_id=calibration.run.id,
                    content_hash=content,
                )
                _move_to(session, batch, run, budget, actor)
            assert batch
            _take_over(session, batch.run, settings, output_dir)
        return batch


def content_hash(inputs: Inputs) -> str:
    items = sorted((item.identity, digest(item.fields)) for item in inputs.items)
    return digest(items, sorted(inputs.fingerprints.items()))


def _budget(new: NewBatch, known: Batch | None) -> int:
    if new.label_budget is not None:
        return new.label_budget
    return known.label_budget if known else LABEL_BUDGET


def _with_sampling(session: Session, inputs: Inputs, known: Batch | None, budget: int) -> Inputs:
    """Imported labels are the sample, unless they answer the one that the batch has drawn."""
    sampling = None
    if inputs.labels and known:
        ids = item_ids_by_key(session, known.run.dataset_id)
        if {ids[key] for key in inputs.labelled_keys} <= {
            *sampled_ids(session, known.run.sample_id)
        }:
            sampling = known.run.settings.judge_calibration.sampling
    elif not inputs.labels and budget:
        # Ids may repeat, and one seed would then draw the same ids from every batch.
        seed = int(digest(sorted(item.identity for item in inputs.items))[:7], 16)
        sampling = Sampling(sample_size=budget, seed=seed)
    return replace(inputs, settings=inputs.settings.with_calibration(sampling=sampling))


def _asks_the_same(known: Batch, settings: Settings, budget: int) -> bool:
    """Labels that were imported once stay, until another file replaces them."""
    files, own = settings.judge_calibration.human.labels, known.run.settings.judge_calibration
    if files or own.human.labels:
        return files in ([], own.human.labels)
    if budget != known.label_budget and known.label_budget and known.run.is_closed:
        raise InputError(ALREADY_CHECKED(name=known.name, budget=known.label_budget))
    return budget == known.label_budget


def _sample(session: Session, frame: Frame, inputs: Inputs, known: Batch | None) -> int:
    if inputs.settings.judge_calibration.sampling:
        drawn = early_sample(session, frame, inputs)
        assert drawn
        return drawn
    given = set[int]()
    if known and inputs.labels:  # what people have labelled here is kept beside the file
        labels = current_labels(session, known.run.scope._replace(import_id=None))
        given = {label.item_id for label in labels} & {*sampled_ids(session, known.run.sample_id)}
    keys = {key for key, item_id in frame.item_ids.items() if item_id in given}
    return frame.adopt(session, keys | inputs.labelled_keys)


def _run_for(session: Session, imported: RunImport, name: str, sample_id: int, actor: str) -> Run:
    identity = digest("batch", name, next_number(session, imported.study_id))
    run = imported.as_run(session, identity, actor, sample_id)
    run.is_batch = True
    return run


def _move_to(session: Session, batch: Batch, run: Run, budget: int, actor: str) -> None:
    """What a run measures never changes, so other labels take a new run. It reuses every reply."""
    if batch.id is not None:
        run.output_dir = batch.run.output_dir
        lifecycle.abandon(session, batch.run, actor)
    batch.run, batch.label_budget, batch.stored_result = run, budget, None
    session.add(batch)
    session.flush()


def _take_over(session: Session, run: Run, settings: Settings, output_dir: Path | None) -> None:
    """Keys, limits, the budget and the language may change from one attempt to the next."""
    given = settings.judge_calibration
    changed = run.settings.with_calibration(models=given.models, budget=given.budget)
    adjust(session, run, changed.model_copy(update={"language": settings.language}))
    if output_dir:
        run.output_dir = str(output_dir.resolve())
