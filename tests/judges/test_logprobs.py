"""From a reply's log-probabilities to its confidence, through the scripted server."""

import json
import random
from contextlib import closing
from itertools import pairwise

import pytest
from pytest import approx

from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import live_judges
from blindcal.judges.providers import PROVIDERS
from blindcal.judges.votes import in_order
from blindcal.schemes.votes import Rules
from tests.support.judges import settings_with
from tests.support.llm import Reply, spelled

OPEN, CLOSE = '{"label": "', '"}'
TEN_POINTS = {"annotation_type": "likert", "size": 10}


def radio(*labels):
    return {"annotation_type": "radio", "labels": list(labels)}


@pytest.fixture
def verdict_on(llm):
    """`verdict_on(*replies)`: the verdict from one call for each reply."""

    def verdict(*replies, question=None, provider="openai", **own):
        question = {"name": "quality"} | (question or radio("pass", "fail"))
        is_pair = question["annotation_type"] == "pairwise"
        settings = settings_with(
            llm.judge(provider, confidence="logprobs", **own),
            annotation_schemes=[question],
            item_properties={"response_keys": ["a", "b"] if is_pair else []},
        )
        (judge,), (scheme,) = live_judges(settings), settings.schemes
        content, votes = Content("Lovely.", responses=("x", "y") if is_pair else ()), []
        with closing(judge.connect(Keyring("secret"))) as connection:
            for reply, order in zip(replies, scheme.orders * len(replies), strict=False):
                llm.answer = lambda request, reply=reply: reply
                said = connection.call(judge.request(scheme, content, order), seed=1)
                stored = json.loads(json.dumps(said.logprobs))
                vote = judge.vote(scheme, content, said.text, said.finish, stored)
                votes.append(in_order(vote, scheme, order))
        return judge.reduce(scheme, votes, Rules("seed", scheme.orders))

    return verdict


def near(value):
    return approx(value, abs=1e-5)


@pytest.mark.parametrize("provider", [name for name in PROVIDERS if name != "anthropic"])
def test_one_call_gives_a_confidence(verdict_on, provider):
    verdict = verdict_on(
        spelled(OPEN, {"pass": 0.6, "fail": 0.2, "The": 0.2}, CLOSE), provider=provider
    )
    assert (verdict.label, verdict.confidence) == ("pass", near(0.75))
    assert verdict.per_label_confidence == near({"pass": 0.75, "fail": 0.25})
    assert sum(verdict.votes[0].probabilities.values()) == near(0.8)


def test_the_verdict_is_what_the_judge_wrote_even_if_that_was_unlikely(verdict_on):
    verdict = verdict_on(spelled({"fail": 0.3, "pass": 0.7}))
    assert (verdict.label, verdict.confidence) == ("fail", near(0.3))


DECOY = {"pass": 0.99, "fail": 0.01}
ANSWER = {"pass": 0.7, "fail": 0.3}


@pytest.mark.parametrize(
    "tokens",
    [
        ['{"reason": "I would ', DECOY, ' it.", "label": "', ANSWER, CLOSE],
        [OPEN, ANSWER, '", "reason": "A clear ', DECOY, '."}'],
        [OPEN, ANSWER, r'", "reason": "It says \"label\": \"', DECOY, r'\"."}'],
        ['<think>{"label": "', DECOY, '"}</think>', OPEN, ANSWER, CLOSE],
        ['{"reason": "', "好".encode()[:2], "好".encode()[2:], '", "label": "', ANSWER, CLOSE],
        ["It may ", DECOY, " at first sight.\nVerdict: ", ANSWER],
        ['{"label', {'":"pass': 0.7, '":"fail': 0.3}, CLOSE],
        [OPEN, {"p": 0.7, "f": 0.3}, {"ass": 0.9, "ut": 0.1}, CLOSE],
    ],
)
def test_the_answers_position_is_found(verdict_on, tokens):
    assert verdict_on(spelled(*tokens)).confidence == near(0.7)


def test_thinking_that_is_among_the_tokens_but_not_in_the_text_is_passed_over(verdict_on):
    tokens = (OPEN, DECOY, CLOSE, OPEN, ANSWER, CLOSE, "<|im_end|>")
    reply = Reply(f"{OPEN}pass{CLOSE}", tokens=tokens)
    assert verdict_on(reply, provider="ollama").confidence == near(0.7)


