"""Each type through live calls, and what a judge may be given or do."""

import json
from collections import Counter

import pytest

from blindcal.errors import InputError
from tests.support.dialects import DIALECTS
from tests.support.llm import Reply
from tests.support.studies import SCHEME

pytestmark = pytest.mark.usefixtures("worker")

PAIRS = {
    "items": [{"id": "i0", "ask": "Sum?", "old": "WRONG", "new": "RIGHT", "by": "MARKER"}],
    "item_properties": {"text_key": "ask", "response_keys": ["old", "new"]},
    "annotation_schemes": [{"annotation_type": "pairwise", "name": "better"}],
    "k_samples": 2,
}


def slot_of_the_right_answer(request):
    return "[[A]]" if request.prompt.index("RIGHT") < request.prompt.index("WRONG") else "[[B]]"


@pytest.mark.parametrize("prompt", [None, "{ask} First: {old} Second: {new}"])
def test_a_pair_is_asked_in_both_orders_and_slots_map_back_to_answers(make_run, llm, prompt):
    llm.answer = slot_of_the_right_answer
    verdict = make_run(models=[llm.judge()], prompt=prompt, **PAIRS).wait().verdicts()["i0"]

    assert Counter(map(slot_of_the_right_answer, llm.requests)) == {"[[A]]": 2, "[[B]]": 2}
    assert (verdict.label, verdict.confidence, verdict.detail["outcome"]) == ("B", 1, "B")
    assert not any("MARKER" in each.prompt or "{ask}" in each.prompt for each in llm.requests)


@pytest.mark.parametrize(("rule", "label"), [("tie", "tie"), ("exclude", None)])
def test_a_judge_that_follows_position_is_inconsistent_under_either_rule(
    make_run, llm, rule, label
):
    llm.answer = lambda request: "[[A]]"
    run = make_run(models=[llm.judge()], pairwise={"inconsistent": rule}, **PAIRS).wait()
    verdict = run.verdicts()["i0"]
    assert (verdict.label, verdict.detail["outcome"]) == (label, "inconsistent")


def test_a_missing_order_is_invalid_unless_the_judge_only_ever_has_one(make_run):
    items = [PAIRS["items"][0] | {"id": key} for key in ("i0", "i1")]
    rows = [("one", "i0", "ba"), ("two", "i0", "ba"), ("two", "i1", "ab")]
    verdicts = [{"judge": j, "item_id": i, "order": order, "label": "A"} for j, i, order in rows]
    run = make_run(verdicts=verdicts, **PAIRS | {"items": items})
    outcomes = [run.verdicts(judge)["i0"].detail["outcome"] for judge in (0, 1)]
    assert outcomes == ["B", "invalid"]


def test_a_pairwise_question_needs_its_answers(make_run):
    with pytest.raises(InputError, match="response_keys"):
        make_run(annotation_schemes=PAIRS["annotation_schemes"])


@pytest.mark.parametrize("endpoint_type", DIALECTS)
def test_each_question_has_its_own_call_and_reply_schema(make_run, llm, endpoint_type):
    schemes = [
        {"annotation_type": "likert", "name": "stars", "description": "Stars?"},
        {"annotation_type": "multiselect", "name": "tags", "description": "Tags?", "labels": ["a"]},
        {"annotation_type": "span", "name": "mood", "description": "Mood?", "labels": ["a"]},
    ]
    answers = {"label": "4", "labels": ["a"], "spans": [{"quote": "great", "label": "a"}]}
    llm.answer = lambda request: json.dumps({k: answers.get(k) for k in request.schema["required"]})
    judge = llm.judge(endpoint_type)
    run = make_run(items=1, annotation_schemes=schemes, models=[judge], k_samples=1).wait()

    labels = [run.verdicts(scheme=number)["i0"].label for number in range(3)]
    assert labels == ["4", ["a"], [{"start": 12, "end": 17, "label": "a"}]]
    assert [request.prompt.count("?") for request in llm.requests] == [1, 1, 1]
    assert {request.schema["required"][0] for request in llm.requests} == {"reason"}


@pytest.mark.parametrize(("second", "label"), [("positive", "positive"), ("Still no idea", None)])
def test_an_unreadable_reply_is_asked_again_once(make_run, llm, second, label):
    llm.answer = lambda request: second if request.number else "No idea"
    for requirements in ({}, {"min_kappa": 0.7}):
        run = make_run(items=1, models=[llm.judge()], k_samples=1, requirements=requirements)
        (vote,) = run.wait().verdicts()["i0"].votes
        assert (vote.label, vote.asked_again, len(llm.requests)) == (label, True, 2)


def test_a_second_ask_that_fails_is_pending_and_the_first_is_not_repeated(make_run, llm):
    llm.answer = lambda request: {0: "No idea", 1: Reply(status=400)}.get(
        request.number, "positive"
    )
    run = make_run(items=1, models=[llm.judge()], k_samples=1).wait()
    assert run.jobs[0].pending == 1
    assert run.resume().verdicts()["i0"].votes[0].asked_again
    assert len(llm.requests) == 3


def test_an_abstention_stays_in_k_and_is_not_asked_again(make_run, llm):
    llm.answer = lambda request: json.dumps(
        {"cannot_tell": not request.number, "label": "positive"}
    )
    verdict = make_run(items=1, models=[llm.judge(abstain=True)]).wait().verdicts()["i0"]
    assert (verdict.confidence, sum(vote.abstained for vote in verdict.votes)) == (0.8, 1)
    assert [request.schema["required"][1] for request in llm.requests] == ["cannot_tell"] * 5


def test_a_reference_goes_only_to_the_judge_that_names_it(make_run, llm):
    judges = [llm.judge(model="told", reference_keys=["key"]), llm.judge(model="untold")]
    make_run(items=[{"id": "i0", "text": "Sum?", "key": "MARKER"}], models=judges).wait()
    assert {(r.model, "MARKER" in r.prompt) for r in llm.requests} == {
        ("told", True),
        ("untold", False),
    }


def test_a_conversation_and_a_column_called_description_reach_the_judge(make_run, llm):
    chat = [{"role": "user", "content": "Hi\n  there"}, {"role": "assistant", "content": "Hello"}]
    items = [{"id": "i0", "text": chat, "description": "A kettle"}]
    make_run(
        items=items, item_properties={"context_keys": ["description"]}, models=[llm.judge()]
    ).wait()
    for part in ("<user>\nHi\n  there\n</user>", "A kettle", SCHEME["description"]):
        assert part in llm.requests[0].prompt


def test_spans_point_into_a_conversation_as_it_is_read(make_run, llm):
    llm.answer = lambda request: json.dumps({"spans": [{"quote": "there", "label": "a"}]})
    items = [{"id": "i0", "text": [{"role": "user", "content": "Hi\nthere"}]}]
    schemes = [{"annotation_type": "span", "name": "parts", "labels": ["a"]}]
    run = make_run(items=items, annotation_schemes=schemes, models=[llm.judge()]).wait()
    assert run.verdicts()["i0"].label == [{"start": len("user:\nHi\n"), "end": 14, "label": "a"}]


def test_a_heading_with_nothing_under_it_takes_the_defaults(make_run):
    calibration = make_run(human=None, models=None).row.settings.judge_calibration
    assert (calibration.human.num_raters, calibration.models) == (1, [])
