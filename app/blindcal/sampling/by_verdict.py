"""Draws the samples that have to wait for verdicts."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.files.table import as_text
from blindcal.generation.models import Job
from blindcal.generation.verdicts import verdicts_of
from blindcal.sampling.inputs import InputGroups
from blindcal.sampling.samples import Frame
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Dataset, DatasetItem
from blindcal.studies.storage import item_ids_by_key, stored_items

NO_VERDICT = "(no verdict)"
BAND_STARTS = (0, 0.15, 0.5, 0.85)


def draw_after_judging(
    session: Session,
    dataset: Dataset,
    settings: Settings,
    schemes: Mapping[int, Scheme],
    panel: Sequence[Job],
) -> int:
    design = settings.judge_calibration.design
    frame = Frame(dataset.study_id, item_ids_by_key(session, dataset.id))
    if design.strategy == "spot_check":
        failed = _rule_failures(session, dataset, settings)
        flagged = set(_flagged(session, schemes, panel, set(frame.item_ids.values()), failed))
        keys = {key for key, item_id in frame.item_ids.items() if item_id in flagged}
        return frame.spot_check(session, design, keys)
    scheme_id, scheme = next(iter(schemes.items()))
    verdicts = verdicts_of(session, panel[0].id, scheme_id)
    labels = {
        item_id: scheme.category(v.label) for item_id, v in verdicts.items() if v.label is not None
    }
    if not labels:
        labels = _score_bands({i: v.score for i, v in verdicts.items() if v.score is not None})
    strata = {key: labels.get(item_id, NO_VERDICT) for key, item_id in frame.item_ids.items()}
    rows = select(DatasetItem.key, DatasetItem.fields).filter_by(dataset_id=dataset.id)
    inputs = InputGroups.of(settings.item_properties, session.execute(rows).all())
    return frame.draw(session, design, strata, (panel[0].fingerprint, scheme.name), inputs)


def _score_bands(scores: Mapping[int, float]) -> dict[int, str]:
    """For scores with no threshold yet. The outer bands are narrow, as a rare label lies there."""
    rising = sorted(scores.values())
    starts = sorted({rising[int(share * len(rising))] for share in BAND_STARTS if rising})
    return {
        item_id: f"scores from {as_text(starts[bisect_right(starts, score) - 1])}"
        for item_id, score in scores.items()
    }


def _flagged(
    session: Session,
    schemes: Mapping[int, Scheme],
    panel: Sequence[Job],
    item_ids: set[int],
    failed: Mapping[int, list[bool]],
) -> Iterator[int]:
    """Where any judge was inconsistent, gave no verdict, or favoured what breaks a rule."""
    for job in (each for each in panel if not each.judge.members):
        for scheme_id, scheme in schemes.items():
            verdicts = verdicts_of(session, job.id, scheme_id)
            yield from item_ids - verdicts.keys()
            for item_id, verdict in verdicts.items():
                has_flipped = verdict.is_inconsistent
                is_lax = item_id in failed and scheme.favours_failure(
                    verdict.label, failed[item_id]
                )
                if (verdict.label is None and verdict.score is None) or has_flipped or is_lax:
                    yield item_id


def _rule_failures(session: Session, dataset: Dataset, settings: Settings) -> dict[int, list[bool]]:
    rules, formats = settings.judge_calibration.rules, settings.item_properties.part_formats
    if not rules.is_set:
        return {}
    return {
        item_id: list(map(bool, rules.broken_by(item.content, item.fields, formats)))
        for item_id, item in stored_items(session, dataset.id)
    }
