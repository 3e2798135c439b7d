"""Keeps Python's garbage collector from searching new objects that are seldom garbage."""

import atexit
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 500_000
"""Between two collections. It is not left unlimited, as a large file may make real garbage."""

_held_back = threading.Lock()


@contextmanager
def rarely_collected() -> Iterator[None]:
    """For work that keeps most of what it makes. Collecting would be half of a large report."""
    if not _held_back.acquire(blocking=False):  # whoever holds it will restore the threshold
        yield
        return
    usual = gc.get_threshold()
    gc.set_threshold(NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        _held_back.release()


@contextmanager
def loading() -> Iterator[None]:
    """For a command, which has its process to itself."""
    with rarely_collected():
        try:
            yield
        finally:
            gc.freeze()
            gc.unfreeze()  # into the oldest generation, unsearched


def skip_at_exit() -> None:
    """Not after running a user's code, whose open files may wait for that last collection."""
    atexit.register(gc.freeze)
