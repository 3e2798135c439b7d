"""A judge's cost, the cheapest judge that passes, and the smallest k."""

import json
import re
from collections import Counter
from dataclasses import replace
from math import log10

import pytest

import blindcal
from blindcal.analysis.fewer_votes import subsets
from blindcal.report.cost_chart import CostChart
from blindcal.report.document import ReportDocument
from blindcal.report.summary import answer
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.reports import make_report
from tests.support.llm import Reply
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.standing import exported, served_by

ITEMS = 60
CALL = (40 * 1 + 7 * 10) / 1e6
"""The scripted server counts 40 input and 7 output tokens."""


def priced(times=1):
    return {"input": times, "output": 10 * times}


def number_in(request):
    return int(re.findall(r"Order (\d+)", request.prompt)[-1])


def says(number):
    return json.dumps({"label": truth(number)})


def in_turn(answer):
    """`answer(item, call)`, where the item's calls are numbered from 0 as they arrive."""
    calls = Counter()

    def respond(request):
        calls[key := (request.model, request.prompt)] += 1
        return answer(number_in(request), calls[key] - 1)

    return respond


@pytest.fixture
def reported(worker, make_run, llm):
    def report(*models, **config):
        config = {"k_samples": 1, "labels": label_rows(ITEMS), **config}
        judges = [llm.judge(max_concurrency=1, **each) for each in models]
        run = make_run(items=ITEMS, models=judges, **config).wait()
        make_report(run.services, run.id, "tester", close=True)
        return run

    return report


def question_of(run):
    now = run.read(lambda session: current_report(session, run.id).to_json())
    return now["schemes"]["sentiment"]


def test_the_cheapest_is_the_cheapest_judge_that_passes_and_has_a_cost(reported, llm):
    llm.answer = lambda request: says(number_in(request) + (request.model == "wrong"))
    run = reported(
        {"model": "dear", "price": priced(10)},
        {"model": "cheap", "price": priced(2)},
        {"model": "wrong", "price": priced(0)},
        {"model": "unpriced"},
        verdicts=verdict_rows(ITEMS),
        juries=[{"name": "jury", "members": ["dear", "cheap"]}],
    )
    found = question_of(run)
    costs = {name: judge["cost"]["per_thousand_items"] for name, judge in found["judges"].items()}
    times = {"dear": 10, "cheap": 2, "wrong": 0, "jury": 12}
    expected = {name: pytest.approx(1000 * CALL * each) for name, each in times.items()}
    assert costs == expected | {"unpriced": None, "recorded": None}
    assert found["judges"]["recorded"]["cost"]["median_seconds"] is None
    assert found["cost_advice"]["cheapest"] == "cheap"
    assert "The cost is unknown for recorded and unpriced" in found["cost_advice"]["summary"]
    with run.services.database.read() as session:
        report = current_report(session, run.id)
        assert report.is_as_built and "Recommended" in report.html and report.stored.items

    for judge in (stored := report.document.to_stored())["schemes"]["sentiment"]["judges"].values():
        del judge["cost"]
    del stored["schemes"]["sentiment"]["cost_advice"]
    older = replace(report, document=ReportDocument.model_validate(stored))
    assert "Recommended" not in older.html


def test_the_whole_report_recommends_the_cheapest_and_names_the_most_accurate(
    reported, llm, sign_in
):
    def reply(request):
        number = number_in(request)
        return says(number + (request.model == "cheap" and number % 19 == 0))

    llm.answer = reply
    run = reported(
        {"model": "dear", "price": priced(100)},
        {"model": "cheap", "price": priced(2)},
        juries=[{"name": "jury"}],
        labels=label_rows(ITEMS - 4),
    )
    with run.services.database.read() as session:
        report = current_report(session, run.id)
        question, page = report.document.schemes["sentiment"], report.html
    step = question.advice[0]
    assert step.action == "Use cheap" and "cheap is recommended for its cost" in answer(question)
    assert "that passes is dear, with 100% against 95%. dear costs 11.00" in step.why
    assert page.index("<bdi>cheap</bdi> meets the") < page.index("<bdi>dear</bdi> meets the")
    assert "meets the requirements, but is not clearly better than <bdi>dear</bdi> alone" in page
    assert "the jury costs 11.22 and <bdi>dear</bdi> alone costs 11.00" in page
    _, dear, jury = CostChart(question, None).points
    assert jury.x - dear.x == pytest.approx(92 * log10(11.22 / 11) / 3, abs=0.1)
    final = exported(sign_in("admin"), run, "delivered")
    assert [row["label"] for row in final] == [truth(number) for number in range(ITEMS)]


def test_cost_counts_votes_retries_and_reused_replies(reported, llm):
    llm.answer = in_turn(lambda n, call: "Hm" if n % 10 == 0 and call == 0 else says(n))
    first = reported({"price": priced()}, k_samples=2)
    calls = len(llm.requests)
    again = reported({"price": priced()}, k_samples=2, requirements={"min_kappa": 0.5})
    assert (calls, len(llm.requests), again.id) == (126, 126, 2)
    for run in (first, again):
        cost = question_of(run)["judges"]["scripted"]["cost"]
        assert cost["per_thousand_items"] == pytest.approx(1000 * CALL * 126 / ITEMS)