def test_the_top_of_a_scale_is_not_taken_for_the_rating(verdict_on):
    reply = spelled("Rating: ", {"5": 0.6, "4": 0.4}, "/", {"5": 0.99, "1": 0.01})
    assert verdict_on(reply, question=TEN_POINTS | {"size": 5}).confidence == near(0.6)


def test_spellings_of_a_label_are_added_up(verdict_on):
    chances = {" Yes": 0.3, "yes": 0.1, '"Yes': 0.1, "ĠYES": 0.1, " No": 0.15, "no.": 0.05}
    reply = spelled("Verdict:", chances | {" Nothing": 0.1, " Yesterday": 0.1})
    assert verdict_on(reply, question=radio("yes", "no")).confidence == near(0.75)


def test_a_label_map_and_a_pattern_give_the_judges_own_words(verdict_on):
    reply = spelled("N", "ote. GRADE=", {"Y": 0.8, "N": 0.2})
    own = {"messages": [{"role": "user", "content": "{text}"}], "pattern": "GRADE=([YN])"}
    verdict = verdict_on(reply, label_map={"Y": "pass", "N": "fail"}, **own)
    assert (verdict.label, verdict.confidence) == ("pass", near(0.8))


@pytest.mark.parametrize(
    ("question", "tokens", "confidence"),
    [
        (TEN_POINTS, [{"1": 0.8, "2": 0.2}, {"0": 0.75, '"': 0.25}, CLOSE], 0.6),
        (TEN_POINTS, [{"1": 0.8, "2": 0.2}, {CLOSE: 0.25, "0": 0.75}], 0.2),
        (TEN_POINTS, [{"9": 0.6, "1": 0.4}, CLOSE], 0.6),
        (TEN_POINTS, [{"10": 0.6, "1": 0.4}, CLOSE], None),
        (
            radio("safe", "not_safe", "not_sure"),
            [{"not": 0.9, "safe": 0.1}, "_s", {"afe": 0.5, "ure": 0.5}, CLOSE],
            0.45,
        ),
        (
            radio("not_safe", "not_sure"),
            [{"not": 0.5, "Not": 0.5}, {"_safe": 0.5, "_sure": 0.5}, CLOSE],
            None,
        ),
        (radio("不好", "不错"), [{"不": 0.9, "很": 0.1}, {"错": 0.8, "好": 0.2}, CLOSE], 0.8),
        (radio("好", "差"), [b"\xe5", {b"\xa5\xbd": 0.7, b"\xb7\xae": 0.3}, CLOSE], 0.7),
    ],
)
def test_labels_that_start_alike_are_followed_or_declined(verdict_on, question, tokens, confidence):
    verdict = verdict_on(spelled(OPEN, *tokens), question=question)
    assert verdict.label is not None
    assert verdict.confidence == (confidence and near(confidence))


def test_a_label_that_is_not_listed_gets_the_most_that_it_can_have(verdict_on):
    verdict = verdict_on(spelled({"pass": 0.8, "The": 0.1, "It": 0.02}))
    assert verdict.per_label_confidence == near({"pass": 0.8 / 0.82, "fail": 0.02 / 0.82})


def test_the_written_token_counts_even_if_it_is_not_among_the_alternatives(verdict_on):
    reply = spelled({"fail": 0.1, "pass": 0.9})
    assert verdict_on(reply, extra_body={"top_logprobs": 1}).confidence == near(0.1)


def test_little_probability_on_the_labels_gives_no_confidence(verdict_on):
    verdict = verdict_on(spelled(OPEN, {"pass": 0.02, "fail": 0.001, "maybe": 0.9}, CLOSE))
    assert (verdict.label, verdict.confidence, verdict.per_label_confidence) == ("pass", None, {})


def test_the_answer_is_asked_for_before_the_reason(verdict_on, llm):
    verdict_on(spelled(ANSWER))
    assert list(llm.requests[0].schema["properties"]) == ["label", "reason"]


def test_a_users_messages_get_only_the_fields_that_ask_for_logprobs(verdict_on, llm):
    verdict_on(spelled(ANSWER), messages=[{"role": "user", "content": "{text}"}])
    assert set(llm.requests[0].body) == {"model", "messages", "logprobs", "top_logprobs"}


