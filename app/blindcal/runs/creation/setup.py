"""Turns checked inputs into a run. Its rows are stored in steps, and appear all at once."""

import io
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.bulk import Bulk
from blindcal.digest import digest
from blindcal.errors import InputError, writing_to
from blindcal.formats.images.sources import INDEX
from blindcal.generation import controls
from blindcal.generation.models import Job
from blindcal.generation.plan import Plan
from blindcal.judges.base import Judge
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import live_judges
from blindcal.labelling.imports import store_labels
from blindcal.labelling.rewording import Rewording, carried_over, rewordings
from blindcal.languages import ENGLISH
from blindcal.messages import message
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.prompt_language import as_in_study
from blindcal.runs.creation.unfinished import tidy_turn
from blindcal.runs.models import Phase, Run, Transition
from blindcal.runs.practice import follow_config
from blindcal.runs.results.outputs import refresh_reports
from blindcal.runs.services import Services
from blindcal.runs.written_items import store_files
from blindcal.sampling.inputs import InputGroups
from blindcal.sampling.samples import Frame, sampled_ids
from blindcal.studies.lookup import study_of_config
from blindcal.studies.models import Origin, config_origin
from blindcal.studies.storage import (
    begin_import,
    finish_import,
    item_ids_by_key,
    store_dataset,
    store_scheme,
    store_study,
)


def create_run(
    services: Services,
    inputs: Inputs,
    actor: str,
    output_dir: Path | None = None,
    *,
    into: int | Origin | None = None,
) -> int:
    """The run for these inputs: a new one in SETUP, or the one that they made before.

    `into` is the id or the origin of its study. Without it, the inputs are a config file's.
    """
    inputs.check_scores()
    name = inputs.settings.annotation_task_name
    with services.database.read() as session:
        own = None if into else study_of_config(session, name)
    joined = into if isinstance(into, int) else own.id if own else None
    inputs = as_in_study(services, inputs, joined)
    settings = self_contained(services, inputs)
    identity = _identity(settings, live_judges(settings))
    with tidy_turn(services.database) as bulk:
        with services.database.write() as session:
            study_id = begin_import(session, into or config_origin(name), name)
            known = session.scalar(select(Run.id).filter_by(study_id=study_id, identity=identity))
        imported = None if known else RunImport(bulk, study_id, settings, inputs)
        with services.database.write() as session:
            finish_import(session, study_id)
            store_study(session, study_id, name, settings.task_description)
            schemes = {store_scheme(session, study_id, each): each for each in settings.schemes}
            if inputs.practice is not None:
                follow_config(session, study_id, schemes, inputs.practice)
            if imported:
                run, language = imported.as_run(session, identity, actor), settings.language
            else:
                run = session.get_one(Run, known)
                language = run.stored_settings.get("language", ENGLISH)
                adjust(session, run, settings)
            store_files(session, run, inputs.practice_files)
            if output_dir:
                run.output_dir = str(output_dir.resolve())
    if language != settings.language:
        refresh_reports(services, Run.id == run.id)
    return run.id


def adjust(session: Session, run: Run, settings: Settings) -> None:
    """Take over settings that measure the same, with other keys, limits, prices or budget."""
    if run.stored_settings != settings.to_json():
        run.stored_settings, run.settings = settings.to_json(), settings
        controls.adjust(session, run.id, live_judges(settings), settings.judge_calibration.budget)


def reworded_in(session: Session, study_id: int, settings: Settings) -> list[Rewording]:
    """The questions that people have labelled in this study under another wording."""
    return rewordings(session, settings.schemes, newest_first(session, study_id))


def with_encrypted_keys(settings: Settings, keyring: Keyring) -> Settings:
    return settings.with_models(keyring.encrypt)


def self_contained(services: Services, inputs: Inputs) -> Settings:
    """The settings as stored: with encrypted keys and kept copies of the files, and no practice."""

    def keep(name: str) -> str:
        with (inputs.folder / name).open("rb") as file, writing_to(services.files.folder):
            return services.files.keep(file, name)

    kept = inputs.settings.model_copy(update={"image_files": []}).with_practice(None)
    if inputs.folder != services.files.folder:
        kept = kept.with_files_renamed(keep)
        kept = kept.with_models(lambda own: own.self_contained(inputs.folder))
    data = kept.to_json()
    # The images go into the database, so a list of them stands in for their zip or folder.
    for source in inputs.images.sources if inputs.images else []:
        if any(source.used):
            index = io.BytesIO(source.index(kept.data_files))
            with writing_to(services.files.folder):
                data["image_files"].append(services.files.keep(index, source.name + INDEX))
    return with_encrypted_keys(Settings.model_validate(data), services.keyring)


def newest_first(session: Session, study_id: int) -> list[Run]:
    """Without those of batches."""
    runs = select(Run).filter_by(study_id=study_id, is_batch=False)
    return list(session.scalars(runs.order_by(Run.id.desc())))


