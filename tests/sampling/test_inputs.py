"""Samples that take every answer to an input."""

import json
import random
import time
from collections import Counter
from functools import partial

import pytest
from sqlalchemy import select

from blindcal.runs.results.reports import make_report
from blindcal.sampling.holdout_tables import HeldOutItem
from blindcal.sampling.inputs import InputGroups
from blindcal.sampling.models import SampledItem
from tests.support.systems import answers

PAIRED = {"system_keys": ["system"], "group_key": "input"}
SAID = {"pass": "positive", "fail": "negative"}
ROWS = answers(300, 300)
DESIGNS = [
    {"strategy": "random"},
    {"strategy": "stratified"},
    {"strategy": "stratified", "oversample": True},
    {"strategy": "stratified", "stratify_by": "system"},
    {"strategy": "stratified", "stratify_by": "topic"},
]


@pytest.fixture
def study(make_run):
    def make(sampling, properties=PAIRED, rows=ROWS, labelled=False, **more):
        labels = [{"item_id": r["id"], "rater": "p", "label": SAID[r["human"]]} for r in rows]
        return make_run(
            items=[{k: r[k] for k in ("id", "text", "input", "system", "topic")} for r in rows],
            item_properties=properties,
            verdicts=[{"item_id": r["id"], "judge": "j", "label": SAID[r["judge"]]} for r in rows],
            sampling=sampling,
            **({"labels": labels} if labelled else {}),
            **more,
        )

    return make


def answers_per_input(keys):
    return set(Counter(key.rpartition("-")[2] for key in keys).values())


@pytest.mark.parametrize("design", DESIGNS)
def test_samples_top_ups_and_fresh_samples_take_whole_inputs(study, design):
    study = partial(study, rows=answers(300, 300, favoured=None))  # no stratum is used up
    first = study(design | {"sample_size": 61})
    weights = first.read(lambda session: session.scalars(select(SampledItem.weight)).all())
    assert len(first.sample) == 60 and sum(weights) == pytest.approx(600)

    larger = study(design | {"sample_size": 100})
    fresh = study(design | {"sample_size": 40, "fresh": True})
    assert first.sample < larger.sample and len(larger.sample) == 100
    assert len(fresh.sample) == 40 and not fresh.sample & larger.sample
    assert answers_per_input(larger.sample | fresh.sample) == {2}
    assert study(design | {"sample_size": 61}, k_samples=1).sample == first.sample


def test_a_study_keeps_the_sample_that_it_has(study):
    single = study({"sample_size": 40}, {})
    assert study({"sample_size": 40}).sample == single.sample
    assert study({"sample_size": 60}).sample > single.sample

    whole = study({"sample_size": 40, "seed": 1})
    assert answers_per_input(whole.sample) == {2}
    assert study({"sample_size": 40, "seed": 1}, {"group_key": "input"}).sample == whole.sample


def test_large_groups_are_not_inputs(study):
    run = study({"sample_size": 40}, PAIRED | {"group_key": "topic"})
    assert len(run.sample) == 40 and 1 in answers_per_input(run.sample)


@pytest.mark.parametrize(
    ("design", "more"),
    [(DESIGNS[2], {}), ({"test_share": 0.3}, {}), (DESIGNS[4], {"sample_only": True})],
)
def test_the_report_pairs_the_sample(study, services, design, more):
    run = study(design | {"sample_size": 300}, labelled=True, **more)
    make_report(services, run.id, "tester", close=True)
    held_out = run.read(lambda session: session.scalars(select(HeldOutItem.item_id)).all())
    differences = run.report["schemes"]["sentiment"]["judges"]["j"]["differences"]
    (found,) = [each for each in differences if each["label"] == "positive"]
    passed = Counter(row["system"] for row in ROWS if row["human"] == "pass")

    assert answers_per_input(key for key, at in run.item_ids.items() if at in held_out) <= {2}
    assert found["paired"] and found["corrected"]["n"] == 150 - len(held_out) / 2
    truth = (passed["new"] - passed["old"]) / 300
    assert found["corrected"]["low"] < truth < found["corrected"]["high"]
    assert found["judge_only"]["high"] < 0


def test_a_larger_draw_of_uneven_inputs_contains_a_smaller():
    rng = random.Random(0)
    input_of = {f"{n}.{k}": f"q{n}" for n in range(80) for k in range(rng.randint(1, 5))}
    inputs = InputGroups(input_of)
    strata, before = inputs.form_strata({key: rng.choice("ab") for key in input_of}, 40), set()
    for size in range(40, len(input_of) + 7, 7):
        drawn = {key for keys in inputs.draw(strata, size, 0).values() for key in keys}
        assert before <= drawn == inputs.with_their_inputs(drawn) and len(drawn) <= size
        before = drawn
    assert before == input_of.keys()


def test_neither_cards_nor_their_ids_nor_their_order_give_the_system_away(study, sign_in):
    rows = sorted(answers(60, 60, {"MARKER-a": 0.5, "MARKER-b": 0.5}), key=lambda r: r["system"])
    run, client = study({"sample_size": 100}, rows=rows), sign_in("annotator")
    is_first = {at: key.startswith("MARKER-a") for key, at in run.item_ids.items()}

    def exchange(*sent):
        reply = client.post("/annotate/1/answers", json={"answers": list(sent)}).json
        assert "MARKER" not in json.dumps(reply)
        return reply["cards"]

    served, cards = [], exchange()
    while cards:
        served.append(cards[0]["item"])
        values = {run.row.scheme_ids[0]: "positive"}
        now = time.time_ns() // 10**6
        cards = exchange({"item": served[-1], "answered_at": now, "values": values})

    assert len(served) == 100 and "MARKER" not in client.get("/annotate/1").text
    for order in (served, sorted(served)):
        for half in (order[:50], order[::2]):
            assert 15 <= sum(is_first[at] for at in half) <= 35
