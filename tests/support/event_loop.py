"""Playwright leaves its event loop marked as running, and DBOS refuses to block under one."""

import asyncio
from contextlib import contextmanager


@contextmanager
def running_loop(loop):
    """Make `loop`, or None, this thread's running loop for a while."""
    before = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(before)
