"""Which of waitress's threads answers a request."""

import re
from typing import Any

from waitress.task import ThreadedTaskDispatcher

THREADS = 8
_SAVE = re.compile(r"/annotate/\d+/answers")


class Dispatcher:
    """On SQLite, one further thread saves all labels.

    Saves take turns at the database anyway. On several threads they would also fight for the
    interpreter, and those that wait for another writer would leave no thread for pages.
    """

    def __init__(self, *, is_sqlite: bool) -> None:
        self._pages = _threads(THREADS)
        self._saves = _threads(1) if is_sqlite else self._pages

    def add_task(self, channel: Any) -> None:
        path = getattr(channel.requests[0], "path", "")  # a malformed request has none
        (self._saves if _SAVE.fullmatch(path) else self._pages).add_task(channel)

    def shutdown(self) -> None:
        self._pages.shutdown()
        self._saves.shutdown()


def _threads(count: int) -> Any:
    threads = ThreadedTaskDispatcher()
    threads.set_thread_count(count)
    return threads
