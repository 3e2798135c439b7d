"""Stores a study's samples, and finds one that it already has."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.config.settings import Sampling
from app.db.base import get_or_create, insert_new
from app.digest import digest
from app.sampling.design import draw, form_strata
from app.sampling.models import Sample, SampledItem

EVERYTHING = "all items"


@dataclass(frozen=True)
class Frame:
    """The items that a sample is drawn from."""

    study_id: int
    item_ids: Mapping[str, int]

    def draw(
        self,
        session: Session,
        design: Sampling,
        stratum_of: Mapping[str, str] | None = None,
        stratified_on: tuple[str, str] | None = None,
    ) -> int:
        size = len(self.item_ids) if design.strategy == "all" else design.sample_size
        strata = form_strata(stratum_of or dict.fromkeys(self.item_ids, EVERYTHING), size)
        # A new judge has other verdicts, but must not cost people the labels that they gave.
        basis = [design.model_dump(exclude_defaults=True), None if stratified_on else stratum_of]
        drawn = draw(strata, size, design.seed, evenly=design.oversample)
        return self._store(session, design.strategy, basis, strata, drawn, stratified_on)

    def adopt(self, session: Session, keys: Collection[str]) -> int:
        """Take items that were labelled elsewhere as the sample."""
        chosen = sorted(key for key in keys if key in self.item_ids)
        strata = {EVERYTHING: list(self.item_ids)}
        return self._store(session, "imported", chosen, strata, {EVERYTHING: chosen}, None)

    def _store(
        self,
        session: Session,
        strategy: str,
        basis: object,
        strata: Mapping[str, list[str]],
        drawn: Mapping[str, list[str]],
        stratified_on: tuple[str, str] | None,
    ) -> int:
        sample, is_new = get_or_create(
            session,
            Sample,
            {"study_id": self.study_id, "identity": digest(strategy, basis, dict(self.item_ids))},
            strategy=strategy,
            strata={name: [self.item_ids[key] for key in keys] for name, keys in strata.items()},
            stratified_on=stratified_on,
        )
        if is_new:
            rows = (
                {
                    "sample_id": sample.id,
                    "item_id": self.item_ids[key],
                    "stratum": name,
                    "weight": len(strata[name]) / len(keys),
                }
                for name, keys in drawn.items()
                for key in keys
            )
            insert_new(session, SampledItem, rows)
        return sample.id


def sampled_ids(session: Session, sample_id: int | None) -> list[int]:
    """Sorted, so that their order gives no stratum away."""
    ids = select(SampledItem.item_id).filter_by(sample_id=sample_id)
    return list(session.scalars(ids.order_by(SampledItem.item_id)))


def strata_by_item(session: Session, sample_id: int) -> dict[int, str]:
    rows = select(SampledItem.item_id, SampledItem.stratum).filter_by(sample_id=sample_id)
    return dict(session.execute(rows).all())
