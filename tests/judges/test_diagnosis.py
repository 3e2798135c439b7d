import json
import time
from email.utils import formatdate

import pytest

from blindcal.judges.calls import HttpReply
from blindcal.judges.diagnosis import diagnose
from blindcal.judges.faults import Remedy
from blindcal.judges.keyring import Credentials

PAUSE, ITEM, RETRY, SLOW = Remedy.PAUSE_JUDGE, Remedy.FAIL_ITEM, Remedy.RETRY, Remedy.SLOW_DOWN


def diagnosis(status, error, headers=None, key=None):
    return diagnose(
        HttpReply(status, headers or {}, json.dumps({"error": error}).encode()), Credentials(key)
    )


def gemini_quota(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "RetryInfo", "retryDelay": "36s"}]
    return {"message": "You exceeded your current quota.", "details": details}


@pytest.mark.parametrize(
    ("status", "error", "remedy", "advice"),
    [
        (401, {"message": "No."}, PAUSE, "API key"),
        (400, {"details": [{"reason": "API_KEY_INVALID"}]}, PAUSE, "API key"),
        (404, "model 'x' not found", PAUSE, "model's name"),
        (400, {"message": "x is not a valid model ID"}, PAUSE, "model's name"),
        (429, {"type": "insufficient_quota"}, PAUSE, "credit"),
        (429, {"code": "project_spend_limit_exceeded"}, PAUSE, "credit"),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, PAUSE, "credit"),
        (402, {"message": "Pay."}, PAUSE, "credit"),
        (429, gemini_quota("RequestsPerDayPerModel"), PAUSE, "credit"),
        (429, gemini_quota("RequestsPerMinutePerModel"), SLOW, "limit"),
        (429, {"code": "rate_limit_exceeded"}, SLOW, "limit"),
        (529, {"type": "overloaded_error"}, SLOW, "limit"),
        (503, {"message": "Loading model"}, RETRY, "failing"),
        (408, "", RETRY, "failing"),
        (400, {"type": "exceed_context_size_error"}, ITEM, "too long"),
        (400, "the input length exceeds the context length", ITEM, "too long"),
        (400, {"message": "max_tokens is over the maximum context length"}, ITEM, "too long"),
        (413, "", ITEM, "too long"),
        (400, {"code": "content_filter"}, ITEM, "blocked"),
        (403, {"message": "Your input was flagged"}, ITEM, "blocked"),
        (400, {"code": "unsupported_value", "param": "temperature"}, PAUSE, "settings"),
        (400, '"x" does not support thinking', PAUSE, "settings"),
        (500, "invalid JSON schema in format", Remedy.GIVE_UP, "parameter"),
        (403, {"message": "You are not allowed to request logprobs"}, PAUSE, "log-probabilities"),
        (400, {"message": "Logprobs is not enabled for this model"}, PAUSE, "log-probabilities"),
        (400, "parameter.enable_thinking must be set to false", PAUSE, "extra_body"),
        (400, "input length and `max_tokens` exceed context limit", ITEM, "too long"),
        (407, "", PAUSE, "proxy"),
        (307, "", PAUSE, "redirects"),
        (400, "Who knows", Remedy.GIVE_UP, "rejected"),
    ],
)
def test_an_error_is_sorted_by_what_can_fix_it(status, error, remedy, advice):
    found = diagnosis(status, error)
    assert found.remedy is remedy
    assert advice in found.message.partition("The server answered")[0]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": "nan"}, None),
    ],
)
def test_the_servers_wait_is_read_from_its_headers(headers, wait):
    assert diagnosis(429, "", headers).wait == wait


def test_a_wait_is_read_from_a_date_or_the_body():
    later = {"retry-after": formatdate(time.time() + 300, usegmt=True)}
    assert diagnosis(429, "", later).wait == pytest.approx(300, abs=60)
    assert diagnosis(429, gemini_quota("PerMinute")).wait == 36


def test_headers_can_overrule_the_status():
    assert diagnosis(402, "", {"retry-after": "2"}).remedy is SLOW
    assert diagnosis(500, "", {"x-should-retry": "false"}).remedy is Remedy.GIVE_UP
    assert "120 minutes" in diagnosis(429, "", {"retry-after": "7200"}).message


def test_a_quoted_message_holds_neither_the_key_nor_control_characters():
    message = diagnosis(
        401, {"message": "x" * 280 + "\0 Bad key sk-secret-0123456789"}, key="sk-secret-0123456789"
    ).message
    assert message.endswith("x Bad key …")


@pytest.mark.parametrize(
    ("headers", "body"),
    [({}, b"[" * 10_000), ({"retry-after": "Wed, 21 Oct 99999999999 07:28:00 GMT"}, b"Busy.")],
    ids=["nested body", "impossible date"],
)
def test_an_error_that_cannot_be_parsed_is_still_retried(headers, body):
    error = diagnose(HttpReply(503, headers, body), Credentials())
    assert (error.remedy, error.wait) == (RETRY, None)
