"""New runs that follow from an earlier one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from blindcal.config.judges import JudgeSettings, checked_pattern
from blindcal.config.loading import parse_settings
from blindcal.config.settings import JudgeCalibration
from blindcal.digest import digest
from blindcal.errors import InputError, reason_of
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import Job
from blindcal.generation.reading import changes_no_vote, unreadable_so_far
from blindcal.judges.base import LiveJudge
from blindcal.judges.kinds import live_judge
from blindcal.judges.label_maps import check_label_map
from blindcal.messages import message
from blindcal.report.models import latest_report
from blindcal.runs import lifecycle
from blindcal.runs.coverage import unjudged_items
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.reuse import would_mix
from blindcal.runs.creation.setup import create_run
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.staleness import change_since_judging
from blindcal.runs.services import Services
from blindcal.sampling.samples import sampled_ids
from blindcal.tuning.lineage import Lineage
from blindcal.tuning.prompt_text import PROMPT, has_texts, texts_of, with_texts

DRAWN = ("random", "stratified")
HELD_OUT_SHARE = 0.3
READS_NOTHING = message(
    "pattern_reads_nothing",
    "This finds no answer in the stored replies. Look at a reply, or try a made-up item.",
)
NOTHING_TO_RESTORE = message(
    "version_not_restorable", "This version has not judged the whole sample. Resume it instead."
)
READING_UNCHANGED = message(
    "reading_unchanged",
    "Nothing has changed. Set {setting.label_map} or {setting.fallback_pattern}.",
)


def can_top_up(run: Run) -> bool:
    calibration = run.settings.judge_calibration
    is_drawn = not calibration.labels_are_the_sample and calibration.design.strategy in DRAWN
    return (
        is_drawn
        and not run.is_batch
        and not calibration.design.from_run
        and calibration.design.sample_size < run.dataset.size
    )


def top_up(services: Services, run: Run, more: int, actor: str) -> int:
    """A run whose sample holds this one's and more. It starts unless it has calls to pay for."""
    if not can_top_up(run):
        raise InputError(
            message("cannot_top_up", "Only a drawn sample that leaves items out can be topped up.")
        )
    if more < 1:
        raise InputError(
            message("top_up_needs_a_number", "Give the number of items to add, such as 50.")
        )
    design = run.settings.judge_calibration.design
    size = min(design.sample_size + more, run.dataset.size)
    return _follow(services, run, actor, sampling=design.model_dump() | {"sample_size": size})


def fresh_sample(services: Services, run: Run, actor: str, *, hold_out: bool = False) -> int:
    """The same judges, on as many items that nobody has seen results for."""
    return _follow(services, run, actor, sampling=fresh_sampling(services, run, hold_out=hold_out))


def fresh_sampling(services: Services, run: Run, *, hold_out: bool = False) -> dict[str, float]:
    """The `sampling` settings of a run that confirms this one."""
    with services.database.read() as session:
        size = len(sampled_ids(session, run.sample_id))
    design = run.settings.judge_calibration.design
    kept: dict[str, float] = {"early_stopping": True} if design.early_stopping else {}
    if hold_out:
        kept["test_share"] = HELD_OUT_SHARE
    return {"sample_size": size, "seed": design.seed + run.number, "fresh": True, **kept}


