"""Reads a server's error. Statuses mislead: a bad key can be 400, and spent credit 429."""

import json
import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from blindcal.judges.calls import HttpReply
from blindcal.judges.faults import CallError, Fallback, Remedy
from blindcal.judges.images import refusals
from blindcal.judges.keyring import Credentials
from blindcal.messages import Message, message
from blindcal.text import one_line

MAX_QUOTED_CHARACTERS = 300
MAX_READ_CHARACTERS = 20_000
MAX_WAIT_SECONDS = 600
ANY_STATUS = range(1000)
REJECTIONS = (400, 404, 422, 501)
IMAGE_REJECTIONS = (200, 400, 404, 415, 422, 500, 501)
BASE64 = re.compile(r"[A-Za-z0-9+/\\]{100,}=*")


@dataclass(frozen=True)
class FaultRule:
    statuses: Container[int]
    mark: str
    """A regular expression to find in the body. Most are providers' error codes."""
    remedy: Remedy
    advice: Message
    fallback: Fallback | None = None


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
OLD_LIMIT_NAME = message(
    "fault_limit_name",
    "The model takes its output limit under another name. Remove {setting.max_tokens}, and give "
    "max_completion_tokens in {setting.extra_body}.",
)
LIMIT_TOO_HIGH = message(
    "fault_limit_too_high", "The model cannot write that much. Set a lower {setting.max_tokens}."
)
NEEDS_BUDGET = message(
    "fault_thinking_level",
    "The model rejects this level of thinking. Remove {setting.think}. If the model takes a "
    "budget of thinking tokens, give that in {setting.extra_body}.",
)
THINKING_SWITCH = message(
    "fault_enable_thinking",
    "Set enable_thinking to the value that the server asks for, in {setting.extra_body}.",
)
TOO_MANY_LOGPROBS = message(
    "fault_too_many_logprobs",
    "The server rejects this number of log-probabilities. Give a lower top_logprobs, such as 5, "
    "in {setting.extra_body}.",
)
REFUSES_LOGPROBS = message(
    "fault_logprobs_refused",
    "The model does not give log-probabilities with these settings. Set {setting.confidence} to "
    "votes, turn thinking off, or use another model.",
)
ACCOUNT_LIMITED = message(
    "fault_account_limited", "The provider has limited or disabled this account. Contact them."
)
TOKEN_LIMIT = message(
    "fault_token_limit",
    "The limit on tokens a minute is reached. Lower {setting.requests_per_minute}. "
    "If that does not help, check your quota with the provider.",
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
    # DashScope gives its rate limit the code that OpenAI gives to spent credit.
    FaultRule((429,), r"#token-limit|Throttling\.RateQuota", Remedy.SLOW_DOWN, TOKEN_LIMIT),
    FaultRule(
        ANY_STATUS,
        r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
        r'|billing_error|"quotaId":\s*"[^"]*PerDay|credit balance is too low|API usage limits'
        r'|exceeded_current_quota|Arrearage|insufficient.balance|"code":\s*"?1113\b',
        Remedy.PAUSE_JUDGE,
        NO_CREDIT,
    ),
    FaultRule((402,), "", Remedy.PAUSE_JUDGE, NO_CREDIT),
    FaultRule((200,), r'"code": 402\b', Remedy.PAUSE_JUDGE, NO_CREDIT),
    FaultRule((400,), "API_KEY_INVALID", Remedy.PAUSE_JUDGE, BAD_KEY),
    FaultRule((200,), "PUP_LIMITED_DISABLED", Remedy.PAUSE_JUDGE, ACCOUNT_LIMITED),
    FaultRule((413,), "", Remedy.FAIL_ITEM, TOO_LONG),
    FaultRule(
        (200, 400, 422, 429, 500),
        r"context.(length|size|window|limit)|prompt is too long|request too large"
        r"|exceeds the maximum number of tokens|maximum model length",
        Remedy.FAIL_ITEM,
        TOO_LONG,
    ),
    FaultRule(
        (200, 400, 403, 422, 451),
        r"content_filter|content.policy|invalid_prompt|moderation|flagged"
        r'|data.?inspection.?failed|Content Exists Risk|"code":\s*"?1301\b',
        Remedy.FAIL_ITEM,
        FILTERED,
    ),
    FaultRule((407,), "", Remedy.PAUSE_JUDGE, PROXY_PASSWORD),
    FaultRule(
        (400, 403, 422),
        r"logprobs.{0,80}(less than|greater than|at most|between|<=|max|range)",
        Remedy.PAUSE_JUDGE,
        TOO_MANY_LOGPROBS,
        Fallback.FEWER_LOGPROBS,
    ),
    FaultRule((*REJECTIONS, 403), r"log.?prob", Remedy.PAUSE_JUDGE, REFUSES_LOGPROBS),
    FaultRule((401, 403), "", Remedy.PAUSE_JUDGE, BAD_KEY),
    FaultRule(
        (*REJECTIONS, 500),
        SCHEMA + r"|handle the requested parameters",
        Remedy.GIVE_UP,
        BAD_PARAMETER,
        Fallback.NO_SCHEMA,
    ),
    FaultRule(REJECTIONS, r"\bseed\b", Remedy.GIVE_UP, BAD_SEED, Fallback.NO_SEED),
    FaultRule(
        (*REJECTIONS, 500),
        r"max_tokens.{0,200}max_completion_tokens|max_tokens\W+is (not |un)supported"
        r"|(unsupported|unknown|unrecognized) (parameter|field|argument)\W+max_tokens",
        Remedy.PAUSE_JUDGE,
        OLD_LIMIT_NAME,
        Fallback.NEWER_LIMIT_NAME,
    ),
    FaultRule(
        (400,),
        r"max_tokens: \d+ (>|\\u003e) \d",
        Remedy.PAUSE_JUDGE,
        LIMIT_TOO_HIGH,
        Fallback.LOWER_DEFAULT_LIMIT,
    ),
    FaultRule(
        (400, 422),
        r"adaptive.thinking|thinking.{0,60}adaptive|thinking\.type|thinking.?level"
        r"|output_config\.effort|the effort parameter",
        Remedy.PAUSE_JUDGE,
        NEEDS_BUDGET,
        Fallback.THINKING_BUDGET,
    ),
    FaultRule((400,), "enable_thinking", Remedy.PAUSE_JUDGE, THINKING_SWITCH),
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
IMAGE_RULES = (
    FaultRule(IMAGE_REJECTIONS, refusals.SAYS_NO_IMAGES, Remedy.PAUSE_JUDGE, refusals.NO_IMAGES),
    FaultRule(IMAGE_REJECTIONS, refusals.SAYS_TOO_MANY, Remedy.GIVE_UP, refusals.TOO_MANY_IMAGES),
    FaultRule((400, 415, 422), refusals.SAYS_BAD_IMAGE, Remedy.GIVE_UP, refusals.BAD_IMAGE),
)


def diagnose(response: HttpReply, credentials: Credentials, had_images: bool = False) -> CallError:
    body = response.body.decode(errors="replace")
    if had_images:  # some servers quote the request, and a fault's message is stored
        body = BASE64.sub("…", credentials.removed_from(body))
    rules = (*IMAGE_RULES, *RULES) if had_images else RULES
    body = body[:MAX_READ_CHARACTERS]
    wait = _wait(response.headers, body)
    # OpenRouter answers 402 with a wait while calls in flight hold the credit.
    status = 429 if response.status == 402 and wait is not None else response.status
    rule = next(
        rule for rule in rules if status in rule.statuses and re.search(rule.mark, body, re.I)
    )
    remedy, advice = rule.remedy, rule.advice
    if remedy in (Remedy.RETRY, Remedy.SLOW_DOWN):
        if response.headers.get("x-should-retry") == "false":
            remedy = Remedy.GIVE_UP
        elif wait and wait > MAX_WAIT_SECONDS:
            remedy = Remedy.PAUSE_JUDGE
            advice = LONG_WAIT(minutes=wait / 60)
    said = _quote(body, credentials)
    explained = DIAGNOSIS(advice=advice, status=response.status, said=said)
    return CallError(remedy, explained, wait, rule.fallback)


def _quote(body: str, credentials: Credentials) -> str:
    """The server's own message, on one line and without any secret."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        error = json.loads(body)["error"]
        body = str(error if isinstance(error, str) else error["message"])
    return one_line(credentials.removed_from(body))[:MAX_QUOTED_CHARACTERS] or NOTHING


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    number = r"\d+(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, after := headers.get("retry-after", "")):
        return float(after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(after).timestamp() - time.time(), 0)
    delay = re.search(rf'"retryDelay":\s*"({number})s"', body)
    return float(delay[1]) if delay else None