def test_a_pair_costs_both_orders_and_the_time_is_that_of_one_call(worker, make_run, llm):
    llm.answer = lambda request: Reply(json.dumps({"label": "tie"}), delay=0.05)
    run = make_run(
        items=[{"id": f"i{n}", "text": f"Q{n}", "a": "One", "b": "Two"} for n in range(4)],
        item_properties={"response_keys": ["a", "b"]},
        annotation_schemes=[{"annotation_type": "pairwise", "name": "sentiment"}],
        labels=label_rows(4, label=lambda n: "tie"),
        models=[llm.judge(price=priced())],
        k_samples=3,
    ).wait()
    make_report(run.services, run.id, "tester", close=True)
    cost = question_of(run)["judges"]["scripted"]["cost"]
    assert cost["per_thousand_items"] == pytest.approx(1000 * CALL * 6)
    assert (cost["calls_per_item"], cost["median_seconds"] >= 0.05) == (6, True)


def test_without_token_counts_the_cost_is_unknown_and_a_stale_judge_is_not_recommended(
    reported, llm
):
    llm.answer = lambda request: served_by("first", says(number_in(request)))
    run = reported({"price": priced()}, {"model": "free", "price": priced(0)})
    found = question_of(run)
    assert "token counts" in found["judges"]["scripted"]["cost"]["note"]
    assert found["cost_advice"]["cheapest"] == "free"
    llm.answer = lambda request: served_by("second", says(number_in(request)))
    reported({"model": "free", "price": priced(0)}, k_samples=2)
    found = question_of(run)
    assert found["judges"]["free"]["verdict"]["standing"] == "stale"
    assert found["cost_advice"]["cheapest"] is None


def test_the_smallest_k_is_no_lucky_subset_and_a_run_with_it_needs_no_call(reported, llm):
    """The first vote is always right, and each later one is wrong on a quarter of the items."""
    llm.answer = in_turn(lambda n, call: says(n + (call == 1 + n // 2 % 4)))
    found = question_of(reported({"price": priced()}, k_samples=5))
    tried = found["judges"]["scripted"]["fewer_votes"]
    assert [(e["k"], e["is_enough"]) for e in tried] == [
        (5, True),
        (4, True),
        (3, True),
        (2, False),
    ]
    smallest = found["cost_advice"]["smallest_k"]["scripted"]
    assert (smallest["k"], smallest["per_thousand_items"]) == (3, pytest.approx(3000 * CALL))

    three, two = (question_of(reported({"price": priced()}, k_samples=k)) for k in (3, 2))
    assert len(llm.requests) == 5 * ITEMS
    assert three["judges"]["scripted"]["verdict"]["status"] == "pass"
    assert three["judges"]["scripted"]["cost"]["per_thousand_items"] == pytest.approx(3000 * CALL)
    assert two["judges"]["scripted"]["cohen_kappa"]["value"] < 1


def test_fewer_votes_must_still_cover_the_items_outside_the_sample(reported, llm):
    abstains = json.dumps({"cannot_tell": True})
    llm.answer = in_turn(lambda n, call: abstains if n >= 40 and call == 1 else says(n))
    found = question_of(reported({}, k_samples=2, labels=label_rows(40)))
    one = found["judges"]["scripted"]["fewer_votes"][-1]
    assert (one["k"], one["is_enough"]) == (1, False) and "40 of 60" in one["reason"]


def test_a_judge_that_does_not_pass_gets_no_smallest_k(reported, llm):
    llm.answer = in_turn(lambda n, call: says(n + (call > 0)))
    found = question_of(reported({"price": priced()}, k_samples=3))
    assert "fewer_votes" not in found["judges"]["scripted"]
    summary = "No judge passes, so none is recommended."
    assert found["cost_advice"] == {"cheapest": None, "summary": summary, "smallest_k": {}}


@pytest.mark.parametrize("k", range(2, 12))
def test_subsets_are_distinct_and_begin_with_the_votes_that_a_new_run_reuses(k):
    for size in range(1, k):
        found = subsets(k, size)
        assert found[0] == list(range(size))
        assert len({tuple(each) for each in found}) == min(k, 5)
        assert all(len(set(each)) == size and max(each) < k for each in found)


def test_a_price_given_later_reaches_the_terminal_and_the_library(write_config, invoke, llm):
    llm.answer = lambda request: says(number_in(request))

    def config(**price):
        models = [llm.judge(model=name, **price) for name in ("one", "two")]
        return write_config(items=30, labels=label_rows(30), models=models, k_samples=2)

    assert "add a price to one and two" in invoke("run", config()).output
    printed = invoke("run", config(price=priced())).output
    assert "one is the cheapest judge that passes, at 0.22 for 1,000 items" in printed
    assert "k = 1 is enough" in printed and len(llm.requests) == 120
    row = blindcal.run(config(price=priced(2))).summary()[0]
    assert row["cost_per_thousand_items"] == pytest.approx(4000 * CALL)
    assert (row["is_cheapest"], row["smallest_k"]) == (True, 1)


def test_a_fitted_threshold_is_fitted_again_for_fewer_scores(reported, llm):
    llm.answer = in_turn(lambda n, call: json.dumps({"score": 7 - 5 * (n % 2) + call}))
    scores = {"scripted": {"positive": "positive", "threshold": "auto"}}
    found = question_of(reported({}, k_samples=2, scores=scores))
    tried = found["judges"]["scripted"]["fewer_votes"]
    assert [(each["k"], each["agreement"]["value"]) for each in tried] == [(2, 1), (1, 1)]
