import pytest
from sqlalchemy import select

from blindcal.runs.results.reports import make_report
from blindcal.sampling.models import SampledItem
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import make_items

BY_VERDICT = {"strategy": "stratified", "sample_size": 10}


def test_each_item_is_stored_with_its_stratum_and_weight(make_run):
    verdicts = verdict_rows(40, label=lambda n: "negative" if n < 2 else "positive")
    run = make_run(items=40, verdicts=verdicts, sampling=BY_VERDICT)
    stored = run.read(lambda s: s.execute(select(SampledItem.stratum, SampledItem.weight)).all())
    assert sorted(stored) == [("negative", 1)] * 2 + [("positive", 38 / 8)] * 8


def test_a_new_judge_keeps_the_sample_and_a_new_design_does_not(make_run):
    first = make_run(items=40, verdicts=verdict_rows(40), sampling=BY_VERDICT)
    constant = verdict_rows(40, label=lambda n: "positive")
    assert make_run(items=40, verdicts=constant, sampling=BY_VERDICT).sample == first.sample
    reseeded = make_run(items=40, verdicts=constant, sampling=BY_VERDICT | {"seed": 1})
    assert reseeded.sample != first.sample


def test_without_a_sampling_section_the_labelled_items_are_the_sample(make_run):
    assert make_run(labels=label_rows(3)).sample == {"i0", "i1", "i2"}


def test_all_takes_every_item_of_a_seeded_subset(make_run):
    run = make_run(items=300, max_items=250, sampling={"strategy": "all"})
    assert len(run.sample) == 250
    assert run.sample != {f"i{n}" for n in range(250)}


def test_many_tiny_strata_do_not_outweigh_a_large_one(make_run, services):
    items = [
        item | {"shop": "large" if n < 900 else f"small {n // 2}"}
        for n, item in enumerate(make_items(1000))
    ]
    run = make_run(
        items=items,
        labels=label_rows(1000, label=lambda n: "positive"),
        verdicts=verdict_rows(1000, label=lambda n: "positive" if n < 900 else "negative"),
        sampling={"strategy": "stratified", "stratify_by": "shop", "sample_size": 100},
    )
    make_report(services, run.id, "tester", close=True)
    accuracy = run.report["schemes"]["sentiment"]["judges"]["recorded"]["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (pytest.approx(0.9), 100)
