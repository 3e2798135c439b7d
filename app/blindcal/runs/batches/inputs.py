"""Reads a batch's files with the judges and questions of its calibration."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from blindcal.config.juries import JurySettings
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.formats.recognising import Files, read_items_file
from blindcal.generation.jobs import jobs_of
from blindcal.generation.usage import tokens_to_go_by
from blindcal.judges.base import Judge
from blindcal.judges.kinds.jury import JuryJudge
from blindcal.judges.kinds.recorded import RecordedJudge, judges_named_in
from blindcal.messages import message
from blindcal.runs.batches.calibration import NOT_THE_CALIBRATED, CalibratedRun
from blindcal.runs.creation.inputs import Inputs, image_reader, read_all_items, read_inputs_with
from blindcal.runs.creation.kept_inputs import stored_image
from blindcal.runs.services import Services

if TYPE_CHECKING:
    from blindcal.analysis.provenance import JudgeIdentity

LONGEST_NAME = 200

BAD_NAME = message(
    "batch_name_invalid", "A batch needs a name of 1 to {most:,} characters, on one line."
)
BAD_BUDGET = message("batch_budget_negative", "The label budget must be 0 or more.")
NEEDS_VERDICTS = message(
    "batch_needs_verdicts",
    "Blindcal cannot call {judges:commas}, whose verdicts were recorded elsewhere. Add a file of "
    "recorded verdicts on this batch.",
)
UNKNOWN_JUDGE = message(
    "batch_judge_unknown",
    "The recorded verdicts are by {judge}, but the calibrated judges are: {judges:commas}. Use "
    "the calibrated judge's name in the judge column.",
)
JURY_LEFT_OUT = message(
    "batch_jury_left_out",
    "The jury “{jury}” is left out of this batch, which has no verdicts by {members:and}. To "
    "include the jury, add recorded verdicts by all of its members.",
)
OTHER_COLUMNS = message(
    "batch_other_columns", "With this file, its prompt would be filled from other columns."
)


@dataclass(frozen=True)
class NewBatch:
    name: str
    items: str
    recorded: str | None = None
    labels: str | None = None
    """They take the place of a drawn sample."""
    images: str | None = None
    """A zip."""
    label_budget: int | None = None
    """None is the usual size or, for a batch that exists, the size that it has."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name.strip())
        if not (0 < len(self.name) <= LONGEST_NAME and self.name.isprintable()):
            raise InputError(BAD_NAME(most=LONGEST_NAME))
        if self.label_budget is not None and self.label_budget < 0:
            raise InputError(BAD_BUDGET)


def read_batch(
    services: Services, calibration: CalibratedRun, new: NewBatch, config: Inputs | None
) -> Inputs:
    everyone = calibration.report.run.judges
    calibrated = {name: judge for name, judge in everyone.items() if not judge.members}
    base = config.settings if config else calibration.run.settings
    folder = config.folder if config else services.files.folder
    aliases, scores = _aliases(new, calibrated), base.judge_calibration.scores
    settings = _without_absent_columns(_for_files(base, new), folder).with_calibration(
        scores=scores | {alias: scores[name] for alias, name in aliases.items() if name in scores},
    )
    stored = partial(stored_image, services.database)
    images = partial(image_reader, settings, _image_folder(folder, new), stored)
    models = [own for own in base.judge_calibration.models if own.name in calibrated]
    if new.recorded and models:  # a judge whose verdicts are given is not called
        silent = settings.with_calibration(models=[])
        files = Files.about(read_all_items(silent, folder, [], images()), silent, folder, [])
        recorded = [aliases.get(name, name) for name in judges_named_in(files)]
        models = [own for own in models if own.name not in recorded]
    inputs = read_inputs_with(settings.with_calibration(models=models), folder, images())
    judges = [
        RecordedJudge.of(aliases[each.name], each.replies).within(each.study)
        if isinstance(each, RecordedJudge) and each.name in aliases
        else each
        for each in inputs.judges
    ]
    _check_judges(judges, calibrated)
    used = {each.name: scores[each.name] for each in judges if each.name in scores}
    inputs = replace(inputs, judges=judges, settings=inputs.settings.with_calibration(scores=used))
    with services.database.read() as session:
        jobs = jobs_of(session, calibration.run.id)
        tokens = {job.name: (tokens_to_go_by(session, job), job.prompt_tokens) for job in jobs}
    inputs = replace(inputs, calibrated_tokens=tokens)
    inputs.check_scores()
    juries = [own.name for own in base.judge_calibration.juries if own.name in everyone]
    return _with_juries(inputs, {name: everyone[name].members for name in juries})


