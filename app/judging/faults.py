"""Why a call got no reply, and what to do about it."""

from enum import Enum, auto


class Remedy(Enum):
    RETRY = auto()
    FAIL_ITEM = auto()
    PAUSE_JUDGE = auto()


class CallError(Exception):
    def __init__(self, remedy: Remedy, message: str) -> None:
        super().__init__(message)
        self.remedy = remedy


def classify(status: int, said: str) -> CallError:
    """Sort an HTTP error by what can mend it. `said` is the server's own message."""
    report = f"The server answered {status}: {said}"
    if status in (408, 409, 429) or status >= 500:
        return CallError(Remedy.RETRY, report)
    if status in (401, 403):
        return CallError(Remedy.PAUSE_JUDGE, f"Check the API key. {report}")
    if status in (400, 413, 422):
        return CallError(Remedy.FAIL_ITEM, report)
    return CallError(Remedy.PAUSE_JUDGE, f"Check the model's name and the address. {report}")
