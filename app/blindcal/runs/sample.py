"""Draws the samples that have to wait for verdicts, and the part that is sealed."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.base import insert_new
from blindcal.digest import digest
from blindcal.exposure.models import Sight
from blindcal.exposure.record import first_sightings
from blindcal.generation.models import Job
from blindcal.generation.verdicts import verdicts_of
from blindcal.report.models import StoredReport
from blindcal.runs.models import Run
from blindcal.sampling.design import to_seal
from blindcal.sampling.models import SampledItem
from blindcal.sampling.samples import Frame, sampled_ids
from blindcal.schemes.reply import fold
from blindcal.studies.models import SealedItem
from blindcal.studies.storage import item_ids_by_key, sealed_ids, stored_items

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


def seal(session: Session, run: Run) -> None:
    design = run.settings.judge_calibration.design
    group_key = run.settings.item_properties.group_key
    if not design.test_share:
        return
    kin, sampled = {}, set(sampled_ids(session, run.sample_id))
    for item_id, item in stored_items(session, run.dataset_id, sampled):
        group = item.fields.get(group_key or "")
        kin[item_id] = [digest(fold(item.content.text)), *([f"group {group}"] if group else [])]
    sealed = sealed_ids(session, run.study_id)
    reported = (
        select(Run.sample_id)
        .join(StoredReport, StoredReport.run_id == Run.id)
        .where(Run.study_id == run.study_id)
    )
    spoilt = set(
        session.scalars(select(SampledItem.item_id).where(SampledItem.sample_id.in_(reported)))
    )
    spoilt |= {item_id for _, item_id in first_sightings(session, run.study_id, [Sight.VERDICT])}
    chosen = to_seal(kin, sealed, spoilt - sealed, design.test_share, design.seed)
    insert_new(
        session, SealedItem, ({"item_id": each, "study_id": run.study_id} for each in chosen)
    )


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
