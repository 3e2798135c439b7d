"""Finds a calibrated judge that differs from a config's only in the white space around its text."""

from collections.abc import Iterable

from blindcal.decisions.results import RunResult
from blindcal.judges.base import Judge
from blindcal.judges.kinds.model import ModelJudge
from blindcal.messages import Message, message

ONLY_WHITE_SPACE = message(
    "only_white_space_differs",
    "Its prompt differs from that of run {run} only in white space at the start or end, which "
    "makes it another judge. In YAML, a text under | ends with a newline, and one under |- does "
    "not. To use the calibrated judge, copy the text from the config of run {run}, which you can "
    "download in the prompt editor.",
)


def white_space_slip(judge: Judge, newest_first: Iterable[RunResult]) -> Message | None:
    known = [(e.run.number, then) for e in newest_first for then in e.run.judges.values()]
    if not isinstance(judge, ModelJudge) or judge.fingerprint in (e.fingerprint for _, e in known):
        return None
    field = "messages" if judge.settings.messages else "prompt"
    own = _stripped(getattr(judge.settings, field))
    for run, then in known:
        texts = getattr(then, field)
        if (
            _stripped(texts) == own
            and judge.with_settings(**{field: texts}).fingerprint == then.fingerprint
        ):
            return ONLY_WHITE_SPACE(run=run)
    return None


def _stripped(value: object) -> object:
    if isinstance(value, dict):
        return {key: _stripped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_stripped(each) for each in value]
    return value.strip() if isinstance(value, str) else value