def _with_juries(inputs: Inputs, members: Mapping[str, list[str]]) -> Inputs:
    """Each has the members that it was calibrated with, whether they are called or recorded."""
    juries, left_out = [], []
    for name, own in members.items():
        if absent := [member for member in own if member not in inputs.fingerprints]:
            left_out.append(JURY_LEFT_OUT(jury=name, members=absent))
        else:
            juries.append(JurySettings(name=name, members=own))
    return replace(
        inputs,
        settings=inputs.settings.with_calibration(juries=juries),
        judges=[*inputs.judges, *(JuryJudge.of(own, inputs.judges) for own in juries)],
        left_out=left_out,
    )


def _image_folder(folder: Path, new: NewBatch) -> Path:
    """A file from elsewhere must not pick up the calibration's images of the same names."""
    own = (folder / new.items).parent
    return folder if own.resolve().is_relative_to(folder.resolve()) else own


def _aliases(new: NewBatch, calibrated: Mapping[str, "JudgeIdentity"]) -> dict[str, str]:
    """Verdicts that name no judge are named after their file. Only one judge can be meant."""
    meant = [name for name, judge in calibrated.items() if judge.recorded] or list(calibrated)
    if not new.recorded or len(meant) > 1 or Path(new.recorded).stem in calibrated:
        return {}
    return {Path(new.recorded).stem: meant[0]}


def _check_judges(judges: list[Judge], calibrated: Mapping[str, "JudgeIdentity"]) -> None:
    if not judges:
        raise InputError(NEEDS_VERDICTS(judges=list(calibrated)))
    for judge in judges:
        if judge.name not in calibrated:
            raise InputError(UNKNOWN_JUDGE(judge=judge.name, judges=list(calibrated)))
        if judge.makes_calls and judge.fingerprint != calibrated[judge.name].fingerprint:
            difference = judge.change or OTHER_COLUMNS
            raise InputError(NOT_THE_CALIBRATED(judge=judge.name, difference=difference))


def _for_files(settings: Settings, new: NewBatch) -> Settings:
    """Whatever names the calibration's own items or files is dropped."""
    people: dict[str, object] = {
        "labels": _listed(new.labels),
        "practice": None,
        "carry_over": False,
    }
    if new.labels:
        people |= {"num_raters": 1, "overlap": 1}
    required = settings.judge_calibration.requirements
    files = {"data_files": [new.items], "image_files": _listed(new.images)}
    return settings.model_copy(update=files).with_calibration(
        human=settings.judge_calibration.human.model_copy(update=people),
        recorded=_listed(new.recorded),
        juries=[],
        requirements=required.model_copy(update={"min_auroc": None}),  # its judge may be absent
        sampling=None,
        sample_only=False,
        anchors=[],
        max_items=None,
        fraction=None,
    )


def _listed(name: str | None) -> list[str]:
    return [name] if name else []


def _without_absent_columns(settings: Settings, folder: Path) -> Settings:
    """A batch needs only the columns that people and judges are shown."""
    properties, rules = settings.item_properties, settings.judge_calibration.rules
    present: Collection[str] = ()
    if properties.group_key or rules.columns:
        expected = [properties.id_key, *properties.shown_keys]
        table = read_items_file(folder / settings.data_files[0], expected, settings.encoding)
        present = [key for key in settings.reported_keys if table.column(key)]
    unused: dict[str, object] = {"system_keys": [], "slice_keys": [], "score_keys": {}}
    unused["length_key"] = None
    unused["group_key"] = properties.group_key if properties.group_key in present else None
    absent = {f"{name}_key": None for name, key in rules.columns.items() if key not in present}
    changed = settings.model_copy(update={"item_properties": properties.model_copy(update=unused)})
    return changed.with_calibration(rules=rules.model_copy(update=absent))
