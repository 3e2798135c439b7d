"""What a batch gives on each type of question, and after a weighted calibration."""

import pytest

from blindcal.runs.results.reports import make_report
from tests.support.batches import batch_items, send_batch
from tests.support.runs import label_rows, truth, verdict_rows

COLOURS = ["red", "green", "blue"]
KINDS = {
    "three labels": ({"annotation_type": "radio", "labels": COLOURS}, COLOURS),
    "scale": ({"annotation_type": "likert", "size": 3}, ["1", "2", "3"]),
    "pairs": ({"annotation_type": "pairwise"}, ["A", "B", "tie"]),
    "multiselect": (
        {"annotation_type": "multiselect", "labels": COLOURS},
        [["red"], ["green", "blue"], ["blue"]],
    ),
    "spans": (
        {"annotation_type": "span", "labels": ["slip"]},
        [[{"start": 0, "end": 2, "label": "slip"}], [], []],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_type_is_corrected_and_checked_and_carried_where_it_can_be(make_run, services, kind):
    scheme, answers = KINDS[kind]
    more = {"item_properties": {"response_keys": ["a", "b"]}} if kind == "pairs" else {}

    def items(week):
        return [item | {"a": "One.", "b": "Two."} for item in batch_items(120, week)]

    def answer(n, shift=0):
        return answers[(n + shift) % 3]

    def said(n):
        return answer(n, n % 10 == 0)

    def batch(week, verdict, gold=None):
        labels = label_rows(60, label=gold) if gold else ()
        verdicts = verdict_rows(120, label=verdict)
        return send_batch(services, str(week), items(week), verdicts, labels, budget=0).judged()

    run = make_run(
        items=items(0),
        annotation_schemes=[{"name": "sentiment", **scheme}],
        verdicts=verdict_rows(120, label=said),
        labels=label_rows(120, label=answer),
        **more,
    )
    make_report(services, run.id, "tester", close=True)

    unlabelled = batch(1, said)
    figures = [rate["corrected"] for rate in unlabelled["rates"].values()]
    if kind in ("multiselect", "spans"):
        assert figures[0]["value"] == pytest.approx(1 / 3)
    else:
        assert {figure["value"] for figure in figures} == {None}
        assert all("not carried over" in figure["note"] for figure in figures)

    def mostly_first(n):
        return n if n % 4 == 1 else 0

    other_mix = batch(
        2, lambda n: answer(mostly_first(n), n % 10 == 0), lambda n: answer(mostly_first(n))
    )
    assert other_mix["carry_over"] == "no_change_seen"
    assert next(iter(other_mix["rates"].values()))["corrected"]["value"] > 0.7
    assert (other_mix["mean_rating"] is not None) == (kind == "scale")
    assert batch(3, lambda n: answer(n, n % 2), answer)["carry_over"] == "changed"


def test_the_calibrations_weights_count(make_run, services):
    """Rare verdicts are oversampled. Unweighted, the sensitivity would be 0.9 and not 0.5."""

    def said(n):
        return "negative" if n % 10 == 1 else "positive"

    def gold(n):
        return truth(n % 10 in (1, 2))

    run = make_run(
        items=1000,
        verdicts=verdict_rows(1000, label=said),
        labels=label_rows(1000, label=gold),
        sampling={"strategy": "stratified", "oversample": True, "sample_size": 200},
    )
    make_report(services, run.id, "tester", close=True)
    verdicts = verdict_rows(1000, label=said)
    rate = send_batch(services, "1", batch_items(1000), verdicts, budget=0).judged()["rates"]
    own = run.report["schemes"]["sentiment"]["judges"]["recorded"]["rates"]["negative"]["corrected"]
    assert rate["negative"]["corrected"]["value"] == pytest.approx(own["value"])
    assert rate["negative"]["corrected"]["low"] < 0.2 < rate["negative"]["corrected"]["high"]
    labels = label_rows(200, label=gold)
    judged = send_batch(services, "2", batch_items(1000, 2), verdicts, labels).judged()
    assert judged["carry_over"] == "no_change_seen"
