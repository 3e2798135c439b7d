"""Turns checked inputs into a run, in one transaction."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.base import get_or_create
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.generation import controls
from blindcal.generation.plan import Plan
from blindcal.judges.base import Judge
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import live_judges
from blindcal.labelling.imports import store_labels
from blindcal.labelling.rewording import Rewording, carried_over, rewordings
from blindcal.messages import message
from blindcal.runs.inputs import Inputs
from blindcal.runs.models import Phase, Run, Transition
from blindcal.runs.services import Services
from blindcal.sampling.samples import Frame, sampled_ids
from blindcal.studies.models import Origin, config_origin
from blindcal.studies.storage import item_ids_by_key, store_dataset, store_scheme, store_study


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
    settings = _self_contained(services, inputs)
    name, judges = settings.annotation_task_name, live_judges(settings)
    with services.database.write() as session:
        study = store_study(session, into or config_origin(name), name, settings.task_description)
        earlier = session.scalars(select(func.count(Run.id)).filter_by(study_id=study.id)).one()
        run, is_new = get_or_create(
            session,
            Run,
            {"study_id": study.id, "identity": _identity(settings, judges)},
            number=earlier + 1,
            stored_settings=settings.to_json(),
            dataset_id=store_dataset(session, study.id, inputs.items).id,
            scheme_ids=[store_scheme(session, study.id, scheme) for scheme in settings.schemes],
        )
        if output_dir:
            run.output_dir = str(output_dir.resolve())
        if is_new:
            session.add(Transition(run_id=run.id, phase=Phase.SETUP, actor=actor))
            _prepare(session, run, inputs, judges)
        else:
            adjust(session, run, settings)
        return run.id


def adjust(session: Session, run: Run, settings: Settings) -> None:
    """Take over settings that measure the same, with other keys, limits, prices or budget."""
    if run.stored_settings != settings.to_json():
        run.stored_settings = settings.to_json()
        controls.adjust(session, run.id, live_judges(settings), settings.judge_calibration.budget)


def reworded_in(session: Session, study_id: int, settings: Settings) -> list[Rewording]:
    """The questions that people have labelled in this study under another wording."""
    return rewordings(session, settings.schemes, _newest_first(session, study_id))


def with_encrypted_keys(settings: Settings, keyring: Keyring) -> Settings:
    return settings.with_models(keyring.encrypt)


def _self_contained(services: Services, inputs: Inputs) -> Settings:
    """The settings as stored: with encrypted keys, and with kept copies of the files."""

    def keep(name: str) -> str:
        with (inputs.folder / name).open("rb") as file:
            return services.files.keep(file, name)

    data = inputs.settings.to_json()
    if inputs.folder != services.files.folder:
        kept = inputs.settings.with_files_renamed(keep)
        data = kept.with_models(lambda own: own.self_contained(inputs.folder)).to_json()
    return with_encrypted_keys(Settings.model_validate(data), services.keyring)


def _newest_first(session: Session, study_id: int) -> list[Run]:
    return list(session.scalars(select(Run).filter_by(study_id=study_id).order_by(Run.id.desc())))


def _identity(settings: Settings, judges: Sequence[Judge]) -> str:
    models = settings.judge_calibration.models
    # Defaults are left out, so that a release that adds a setting does not orphan stored runs.
    measured = settings.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={
            "task_description": True,
            "judge_calibration": {
                "output": True,
                "budget": True,
                "models": {at: own.adjustable for at, own in enumerate(models)},
            },
        },
    )
    return digest(measured, [judge.fingerprint for judge in judges])


def _prepare(session: Session, run: Run, inputs: Inputs, judges: Sequence[Judge]) -> None:
    calibration = inputs.settings.judge_calibration
    item_ids = item_ids_by_key(session, run.dataset_id)
    if calibration.human.carry_over:
        run.carried = carried_over(session, run.schemes, _newest_first(session, run.study_id))
    if inputs.labels:
        scheme_ids = {scheme.name: scheme_id for scheme_id, scheme in run.schemes.items()}
        run.label_import_id = store_labels(
            session, run.study_id, inputs.labels, item_ids, scheme_ids
        )
    run.sample_id = _early_sample(session, Frame(run.study_id, item_ids), inputs)
    items = {item_ids[item.key]: item for item in inputs.items}
    if calibration.sample_only:
        items = {item_id: items[item_id] for item_id in sampled_ids(session, run.sample_id)}
    plan = Plan(run.study_id, run.id, items, run.schemes)
    # A live judge is taken as stored, with its keys encrypted.
    stored = {judge.name: judge for judge in judges}
    for judge in inputs.judges:
        plan.add(session, stored.get(judge.name, judge), calibration.k_samples, calibration.budget)


def _early_sample(session: Session, frame: Frame, inputs: Inputs) -> int | None:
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
                    "Run {number} has no sample of these items. Remove sampling.from_run.",
                    number=design.from_run,
                )
            )
        return earlier.sample_id
    if design.needs_verdicts:
        return None
    field = design.stratify_by if design.strategy == "stratified" else None
    strata = {item.key: item.fields[field] for item in inputs.items} if field else None
    return frame.draw(session, design, strata)