def next_number(session: Session, study_id: int) -> int:
    return (session.scalar(select(func.max(Run.number)).filter_by(study_id=study_id)) or 0) + 1


def _identity(settings: Settings, judges: Sequence[Judge]) -> str:
    models = settings.judge_calibration.models
    # Defaults are left out, so that a release that adds a setting does not orphan stored runs.
    measured = settings.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={
            "task_description": True,
            "language": True,
            "judge_calibration": {
                "output": True,
                "budget": True,
                "optimizer": True,
                "prompt_language": True,  # which is in the fingerprints
                "models": {at: own.adjustable for at, own in enumerate(models)},
            },
        },
    )
    return digest(measured, [judge.fingerprint for judge in judges])


class RunImport:
    """Stores all that grows with the data. Nothing leads to those rows until there is a run."""

    def __init__(self, bulk: Bulk, study_id: int, settings: Settings, inputs: Inputs) -> None:
        self.study_id, self.settings, self.inputs = study_id, settings, inputs
        self.calibration = calibration = settings.judge_calibration
        self.dataset_id = store_dataset(bulk, study_id, inputs.items, inputs.read_image)
        with bulk.database.write() as session:
            self.schemes = {
                store_scheme(session, study_id, each): each for each in settings.schemes
            }
        with bulk.database.read() as session:
            self.item_ids = item_ids_by_key(session, self.dataset_id)
        self.items = {self.item_ids[item.key]: item for item in inputs.items}
        self.labels_id = None
        if inputs.labels:
            scheme_ids = {scheme.name: scheme_id for scheme_id, scheme in self.schemes.items()}
            self.labels_id = store_labels(bulk, study_id, inputs.labels, self.item_ids, scheme_ids)
        # A live judge is taken as stored, with its keys encrypted.
        stored = {judge.name: judge for judge in live_judges(settings)}
        self.judges = [stored.get(judge.name, judge) for judge in inputs.judges]
        self.jobs: list[Job] = []
        if not calibration.sample_only:
            plan = Plan(study_id, None, self.items, self.schemes)
            k, budget = calibration.k_samples, calibration.budget
            self.jobs = [plan.add_in_steps(bulk, judge, k, budget) for judge in self.judges]

    def as_run(
        self, session: Session, identity: str, actor: str, sample_id: int | None = None
    ) -> Run:
        """This transaction writes only as many rows as the sample has."""
        study_id, calibration = self.study_id, self.calibration
        earlier = newest_first(session, study_id) if calibration.human.carry_over else []
        run = Run(
            study_id=study_id,
            identity=identity,
            number=next_number(session, study_id),
            stored_settings=self.settings.to_json(),
            dataset_id=self.dataset_id,
            scheme_ids=list(self.schemes),
            label_import_id=self.labels_id,
            sample_id=sample_id
            or early_sample(session, Frame(study_id, self.item_ids), self.inputs),
        )
        session.add(run)
        session.flush()
        session.add(Transition(run_id=run.id, phase=Phase.SETUP, actor=actor))
        if calibration.human.carry_over:
            run.carried = carried_over(session, self.schemes, [run, *earlier])
        for job in self.jobs:
            job.run_id = run.id
            session.add(job)
        if calibration.sample_only:
            sampled = {each: self.items[each] for each in sampled_ids(session, run.sample_id)}
            plan = Plan(study_id, run.id, sampled, self.schemes)
            for judge in self.judges:
                plan.add(session, judge, calibration.k_samples, calibration.budget)
        return run


def early_sample(session: Session, frame: Frame, inputs: Inputs) -> int | None:
    """The sample, unless it has to wait for verdicts."""
    calibration = inputs.settings.judge_calibration
    design = calibration.design
    if calibration.labels_are_the_sample:
        return frame.adopt(session, inputs.labelled_keys)
    if design.from_run:
        earlier = session.scalar(
            select(Run).filter_by(study_id=frame.study_id, number=design.from_run)
        )
        if not (
            earlier
            and earlier.sample_id
            and item_ids_by_key(session, earlier.dataset_id) == frame.item_ids
        ):
            raise InputError(
                message(
                    "run_has_no_such_sample",
                    "Run {number} has no sample of these items. "
                    "Remove {setting.sampling.from_run}.",
                    number=design.from_run,
                )
            )
        return earlier.sample_id
    if design.needs_verdicts:
        return None
    field = design.stratify_by if design.strategy == "stratified" else None
    strata = {item.key: item.fields[field] for item in inputs.items} if field else None
    return frame.draw(session, design, strata, inputs=input_groups(inputs))


def input_groups(inputs: Inputs) -> InputGroups:
    fields = ((item.key, item.fields) for item in inputs.items)
    return InputGroups.of(inputs.settings.item_properties, fields)
