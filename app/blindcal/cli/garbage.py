"""Keeps Python's garbage collector from searching what is just loaded, which is seldom garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 500_000
"""Between two collections. It is not left unlimited, as a large file may make real garbage."""


@contextmanager
def loading() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(NEW_OBJECTS)
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, unsearched
        gc.set_threshold(*usual)


def skip_at_exit() -> None:
    """Not after running a user's code, whose open files may wait for that last collection."""
    atexit.register(gc.freeze)
