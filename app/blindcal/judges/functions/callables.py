"""Callables that were passed to the library. Only the process that has one can call it."""

import dis
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from blindcal.digest import digest
from blindcal.judges.functions.hashing import hash_with_imports
from blindcal.judges.functions.sources import Source

DEPTH = 5
"""How far into the objects that a callable uses a change is noticed."""
PLAIN = (str, bytes, int, float, complex, type(None), Path)

HELD: dict[str, Callable[..., object]] = {}
"""By the hash of their source."""
_first_seen: dict[int, tuple[object, str]] = {}


def this_process() -> tuple[str, int]:
    return socket.gethostname(), os.getpid()


def hold(function: Callable[..., object]) -> Source:
    """Its hash covers its file, its code and the values that it uses, as a notebook has no file."""
    source = Source(hash=digest(_described(function, DEPTH)), process=this_process())
    HELD[source.hash] = function
    return source


def name_of(function: Callable[..., object]) -> str:
    named = function.func if isinstance(function, partial) else function
    return str(getattr(named, "__name__", type(named).__name__)).strip("<>")


def _described(value: object, depth: int) -> object:
    if isinstance(value, PLAIN):
        return repr(value)
    if isinstance(value, ModuleType | type):
        return value.__name__
    if not depth:
        return type(value).__name__
    if isinstance(value, FunctionType):
        # The files of the functions that it calls are mostly those of libraries.
        file = _hash_of_file(value) if depth == DEPTH else None
        return [file, _code(value.__code__), _described(tuple(_used_by(value)), depth - 1)]
    if isinstance(value, MethodType):
        return [_described(value.__func__, depth), _described(value.__self__, depth)]
    if isinstance(value, partial):
        given = (*value.args, *value.keywords.items())
        return [_described(value.func, depth), _described(given, depth)]
    if isinstance(value, tuple):
        return [_described(each, depth - isinstance(each, tuple)) for each in value]
    return [_described(_method_of(value), depth), _as_first_seen(value, depth)]


def _as_first_seen(value: object, depth: int) -> str:
    """A cache, or a list of calls, changes while the judge runs. That makes no other judge."""
    if id(value) not in _first_seen:
        hashes = [digest(_described(each, depth - 1)) for each in _parts_of(value)]
        ordered = hashes if isinstance(value, list) else sorted(hashes)
        # The object is kept, so that no other can get its id.
        _first_seen[id(value)] = value, digest(type(value).__name__, ordered)
    return _first_seen[id(value)][1]


def _parts_of(value: object) -> list[object]:
    if isinstance(value, list | set | frozenset):
        return list(value)
    return list((value if isinstance(value, dict) else getattr(value, "__dict__", {})).items())


def _method_of(value: object) -> FunctionType | None:
    method = type(value).__call__ if callable(value) else None
    return method if isinstance(method, FunctionType) else None


def _used_by(function: FunctionType) -> Iterator[object]:
    """Its defaults, and the outer variables that it reads but never sets."""
    steps = list(_instructions(function.__code__))
    assigned = {each.argval for each in steps if each.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    outer = {
        each.argval: function.__globals__.get(each.argval)
        for each in steps
        if each.opname == "LOAD_GLOBAL"
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            outer[name] = cell.cell_contents
    yield from (value for name, value in outer.items() if name not in assigned)
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _code(code: CodeType) -> list[object]:
    """Without line numbers or its file's name, which change with each run of a notebook's cell."""
    constants = [
        _code(each) if isinstance(each, CodeType) else _described(each, DEPTH)
        for each in code.co_consts
    ]
    return [code.co_code.hex(), code.co_names, constants]


def _hash_of_file(function: FunctionType) -> str | None:
    with suppress(OSError):
        file = Path(function.__code__.co_filename)
        return hash_with_imports(file, file.parent)
    return None