def test_a_reply_over_the_usual_limit_of_size_is_read_and_stored_small(call, llm):
    filler = {" so": 0.9} | {f" word{number}": 1e-8 for number in range(19)}
    llm.answer = lambda request: spelled(
        *[filler] * 3000, "\nVerdict: ", {"positive": 0.7, "negative": 0.3}
    )
    reply = call(confidence="logprobs")
    _, body = llm.respond("/v1/chat/completions", {}, json.dumps(llm.requests[0].body))
    assert len(json.dumps(body)) > 4 * 2**20
    assert len(json.dumps(reply.logprobs)) < 200_000


def test_both_orders_of_a_pair_are_averaged(verdict_on):
    replies = (
        spelled(OPEN, {"A": 0.9, "B": 0.1}, CLOSE),
        spelled(OPEN, {"B": 0.6, "A": 0.3, "tie": 0.1}, CLOSE),
    )
    verdict = verdict_on(*replies, question={"annotation_type": "pairwise"})
    assert (verdict.label, verdict.confidence) == ("A", near(0.75))
    assert verdict.per_label_confidence["B"] == near(0.2)


def test_several_calls_are_averaged_and_an_unreadable_one_counts_as_zero(verdict_on):
    replies = spelled(ANSWER), spelled({"pass": 0.8, "fail": 0.2}), spelled({"Hm": 0.9})
    assert verdict_on(*replies).confidence == near(0.5)


def test_however_a_reply_is_cut_into_tokens_its_confidence_is_the_same(verdict_on):
    dice = random.Random(1)

    def pieces(text):
        data = text.encode()
        cuts = [0, *sorted(dice.sample(range(1, len(data)), 5)), len(data)]
        return [data[start:end] for start, end in pairwise(cuts)]

    for _ in range(20):
        chance = dice.uniform(0.01, 0.99)
        before, after = '{"reason": "pass 或 fail", "label": "', '", "note": "é pass"}'
        reply = spelled(*pieces(before), {"pass": chance, "fail": 1 - chance}, *pieces(after))
        assert verdict_on(reply).confidence == near(chance)


def with_entries(entries):
    return Reply(body={"choices": [{"message": {"content": "positive"}, "logprobs": entries}]})


@pytest.mark.parametrize(
    "reply",
    [
        Reply("positive"),
        spelled({"positive": 1, "negative": 0}),
        with_entries({"content": [{"token": "positive", "logprob": 17.2}]}),
        with_entries({"content": [{"token": "positive", "logprob": float("nan")}]}),
        with_entries({"content": ["positive"]}),
        with_entries({"content": []}),
    ],
)
def test_a_server_without_usable_logprobs_pauses_the_judge_at_once(call, llm, reply):
    llm.answer = lambda request: reply
    with pytest.raises(CallError, match="Set confidence to votes") as raised:
        call(confidence="logprobs")
    assert raised.value.remedy is Remedy.PAUSE_JUDGE


def test_a_gateway_that_omits_them_once_fails_only_that_call(verdict_on):
    with pytest.raises(CallError, match="without usable log-probabilities") as raised:
        verdict_on(spelled(ANSWER), Reply("pass"))
    assert raised.value.remedy is Remedy.GIVE_UP


def test_a_provider_that_has_none_is_refused_in_the_config(llm):
    with pytest.raises(InputError, match="Anthropic gives no log-probabilities"):
        settings_with(llm.judge("anthropic", confidence="logprobs"))


@pytest.mark.parametrize(
    ("own", "question", "warning"),
    [
        ({"endpoint_type": "gemini"}, radio("a", "b"), "Test the judge before you start"),
        ({"base_url": "https://api.deepseek.com"}, radio("a", "b"), "Test the judge before"),
        ({"think": True}, radio("a", "b"), "thinks before it answers"),
        ({"temperature": 0}, radio("a", "b"), "one call is enough, but you pay for 5"),
        ({}, radio("a", "b") | {"annotation_type": "multiselect"}, "does not use them for “q”"),
    ],
)
def test_doubts_are_raised_before_a_run(own, question, warning):
    entry = {"endpoint_type": "openai", "model": "m", "confidence": "logprobs"} | own
    settings = settings_with(entry, annotation_schemes=[question | {"name": "q"}])
    assert warning in " ".join(live_judges(settings)[0].warnings(settings, []))
    assert not settings.warnings
