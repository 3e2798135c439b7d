"""Keeps the few results that take a pass over every item of a data set."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Nothing is ever invalidated, as another process could not do that. So a key is read from
    the database at each use, and names everything that the value depends on."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._kept: dict[Hashable, Value] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        found = self._kept.get(key)
        return self.put(key, compute() if found is None else found)

    def put(self, key: Hashable, value: Value) -> Value:
        """The one that was used longest ago makes room."""
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = value
            if len(self._kept) > self._size:
                del self._kept[next(iter(self._kept))]
        return value
