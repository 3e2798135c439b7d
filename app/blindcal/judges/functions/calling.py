"""Calls a user's function, plain or async, as other kinds of judge call a server."""

import asyncio
import inspect
import os
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from functools import partial

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from blindcal.judges.answers import stored_answer
from blindcal.judges.calls import Completion, JudgeRequest
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import AddressOf
from blindcal.judges.images.placing import in_json
from blindcal.messages import message
from blindcal.text import one_line

MAX_QUOTED_CHARACTERS = 300
SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
SHORTEST_SECRET = 8
IMAGE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+")

NOT_IMPORTED = message(
    "function_not_imported",
    "This worker cannot import {function}. {error}. Every worker needs the function's file and "
    "the packages that it uses. Fix that, then resume.",
)
RAISED = message("function_raised", "{function} raised {error}")
LACKS_KEY = message(
    "function_raised_key_error",
    "{function} raised {error}. The item that it gets has these keys: {keys:commas}.",
)
TIMED_OUT = message(
    "function_timed_out",
    "{function} did not return within {seconds:g} seconds. Raise {setting.timeout} for this judge.",
)
NOT_AN_ANSWER = message(
    "function_result_unusable",
    "{function} returned an object of type {kind}. Return a label, a number, a boolean, or a "
    "dict with label or score.",
)


class FunctionConnection:
    def __init__(
        self,
        name: str,
        load: Callable[[], Callable[..., object]],
        timeout: float,
        address_of: AddressOf,
    ) -> None:
        self._address_of = address_of
        self._name = name
        self._load = load
        self._timeout = timeout
        self._function: Callable[..., object] | CallError | None = None
        self._loading = threading.Lock()
        # One loop for every call, since an async client stays tied to the loop that first ran it.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, name="function loop", daemon=True).start()

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """It is not retried: a call that timed out may still be running, and being paid for."""
        item = in_json(request.written, request.images, self._address_of)
        work = partial(self._answer, self._loaded(), item)
        result: Future[object] = Future()
        # A thread cannot be stopped, so each call has its own, which can be left behind.
        threading.Thread(target=_settle, args=[result, work], name="function", daemon=True).start()
        is_over = wait([result], self._timeout).done
        if not is_over or isinstance(error := result.exception(), _OutOfTimeError):
            raise CallError(Remedy.GIVE_UP, TIMED_OUT(function=self._name, seconds=self._timeout))
        if isinstance(error, KeyError) and isinstance(request.written, dict):
            said = LACKS_KEY(function=self._name, error=_quoted(error), keys=list(request.written))
            raise CallError(Remedy.GIVE_UP, said)
        if error:
            raise CallError(Remedy.GIVE_UP, RAISED(function=self._name, error=_quoted(error)))
        return stored_answer(self._as_json(result.result()))

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _loaded(self) -> Callable[..., object]:
        """Imported by the first call, since an import may take longer than a heartbeat can wait."""
        with self._loading:
            if self._function is None:
                asyncio.set_event_loop(self._loop)  # some packages ask for one as they load
                try:
                    self._function = self._load()
                except CallError as error:
                    self._function = error
                except (Exception, SystemExit) as error:  # noqa: BLE001 (the user's code)
                    said = NOT_IMPORTED(function=self._name, error=_quoted(error))
                    self._function = CallError(Remedy.PAUSE_JUDGE, said)
        if isinstance(self._function, CallError):
            raise CallError(self._function.remedy, self._function.message)
        return self._function

    def _answer(self, function: Callable[..., object], item: JsonValue) -> object:
        returned = function(item)
        if not inspect.isawaitable(returned):
            return returned
        return asyncio.run_coroutine_threadsafe(self._in_time(returned), self._loop).result()

    async def _in_time(self, answer: Awaitable[object]) -> object:
        try:
            async with asyncio.timeout(self._timeout) as limit:
                return await answer
        except TimeoutError:
            if limit.expired():
                raise _OutOfTimeError from None
            raise
        except SystemExit as error:  # it would end the loop, and with it every other call
            raise RuntimeError(f"sys.exit({error.code!r})") from None

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.get_loop().run_forever()  # leaving the block cancels the calls in flight

    def _as_json(self, returned: object) -> JsonValue:
        try:
            # NumPy's and PyTorch's numbers have `tolist`.
            value: JsonValue = to_jsonable_python(returned, fallback=lambda each: each.tolist())
        except (AttributeError, ValueError):
            unusable = NOT_AN_ANSWER(function=self._name, kind=type(returned).__name__)
            raise CallError(Remedy.GIVE_UP, unusable) from None
        return value


class _OutOfTimeError(Exception):
    pass


def _settle(result: Future[object], work: Callable[[], object]) -> None:
    try:
        result.set_result(work())
    except BaseException as error:  # noqa: BLE001 (whatever the user's code raises is a failed call)
        result.set_exception(error)


def _quoted(error: BaseException) -> str:
    """On one line. A client's error may quote the key that the function took from a variable."""
    text = IMAGE_DATA.sub("…", f"{type(error).__name__}: {error}".removesuffix(": "))
    for name, value in os.environ.items():
        if SECRET_VARIABLE.search(name) and len(value) >= SHORTEST_SECRET:
            text = text.replace(value, "…")
    return one_line(text)[:MAX_QUOTED_CHARACTERS]
