"""Stores a study's samples, and finds one that it already has."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import takewhile

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from blindcal.config.sampling import Sampling
from blindcal.db.base import ROW_LOCK, insert_plain
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.exposure.record import has_shown_results
from blindcal.messages import message
from blindcal.sampling.design import EVERYTHING, TopUp, draw, form_strata, spot_check
from blindcal.sampling.inputs import InputGroups
from blindcal.sampling.models import Sample, SampledItem
from blindcal.sampling.practice import used_for_practice
from blindcal.studies.models import Study

ONLY_PRACTICE = message(
    "sample_only_practice",
    "Practice items cannot be in a sample, and no other item is left for it. Add other items, "
    "or use fewer for practice.",
)


@dataclass(frozen=True)
class Frame:
    """The items that a sample is drawn from. Practice items are in none of its strata."""

    study_id: int
    item_ids: Mapping[str, int]

    def draw(
        self,
        session: Session,
        design: Sampling,
        stratum_of: Mapping[str, str] | None = None,
        stratified_on: tuple[str, str] | None = None,
        inputs: InputGroups | None = None,
    ) -> int:
        size = len(self.item_ids) if design.strategy == "all" else design.sample_size
        size = min(size, len(self.item_ids))
        # A new judge has other verdicts, but must not cost people the labels that they gave.
        rules = design.without_early_stopping.model_dump(
            exclude_defaults=True, exclude={"sample_size", "test_share"}
        )
        family = digest(rules, None if stratified_on else stratum_of, dict(self.item_ids))
        family, inputs = self._unit(session, family, inputs)
        smaller = self._largest(session, family, size)
        if smaller and smaller.size == size:
            return smaller.id
        sample = Sample(family=family, strategy=design.strategy, stratified_on=stratified_on)
        if smaller:
            # With the same strata and seed, a larger draw contains the smaller, and is as random.
            keys = {item_id: key for key, item_id in self.item_ids.items()}
            strata = {name: [keys[each] for each in ids] for name, ids in smaller.strata.items()}
            sample.grown_from, sample.stratified_on = smaller.id, smaller.stratified_on
            sample.after_results = has_shown_results(session, self.study_id, smaller.created_at)
        else:
            stratum_of = stratum_of or dict.fromkeys(self.item_ids, EVERYTHING)
            strata = (inputs.form_strata if inputs else form_strata)(stratum_of, size)
        usable = self._usable(session)
        strata = {name: [key for key in keys if key in usable] for name, keys in strata.items()}
        strata = {name: keys for name, keys in strata.items() if keys}
        used = self._sampled_before(session, family) if design.fresh else set()
        spent = {key for key, item_id in self.item_ids.items() if item_id in used}
        spent = inputs.with_their_inputs(spent) if inputs else spent
        pool = {name: [key for key in keys if key not in spent] for name, keys in strata.items()}
        if not all(pool.values()):
            raise InputError(
                message(
                    "too_few_for_fresh_sample",
                    "Too few unused items are left for a fresh sample. Add new items to the data.",
                )
            )
        drawn = (inputs.draw if inputs else draw)(pool, size, design.seed, evenly=design.oversample)
        size = sum(map(len, drawn.values()))
        if (known := self._largest(session, family, size)) and known.size == size:
            return known.id
        return self._store(session, sample, strata, drawn)

    def _unit(
        self, session: Session, family: str, inputs: InputGroups | None
    ) -> tuple[str, InputGroups | None]:
        """The family, and the inputs if they are drawn whole. A sample stays as it was begun."""
        everything = len(self.item_ids)
        if not (inputs and inputs.input_of) or self._largest(session, family, everything):
            return family, None
        by_input = digest(family, dict(inputs.input_of))
        is_whole = inputs.are_shared or self._largest(session, by_input, everything)
        return (by_input, inputs) if is_whole else (family, None)

    def adopt(self, session: Session, keys: Collection[str]) -> int:
        """Take items that were labelled elsewhere as the sample."""
        usable = self._usable(session)
        chosen = {EVERYTHING: sorted(key for key in keys if key in usable)}
        if keys and not chosen[EVERYTHING]:
            raise InputError(ONLY_PRACTICE)
        return self._fixed(session, "imported", {EVERYTHING: [*usable]}, chosen)

    def spot_check(self, session: Session, design: Sampling, flagged: Collection[str]) -> int:
        usable = self._usable(session)
        strata, drawn = spot_check(usable.keys() & flagged, usable, design.spot_share, design.seed)
        return self._fixed(session, design.strategy, strata, drawn)

    def _usable(self, session: Session) -> dict[str, int]:
        session.get_one(Study, self.study_id, with_for_update=ROW_LOCK)  # as adding practice does
        told = used_for_practice(session, self.study_id)
        usable = {key: item_id for key, item_id in self.item_ids.items() if item_id not in told}
        if not usable:
            raise InputError(ONLY_PRACTICE)
        return usable

    def _fixed(
        self,
        session: Session,
        strategy: str,
        strata: Mapping[str, list[str]],
        drawn: Mapping[str, list[str]],
    ) -> int:
        family = digest(strategy, drawn, dict(self.item_ids))
        if known := self._largest(session, family, len(self.item_ids)):
            return known.id
        return self._store(session, Sample(family=family, strategy=strategy), strata, drawn)

    def _sampled_before(self, session: Session, family: str) -> set[int]:
        samples = session.execute(
            select(Sample.id, Sample.family).filter_by(study_id=self.study_id).order_by(Sample.id)
        )
        earlier = takewhile(lambda each: each.family != family, samples.all())
        return {item_id for each in earlier for item_id in sampled_ids(session, each.id)}

    def _largest(self, session: Session, family: str, at_most: int) -> Sample | None:
        session.get_one(Study, self.study_id, with_for_update=ROW_LOCK)  # draws take turns
        known = select(Sample).filter_by(study_id=self.study_id, family=family)
        return session.scalar(
            known.where(Sample.size <= at_most).order_by(Sample.size.desc()).limit(1)
        )

    def _store(
        self,
        session: Session,
        sample: Sample,
        strata: Mapping[str, list[str]],
        drawn: Mapping[str, list[str]],
    ) -> int:
        sample.study_id, sample.size = self.study_id, sum(map(len, drawn.values()))
        sample.strata = {
            name: [self.item_ids[key] for key in keys] for name, keys in strata.items()
        }
        session.add(sample)
        session.flush()
        sample_id, weights = sample.id, {n: len(strata[n]) / len(k) for n, k in drawn.items() if k}
        rows = sorted(  # in the order of the key, which writes fewer pages
            (sample_id, self.item_ids[key], name, weights[name])
            for name, keys in drawn.items()
            for key in keys
        )
        insert_plain(session, SampledItem, ("sample_id", "item_id", "stratum", "weight"), rows)
        return sample.id


def top_ups(session: Session, sample: Sample) -> list[TopUp]:
    """The earliest first."""
    if sample.grown_from is None:
        return []
    smaller = session.get_one(Sample, sample.grown_from)
    return [*top_ups(session, smaller), TopUp(smaller.size, sample.size, sample.after_results)]


def in_sample(sample_id: int | None) -> Select[int]:
    return select(SampledItem.item_id).filter_by(sample_id=sample_id)


def sampled_ids(session: Session, sample_id: int | None) -> list[int]:
    """Sorted, so that their order gives no stratum away."""
    return list(session.scalars(in_sample(sample_id).order_by(SampledItem.item_id)))


def strata_by_item(session: Session, sample_id: int) -> dict[int, str]:
    rows = select(SampledItem.item_id, SampledItem.stratum).filter_by(sample_id=sample_id)
    return dict(session.execute(rows).all())
