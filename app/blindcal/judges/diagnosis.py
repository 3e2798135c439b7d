"""Reads a server's error. Statuses mislead: a bad key can be 400, and spent credit 429."""

import json
import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.transport import Response

MAX_QUOTED_CHARACTERS = 300
MAX_READ_CHARACTERS = 20_000
MAX_WAIT_SECONDS = 600
ANY_STATUS = range(1000)
REJECTIONS = (400, 404, 422, 501)


@dataclass(frozen=True)
class Rule:
    statuses: Container[int]
    mark: str
    """A regular expression to find in the body. Most are providers' error codes."""
    remedy: Remedy
    advice: str


BAD_KEY = "The key was not accepted. Check the API key."
NO_CREDIT = "The quota or credit is spent. Top it up with the provider, or wait until it renews."
TOO_LONG = "An item is too long for this model."
UNKNOWN_MODEL = "The model was not found. Check the model's name and the address."
SETTINGS = r"temperature|reasoning.effort|thinking|max_(completion_)?tokens|maxOutputTokens"
SCHEMA = r"response_format|json.?schema|output_config\.format|structured.output|responseMimeType"

RULES = (
    Rule(range(300, 400), "", Remedy.PAUSE_JUDGE, "Redirects are not followed. Check the address."),
    Rule(
        ANY_STATUS,
        r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
        r'|billing_error|"quotaId":\s*"[^"]*PerDay|credit balance is too low|API usage limits',
        Remedy.PAUSE_JUDGE,
        NO_CREDIT,
    ),
    Rule((402,), "", Remedy.PAUSE_JUDGE, NO_CREDIT),
    Rule((200,), r'"code": 402\b', Remedy.PAUSE_JUDGE, NO_CREDIT),
    Rule((400,), "API_KEY_INVALID", Remedy.PAUSE_JUDGE, BAD_KEY),
    Rule((413,), "", Remedy.FAIL_ITEM, TOO_LONG),
    Rule(
        (200, 400, 422, 429, 500),
        r"context.(length|size|window)|prompt is too long|request too large"
        r"|exceeds the maximum number of tokens|maximum model length",
        Remedy.FAIL_ITEM,
        TOO_LONG,
    ),
    Rule(
        (200, 400, 403),
        r"content_filter|content.policy|invalid_prompt|moderation|flagged",
        Remedy.FAIL_ITEM,
        "The provider's filter blocked an item.",
    ),
    Rule((401, 403), "", Remedy.PAUSE_JUDGE, BAD_KEY),
    Rule(
        (*REJECTIONS, 500),
        SCHEMA + r"|handle the requested parameters",
        Remedy.DROP_SCHEMA,
        "The server rejects a parameter that this judge sets.",
    ),
    Rule(REJECTIONS, r"\bseed\b", Remedy.DROP_SEED, "The server rejects the seed."),
    Rule(
        (400, 422, 500),
        SETTINGS,
        Remedy.PAUSE_JUDGE,
        "The model rejects one of this judge's settings. Remove or change the one that it names.",
    ),
    Rule(
        (400,),
        r"model_not_(found|supported)|invalid model|not a valid model|unknown model"
        r"|not supported by any provider",
        Remedy.PAUSE_JUDGE,
        UNKNOWN_MODEL,
    ),
    Rule((404, 405), "", Remedy.PAUSE_JUDGE, UNKNOWN_MODEL),
    Rule((200,), "Unexpected endpoint", Remedy.PAUSE_JUDGE, "The address may lack its /v1."),
    Rule((200,), "", Remedy.RETRY, "The reply holds an error in place of an answer."),
    Rule((429, 529), "", Remedy.SLOW_DOWN, "The server is at its limit. Lower max_concurrency."),
    Rule((408, 409, *range(500, 600)), "", Remedy.RETRY, "The server is failing."),
    Rule(ANY_STATUS, "", Remedy.GIVE_UP, "The server rejected a request."),
)


def diagnose(response: Response, key: str | None) -> CallError:
    body = response.body.decode(errors="replace")[:MAX_READ_CHARACTERS]
    wait = _wait(response.headers, body)
    # OpenRouter answers 402 with a wait while calls in flight hold the credit.
    status = 429 if response.status == 402 and wait is not None else response.status
    rule = next(
        rule for rule in RULES if status in rule.statuses and re.search(rule.mark, body, re.I)
    )
    remedy, advice = rule.remedy, rule.advice
    if remedy in (Remedy.RETRY, Remedy.SLOW_DOWN):
        if response.headers.get("x-should-retry") == "false":
            remedy = Remedy.GIVE_UP
        elif wait and wait > MAX_WAIT_SECONDS:
            remedy = Remedy.PAUSE_JUDGE
            advice = f"The server asks for a wait of {wait / 60:,.0f} minutes. Resume after that."
    said = _quote(body, key)
    return CallError(remedy, f"{advice} The server answered {response.status}: {said}", wait)


def _quote(body: str, key: str | None) -> str:
    """The server's own message, on one line and without the key."""
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(body)["error"]
        body = str(error if isinstance(error, str) else error["message"])
    body = body.replace(key, "…") if key else body
    printable = "".join(letter if letter.isprintable() else " " for letter in body)
    return " ".join(printable.split())[:MAX_QUOTED_CHARACTERS] or "(nothing)"


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    number = r"\d+(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, after := headers.get("retry-after", "")):
        return float(after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(after).timestamp() - time.time(), 0)
    delay = re.search(rf'"retryDelay":\s*"({number})s"', body)
    return float(delay[1]) if delay else None
