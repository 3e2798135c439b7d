"""Reads a server's error. Statuses mislead: a bad key can be 400, and spent credit 429."""

import json
import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Credentials
from blindcal.judges.transport import HttpReply
from blindcal.messages import Message, message

MAX_QUOTED_CHARACTERS = 300
MAX_READ_CHARACTERS = 20_000
MAX_WAIT_SECONDS = 600
ANY_STATUS = range(1000)
REJECTIONS = (400, 404, 422, 501)


@dataclass(frozen=True)
class FaultRule:
    statuses: Container[int]
    mark: str
    """A regular expression to find in the body. Most are providers' error codes."""
    remedy: Remedy
    advice: Message


BAD_KEY = message("fault_bad_key", "The key was not accepted. Check the API key.")
NO_CREDIT = message(
    "fault_no_credit",
    "The quota or credit is spent. Top it up with the provider, or wait until it renews.",
)
TOO_LONG = message("fault_item_too_long", "An item is too long for this model.")
UNKNOWN_MODEL = message(
    "fault_unknown_model", "The model was not found. Check the model's name and the address."
)
REDIRECT = message(
    "fault_redirect",
    "The server redirects to another address, and Blindcal does not follow redirects. "
    "Check the address.",
)
FILTERED = message("fault_filtered", "The provider's filter blocked an item.")
BAD_PARAMETER = message("fault_parameter", "The server rejects a parameter that this judge sets.")
BAD_SEED = message("fault_seed", "The server rejects the seed parameter.")
BAD_SETTING = message(
    "fault_setting",
    "The model rejects one of this judge's settings. "
    "Remove or change the setting that the server names.",
)
NO_V1 = message("fault_no_v1", "The address may be missing /v1 at its end.")
ERROR_IN_REPLY = message("fault_error_in_reply", "The server sent an error instead of an answer.")
AT_LIMIT = message("fault_at_limit", "The server is at its limit. Lower {setting.max_concurrency}.")
FAILING = message("fault_server_failing", "The server is failing.")
REJECTED = message("fault_rejected", "The server rejected a request.")
PROXY_PASSWORD = message(
    "fault_proxy_password",
    "The proxy asks for a password. Write its address as http://user:password@host:port.",
)
LONG_WAIT = message(
    "fault_long_wait", "The server asks for a wait of {minutes:,.0f} minutes. Resume after that."
)
DIAGNOSIS = message("fault_diagnosis", "{advice} The server answered {status}: {said}")
NOTHING = message("fault_nothing_said", "(nothing)")

SETTINGS = r"temperature|reasoning.effort|thinking|max_(completion_)?tokens|maxOutputTokens"
SCHEMA = r"response_format|json.?schema|output_config\.format|structured.output|responseMimeType"

RULES = (
    FaultRule(range(300, 400), "", Remedy.PAUSE_JUDGE, REDIRECT),
    FaultRule(
        ANY_STATUS,
        r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
        r'|billing_error|"quotaId":\s*"[^"]*PerDay|credit balance is too low|API usage limits',
        Remedy.PAUSE_JUDGE,
        NO_CREDIT,
    ),
    FaultRule((402,), "", Remedy.PAUSE_JUDGE, NO_CREDIT),
    FaultRule((200,), r'"code": 402\b', Remedy.PAUSE_JUDGE, NO_CREDIT),
    FaultRule((400,), "API_KEY_INVALID", Remedy.PAUSE_JUDGE, BAD_KEY),
    FaultRule((413,), "", Remedy.FAIL_ITEM, TOO_LONG),
    FaultRule(
        (200, 400, 422, 429, 500),
        r"context.(length|size|window)|prompt is too long|request too large"
        r"|exceeds the maximum number of tokens|maximum model length",
        Remedy.FAIL_ITEM,
        TOO_LONG,
    ),
    FaultRule(
        (200, 400, 403),
        r"content_filter|content.policy|invalid_prompt|moderation|flagged",
        Remedy.FAIL_ITEM,
        FILTERED,
    ),
    FaultRule((407,), "", Remedy.PAUSE_JUDGE, PROXY_PASSWORD),
    FaultRule((401, 403), "", Remedy.PAUSE_JUDGE, BAD_KEY),
    FaultRule(
        (*REJECTIONS, 500),
        SCHEMA + r"|handle the requested parameters",
        Remedy.DROP_SCHEMA,
        BAD_PARAMETER,
    ),
    FaultRule(REJECTIONS, r"\bseed\b", Remedy.DROP_SEED, BAD_SEED),
    FaultRule(
        (400, 422, 500),
        SETTINGS,
        Remedy.PAUSE_JUDGE,
        BAD_SETTING,
    ),
    FaultRule(
        (400,),
        r"model_not_(found|supported)|invalid model|not a valid model|unknown model"
        r"|not supported by any provider",
        Remedy.PAUSE_JUDGE,
        UNKNOWN_MODEL,
    ),
    FaultRule((404, 405), "", Remedy.PAUSE_JUDGE, UNKNOWN_MODEL),
    FaultRule((200,), "Unexpected endpoint", Remedy.PAUSE_JUDGE, NO_V1),
    FaultRule((200,), "", Remedy.RETRY, ERROR_IN_REPLY),
    FaultRule((429, 529), "", Remedy.SLOW_DOWN, AT_LIMIT),
    FaultRule((408, 409, *range(500, 600)), "", Remedy.RETRY, FAILING),
    FaultRule(ANY_STATUS, "", Remedy.GIVE_UP, REJECTED),
)


def diagnose(response: HttpReply, credentials: Credentials) -> CallError:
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
            advice = LONG_WAIT(minutes=wait / 60)
    said = _quote(body, credentials)
    return CallError(remedy, DIAGNOSIS(advice=advice, status=response.status, said=said), wait)


def _quote(body: str, credentials: Credentials) -> str:
    """The server's own message, on one line and without any secret."""
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(body)["error"]
        body = str(error if isinstance(error, str) else error["message"])
    body = credentials.removed_from(body)
    printable = "".join(letter if letter.isprintable() else " " for letter in body)
    return " ".join(printable.split())[:MAX_QUOTED_CHARACTERS] or NOTHING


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
