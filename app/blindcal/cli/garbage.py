"""Keeps Python's garbage collector from searching loaded code, which is never garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, unsearched
        gc.enable()


def skip_at_exit() -> None:
    """Not after running a user's code, whose open files may wait for that last collection."""
    atexit.register(gc.freeze)
