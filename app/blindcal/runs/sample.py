"""Draws the samples that have to wait for verdicts, and the part that is held out."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.generation.models import Job
from blindcal.generation.verdicts import verdicts_of
from blindcal.report.models import StoredReport
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.sampling.samples import Frame, sampled_ids
from blindcal.studies.storage import item_ids_by_key, stored_items

NO_VERDICT = "(no verdict)"


def draw_after_judging(session: Session, run: Run, panel: list[Job]) -> int:
    design = run.settings.judge_calibration.design
    frame = Frame(run.study_id, item_ids_by_key(session, run.dataset_id))
    if design.strategy == "spot_check":
        flagged = set(_flagged(session, run, panel, set(frame.item_ids.values())))
        keys = {key for key, item_id in frame.item_ids.items() if item_id in flagged}
        return frame.spot_check(session, design, keys)
    scheme_id, scheme = next(iter(run.schemes.items()))
    verdicts = verdicts_of(session, panel[0].id, scheme_id)
    labels = {
        item_id: scheme.category(v.label) for item_id, v in verdicts.items() if v.label is not None
    }
    strata = {key: labels.get(item_id, NO_VERDICT) for key, item_id in frame.item_ids.items()}
    return frame.draw(session, design, strata, stratified_on=(panel[0].fingerprint, scheme.name))


def hold_out(session: Session, run: Run) -> None:
    if not run.settings.judge_calibration.design.test_share:
        return
    sampled = dict(stored_items(session, run.dataset_id, set(sampled_ids(session, run.sample_id))))
    reported = select(Run.sample_id).join(StoredReport, StoredReport.run_id == Run.id)
    samples = session.scalars(reported.where(Run.study_id == run.study_id))
    holdout.hold_out(session, run.study_id, run.settings, sampled, set(filter(None, samples)))


def _flagged(session: Session, run: Run, panel: list[Job], item_ids: set[int]) -> Iterator[int]:
    """Where any judge flipped on a swap, gave no verdict, or favoured what breaks a rule."""
    failed = _rule_failures(session, run)
    for job in panel:
        for scheme_id, scheme in run.schemes.items():
            verdicts = verdicts_of(session, job.id, scheme_id)
            yield from item_ids - verdicts.keys()
            for item_id, verdict in verdicts.items():
                has_flipped = verdict.detail.get("outcome") == "inconsistent"
                is_lax = item_id in failed and scheme.favours_failure(
                    verdict.label, failed[item_id]
                )
                if verdict.label is None or has_flipped or is_lax:
                    yield item_id


def _rule_failures(session: Session, run: Run) -> dict[int, list[bool]]:
    rules = run.settings.judge_calibration.rules
    if not rules.is_set:
        return {}
    return {
        item_id: list(map(bool, rules.broken_by(item.content, item.fields)))
        for item_id, item in stored_items(session, run.dataset_id)
    }