def improve(
    services: Services,
    run: Run,
    judge: str,
    prompt: str | Mapping[str, str],
    anchors: Mapping[str, str],
    actor: str,
) -> int:
    """A new version of one judge, on this run's sample alone.

    `prompt` may hold several texts, as `texts_of` names them. `anchors` are examples, by item.
    """
    calibration, own = run.settings.judge_calibration, _settings_of(run, judge)
    before = live_judge(own, run.settings)
    written = with_texts(before, {PROMPT: prompt} if isinstance(prompt, str) else prompt).settings
    after = live_judge(written, run.settings)
    if _trimmed(after) == _trimmed(before) and not anchors:
        raise InputError(
            message("prompt_unchanged", "The prompt is unchanged. Edit it, or tick an example.")
        )
    edited = own.model_dump() | written.model_dump(include={"prompt", "messages", "reference_keys"})
    if anchors:
        edited["examples"] = [*before.prompt().examples, *anchors.values()]
    left_out = sorted({*calibration.anchors, *anchors})
    run_id = _follow(
        services, run, actor, **_alone(run, edited), sample_only=True, anchors=left_out
    )
    with services.database.write() as session:
        session.execute(
            update(Run).where(Run.id == run_id, Run.id > run.id).values(parent_id=run.id)
        )
    lifecycle.start(services, run_id, actor)
    return run_id


def restore(services: Services, lineage: Lineage, actor: str) -> int:
    """An earlier version once more, as the study's newest run. Its replies are reused."""
    version, latest = lineage.chosen, lineage.latest
    if not version.is_judged:
        raise InputError(NOTHING_TO_RESTORE)
    if not lineage.is_replaced(version):
        return lineage.newest_run.id
    changes = _alone(version.run, _settings_of(version.run, version.job.name).model_dump())
    with services.database.read() as session:
        newest = session.scalars(select(func.max(Run.id))).one()
    run_id = _follow(services, version.run, actor, **changes)
    if run_id <= newest:  # those settings lead to the new run from now on
        with services.database.write() as session:
            session.get_one(Run, run_id).identity = digest("old", run_id)
        run_id = _follow(services, version.run, actor, **changes)
    with services.database.write() as session:
        session.get_one(Run, run_id).parent_id = latest.run.id
    return run_id


def label_the_rest(services: Services, run: Run, judge: str, actor: str) -> int:
    """One judge over all the items. The run waits for Start, with its estimate on show."""
    conclude_drift_checks(services)
    with services.database.read() as session:
        called = _called_for(session, run, judge)
        for job in called:
            if problem := would_mix(session, job):
                raise InputError(problem)
        if run.settings.judge_calibration.sample_only and not unjudged_items(session, run):
            return run.id  # its sample is all the items
    own = [_settings_of(run, job.name).model_dump() for job in called]
    return _follow(services, run, actor, **_alone(run, *own, jury=judge), sample_only=False)


def recalibrate(services: Services, run: Run, judge: str, actor: str) -> int:
    """The same judge, asked afresh about the sample. The run waits for Start.

    Of a jury's members, only those that have changed are asked afresh, or all if none has.
    """
    with services.database.read() as session:
        called = _called_for(session, run, judge)
        afresh = [job for job in called if change_since_judging(session, run, job)] or called
    revised = []
    for job in called:
        own = _settings_of(run, job.name)
        is_edited = own.as_of_today() != own  # which already makes it another judge
        revision = own.revision + (job in afresh and not is_edited)
        revised.append(own.model_dump() | {"revision": revision})
    return _follow(services, run, actor, **_alone(run, *revised, jury=judge), sample_only=True)


def reread(services: Services, run: Run, judge: LiveJudge, actor: str) -> int:
    """This run with a judge's replies read anew. It takes the place of one still under way."""
    with services.database.read() as session:
        kept = {each.name for each in jobs_of(session, run.id)}
        job = job_named(session, run.id, judge.name)
        if judge.reading == job.judge.reading:
            raise InputError(READING_UNCHANGED)
        if unreadable_so_far(session, job, judge) or changes_no_vote(session, job, judge):
            raise InputError(READS_NOTHING)
        # Once there is a report to improve on, this is the judge's next version.
        is_same_sample = not run.settings.judge_calibration.design.needs_verdicts
        is_version = is_same_sample and has_texts(judge) and latest_report(session, run.id)
    changes = judge.settings.model_dump(include={"label_map", "fallback_pattern"})
    models = [
        own.model_dump() | (changes if own.name == job.name else {})
        for own in run.settings.judge_calibration.models
        if own.name in kept
    ]
    juries = [own.model_dump() for own in run.settings.judge_calibration.juries if own.name in kept]
    run_id = _follow(services, run, actor, models=models, juries=juries)
    if run_id != run.id:
        with services.database.write() as session:
            new = update(Run).where(Run.id == run_id, Run.id > run.id)
            session.execute(new.values(parent_id=run.id if is_version else run.parent_id))
            has_started = session.get_one(Run, run_id).phase != Phase.SETUP
        if run.phase != Phase.HUMAN_CALIBRATION:
            lifecycle.cancel(services, run.id, actor)
        elif has_started:
            lifecycle.stop_labelling(services, run.id, actor)
    return run_id


