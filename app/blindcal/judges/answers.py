"""Judges that are programs. They answer with a JSON value, which is stored as their reply."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from blindcal.items.content import Content
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import MAX_REPLY_MEGABYTES, Completion, JudgeRequest, as_written
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.votes import read_value
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.schemes.unreadable import NO_ANSWER, NOT_ON_OFFER
from blindcal.schemes.votes import Vote

ANSWER_KEYS = ("label", "score")
TOO_LARGE = message("answer_too_large", "An answer was over the limit of {megabytes} MB.")


class ProgramJudge(LiveJudge):
    @property
    def counts_tokens(self) -> bool:
        """It reports none, so they are guessed only where a price needs them."""
        return self.price is not None

    def render(self, scheme: Scheme, content: Content, given: Mapping[str, str]) -> JudgeRequest:
        if self.settings.template:
            return self.filled_template(scheme, content, given)
        return as_written(scheme, content, {**self.study.by_column(content), **given})

    def vote(
        self,
        scheme: Scheme,
        content: Content,
        text: str,
        finish: str,
        logprobs: list[JsonValue] | None = None,
    ) -> Vote:
        stored, reading = json.loads(text), self.reading_of(scheme)
        keys = reversed(ANSWER_KEYS) if reading.wants_score else ANSWER_KEYS
        answer = next((stored[key] for key in keys if key in stored), None)
        vote = read_value(scheme, content, answer, reading)
        return NOT_ON_OFFER if vote == NO_ANSWER and answer and not reading.pattern else vote


def stored_answer(answer: JsonValue, reason: JsonValue = None) -> Completion:
    """As an object with `label` or `score`, after `reason` if there is one."""
    if isinstance(answer, dict) and any(key in answer for key in ANSWER_KEYS):
        reason = answer.get("reason") if reason is None else reason
        parts = {key: answer[key] for key in ANSWER_KEYS if key in answer}
    else:
        is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
        parts = {"score" if is_number else "label": answer}
    if reason is not None:
        said = reason if isinstance(reason, str) else json.dumps(reason, ensure_ascii=False)
        parts = {"reason": said, **parts}
    text = json.dumps(parts, ensure_ascii=False).encode(errors="replace")
    if len(text) > MAX_REPLY_MEGABYTES * 2**20:
        raise CallError(Remedy.GIVE_UP, TOO_LARGE(megabytes=MAX_REPLY_MEGABYTES))
    return Completion(text.decode())
