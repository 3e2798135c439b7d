"""Collects a run's evidence from both sides of the wall."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, Self, cast

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import (
    NOT_LOADED,
    Blindness,
    DoubtFacts,
    Evidence,
    HumanAnswer,
    ItemFacts,
    JudgeFacts,
    JudgeProvenance,
    PracticeFacts,
    SampleFacts,
    with_members,
)
from blindcal.db.base import now
from blindcal.db.memo import Memo
from blindcal.exposure.record import exposures_in
from blindcal.generation.images import image_counts
from blindcal.generation.jobs import dropped_jobs_of, jobs_of
from blindcal.generation.models import Job
from blindcal.generation.usage import usage_of
from blindcal.generation.verdicts import texts_of, verdicts_of
from blindcal.items.content import Content
from blindcal.labelling.disputes import adjudicated_labels, doubted_labels
from blindcal.labelling.imports import imported_unblinded
from blindcal.labelling.labels import CurrentLabel, Timing, answers_while_blind
from blindcal.labelling.models import Adjudication
from blindcal.labelling.practice.rounds import who_practised
from blindcal.labelling.sides import Sides
from blindcal.runs.history import baselines, growth, searched_judges, tuned_judges
from blindcal.runs.models import Run
from blindcal.runs.results.staleness import change_since_judging
from blindcal.runs.wanted import wanted_by
from blindcal.sampling import holdout
from blindcal.sampling.models import Sample
from blindcal.sampling.practice import practice_digest, told_items, used_for_practice
from blindcal.sampling.samples import in_sample, sampled_ids, strata_by_item
from blindcal.schemes.base import Scheme
from blindcal.studies.models import DatasetItem, Item

_SIZES = Memo[dict[str, int]](64)


class Population(NamedTuple):
    sizes: dict[str, int]
    """Of the strata."""
    frame: dict[str, str]

    @classmethod
    def of(cls, strata: dict[str, list[int]], items: dict[int, ItemFacts]) -> Self:
        frame = {items[at].key: name for name, ids in strata.items() for at in ids if at in items}
        return cls({name: len(ids) for name, ids in strata.items()}, frame)


def gather(session: Session, run: Run, *, interim: bool, held_out: bool = False) -> Evidence:
    """On the items that are open or, for an opening of the holdout, on its items."""
    sample = session.get_one(Sample, run.sample_id)
    part = holdout.items_for_opening if held_out else holdout.open_items
    strata = _strata_without_practice(session, sample)
    measured = {item_id for members in strata.values() for item_id in members}
    facts = {at: item for at, item in _items(session, run, sample).items() if at in measured}
    items = part(session, run.study_id, facts)
    sampled = {item_id: item.key for item_id, item in items.items() if item.stratum is not None}
    return _evidence(session, run, items, sampled, Population.of(strata, items), interim)


def gather_sample(session: Session, run: Run) -> Evidence:
    """On the open items of the sample alone, so the work does not grow with the data.

    It measures a judge's agreement with people. It cannot give rates, coverage or usage.
    """
    sample, sampled = session.get_one(Sample, run.sample_id), in_sample(run.sample_id)
    items = holdout.open_items(session, run.study_id, _items(session, run, sample, sampled))
    keys = {item_id: item.key for item_id, item in items.items() if item.stratum is not None}
    drawn = strata_by_item(session, sample.id)
    frame = {item.key: drawn[item_id] for item_id, item in items.items()}
    sizes = _SIZES.get(
        (run.study.canary, sample.family, sample.size, practice_digest(session, run.study_id)),
        lambda: Population.of(_strata_without_practice(session, sample), {}).sizes,
    )
    return _evidence(session, run, items, keys, Population(sizes, frame), True, sampled)


def gather_for_final_labels(session: Session, run: Run) -> Evidence:
    """Every item, with each label that the study has on it, unless the item is held out.

    Those labels come from any number of samples, so no figure may be made of them.
    """
    sample = session.get_one(Sample, run.sample_id)
    facts = _items(session, run, sample)
    items = {item_id: replace(item, stratum="") for item_id, item in facts.items()}
    keys = {item_id: item.key for item_id, item in items.items()}
    labelled = holdout.open_items(session, run.study_id, keys)
    return _evidence(session, run, items, labelled, Population.of(sample.strata, items), True)


def _strata_without_practice(session: Session, sample: Sample) -> dict[str, list[int]]:
    """The stored strata still hold the items that became practice items after the draw."""
    told = used_for_practice(session, sample.study_id) - set(sampled_ids(session, sample.id))
    kept = {name: [at for at in ids if at not in told] for name, ids in sample.strata.items()}
    return {name: ids for name, ids in kept.items() if ids}


def _evidence(
    session: Session,
    run: Run,
    items: dict[int, ItemFacts],
    labelled: dict[int, str],
    population: Population,
    interim: bool,
    among: Select[int] | None = None,
) -> Evidence:
    """`labelled` has the keys of the items whose labels are taken."""
    sample = session.get_one(Sample, run.sample_id)
    said = answers_while_blind(session, run.scope, run.study_id, labelled)
    answers = [(answer, timing) for answer, timing in said if answer.item_id in labelled]
    skips = {(answer.item_id, answer.rater) for answer, _ in answers if answer.skipped}
    return Evidence(
        settings=run.settings,
        run_number=run.number,
        data_hash=run.dataset.data_hash,
        started_at=run.created_at,
        built_at=now(),
        interim=interim,
        items=list(items.values()),
        sample=SampleFacts(
            cast(Any, sample.strategy),
            population.sizes,
            tuple(sample.stratified_on) if sample.stratified_on else None,
            population.frame,
            growth(session, run, sample),
        ),
        answers=_answers(run, answers, labelled),
        adjudications=_adjudications(session, run, labelled),
        doubts=_doubts(session, run, labelled),
        skips=Counter(labelled[item_id] for item_id, _ in skips),
        imported_unblinded=Counter(
            run.schemes[each["scheme_id"]].name
            for each in imported_unblinded(session, run.scope)
            if each["item_id"] in labelled
        ),
        judges=with_members(
            [_judge(session, run, job, items, among) for job in jobs_of(session, run.id)]
        ),
        canary=run.study.canary,
        holdout=holdout.state_of(session, run.study_id, sample.id),
        tuned_judges=tuned_judges(session, run),
        searched_judges=searched_judges(session, run),
        earlier=baselines(session, run) if run.settings.judge_calibration.scores else {},
        baselines=baselines(session, run) if sample.strategy == "spot_check" else {},
        exposures=exposures_in(session, run.study_id),
        dropped_judges=[job.name for job in dropped_jobs_of(session, run.id)],
        practice=_practice(session, run, population),
    )


def _practice(session: Session, run: Run, population: Population) -> PracticeFacts:
    return PracticeFacts(
        items=len(told_items(session, run.study_id)),
        left_out=run.dataset.size - sum(population.sizes.values()),
        raters=frozenset(who_practised(session, run.study_id)),
    )


def _items(
    session: Session, run: Run, sample: Sample, among: Select[int] | None = None
) -> dict[int, ItemFacts]:
    strata = strata_by_item(session, sample.id)
    anchors = set(run.settings.judge_calibration.anchors)
    listed = select(DatasetItem.item_id).filter_by(dataset_id=run.dataset_id)
    if among is not None:
        listed = listed.where(DatasetItem.item_id.in_(among))
    needed = in_sample(sample.id)
    if run.settings.item_properties.response_keys or run.settings.judge_calibration.rules.is_set:
        needed = listed
    shown = session.execute(select(Item.id, Item.content).where(Item.id.in_(needed)))
    contents = {item_id: Content.from_json(content) for item_id, content in shown}
    rows = listed.add_columns(DatasetItem.key, DatasetItem.fields).order_by(DatasetItem.position)
    wanted, raters = run.settings.reported_keys, wanted_by(session, run)
    return {
        item_id: ItemFacts(
            key,
            {name: fields[name] for name in wanted},
            None if key in anchors else strata.get(item_id),
            contents.get(item_id, NOT_LOADED),
            in_overlap=raters.get(item_id) != 1,
            is_example=key in anchors and item_id in strata,
        )
        for item_id, key, fields in session.execute(rows)
    }


def _answers(
    run: Run, said: list[tuple[CurrentLabel, Timing]], keys: dict[int, str]
) -> dict[str, dict[str, list[HumanAnswer]]]:
    schemes = run.schemes
    answers: dict[str, dict[str, list[HumanAnswer]]] = {
        scheme.name: {} for scheme in schemes.values()
    }
    for label, timing in said:
        if label.value is None:
            continue
        blindness: Blindness = "unblinded" if timing is Timing.UNBLINDED else "blind"
        answer = HumanAnswer(
            label.rater,
            label.value,
            "imported" if label.imported else blindness,
            label.seconds,
            revised=timing is Timing.REVISED,
            carried=label.carried,
            order=_order_shown(schemes[label.scheme_id], label),
        )
        answers[schemes[label.scheme_id].name].setdefault(keys[label.item_id], []).append(answer)
    return answers


def _order_shown(scheme: Scheme, label: CurrentLabel) -> str:
    if label.imported or len(scheme.orders) == 1:
        return ""
    return scheme.orders[Sides(label.rater, label.item_id).are_swapped]


def _adjudications(
    session: Session, run: Run, keys: dict[int, str]
) -> dict[str, dict[str, HumanAnswer]]:
    schemes = run.schemes
    found: dict[str, dict[str, HumanAnswer]] = {scheme.name: {} for scheme in schemes.values()}
    for (item_id, scheme_id), decided in adjudicated_labels(session, run.scope).items():
        if item_id in keys:
            found[schemes[scheme_id].name][keys[item_id]] = HumanAnswer(
                decided.adjudicator, decided.value
            )
    return found


def _doubts(session: Session, run: Run, keys: dict[int, str]) -> dict[str, dict[str, DoubtFacts]]:
    def answer(made: Adjudication | None) -> HumanAnswer | None:
        return HumanAnswer(made.adjudicator, made.value) if made else None

    found: dict[str, dict[str, DoubtFacts]] = {}
    for (item_id, scheme_id), each in doubted_labels(session, run.scope).items():
        if item_id in keys:
            facts = DoubtFacts(answer(each.earlier), bool(each.decision), answer(each.unblinded))
            found.setdefault(run.schemes[scheme_id].name, {})[keys[item_id]] = facts
    return found


def _judge(
    session: Session, run: Run, job: Job, items: dict[int, ItemFacts], among: Select[int] | None
) -> JudgeFacts:
    verdicts = {
        scheme.name: {
            items[item_id].key: verdict
            for item_id, verdict in verdicts_of(session, job.id, scheme_id, among).items()
            if item_id in items
        }
        for scheme_id, scheme in run.schemes.items()
    }
    replies: dict[str, dict[str, list[str]]] = {name: {} for name in verdicts}
    names = {scheme_id: scheme.name for scheme_id, scheme in run.schemes.items()}
    for (item_id, scheme_id), texts in texts_of(session, job, in_sample(run.sample_id)).items():
        if item_id in items:
            replies[names[scheme_id]][items[item_id].key] = texts
    return JudgeFacts(
        job.name,
        job.fingerprint,
        verdicts,
        job.judge.is_recorded,
        job.pending,
        replies,
        _provenance(session, job, among),
        change_since_judging(session, run, job),
        job.judge.study.scoring,
    )


def _provenance(session: Session, job: Job, among: Select[int] | None) -> JudgeProvenance:
    facts = {"k": job.k, **job.judge.reported_settings()}
    if job.judge.makes_calls:
        facts |= {
            name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
            for name, value in vars(usage_of(session, job, among)).items()
        }
        facts |= image_counts(session, job) if among is None else {}
    return JudgeProvenance.model_validate(facts)