def with_label_map(judge: LiveJudge, run: Run, label_map: Mapping[str, str]) -> LiveJudge:
    judge = judge.with_settings(label_map=dict(label_map))
    check_label_map(judge.settings, run.settings)
    return judge


def with_fallback_pattern(judge: LiveJudge, pattern: str) -> LiveJudge:
    try:
        return judge.with_settings(fallback_pattern=checked_pattern(pattern))
    except ValueError as error:
        raise InputError(reason_of(error)) from None


def _trimmed(judge: LiveJudge) -> list[str]:
    return [text.strip() for text in texts_of(judge).values()]


def _settings_of(run: Run, judge: str) -> JudgeSettings:
    for each in run.settings.judge_calibration.models:
        if each.name == judge:
            return each
    raise InputError(
        message(
            "no_live_judge_to_follow",
            "Blindcal cannot call a judge named “{judge}” in this run.",
            judge=judge,
        )
    )


def _called_for(session: Session, run: Run, judge: str) -> list[Job]:
    """The judge itself or, for a jury, those of its members that make calls."""
    own, panel = job_named(session, run.id, judge), jobs_of(session, run.id)
    return [job for job in panel if job.name in own.judge.members and job.judge.makes_calls] or [
        own
    ]


def _alone(run: Run, *models: dict[str, object], jury: str = "") -> dict[str, object]:
    """Settings for just one judge or one jury, with this run's sample and so its weights."""
    juries = [own for own in run.settings.judge_calibration.juries if own.name == jury]
    changes: dict[str, object] = {"models": [*models], "juries": [e.model_dump() for e in juries]}
    if not juries or len(juries[0].members) == len(models):  # else some may be recorded
        changes["recorded"] = []
    if (design := run.settings.judge_calibration.design).needs_verdicts:
        changes["sampling"] = design.model_dump() | {"from_run": run.number}
    return changes


def _forget_scores_of_absent_judges(calibration: dict[str, Any], before: JudgeCalibration) -> None:
    called = {own["name"] for own in calibration["models"]}
    recorded = before.scores.keys() - {own.name for own in before.models}
    kept = called | (recorded if calibration["recorded"] else set())
    calibration["scores"] = {
        name: own for name, own in calibration["scores"].items() if name in kept
    }
    if not any(own["positive"] or own["questions"] for own in calibration["scores"].values()):
        calibration["requirements"]["min_auroc"] = None


def _follow(services: Services, run: Run, actor: str, **changes: object) -> int:
    run_id = run_like(services, run, actor, **changes)
    lifecycle.start_if_free(services, run_id, actor)
    return run_id


def run_like(services: Services, run: Run, actor: str, **changes: object) -> int:
    """A run with these changes to `judge_calibration`. It is not started."""
    document = run.settings.to_json()
    document["judge_calibration"] |= changes
    _forget_scores_of_absent_judges(document["judge_calibration"], run.settings.judge_calibration)
    inputs = read_kept_inputs(services, parse_settings(document), run.study_id)
    output_dir = Path(run.output_dir) if run.output_dir else None
    return create_run(services, inputs, actor, output_dir, into=run.study_id)
