"""Finds the file that holds a function, and runs exactly the code that was hashed."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from threading import RLock
from typing import Self

from blindcal.errors import InputError, cause_of
from blindcal.judges.functions.hashing import hash_with_imports
from blindcal.messages import message
from blindcal.strict import StrictModel

NO_FILE = message(
    "function_file_unreadable",
    "Cannot read {path}: {cause}. A function's path starts at the config's folder.",
)
NO_MODULE = message(
    "function_module_missing",
    "There is no Python module named {module} here. Install it where Blindcal is installed, or "
    "name a file, as in graders.py:grade.",
)

_importing = RLock()
_searched: dict[Path, set[str]] = {}
"""The folder that was put on `sys.path` for a judge, and the modules that were there before."""


class ChangedSourceError(Exception):
    pass


class Source(StrictModel):
    """Where a function's code is. Blindcal fills this in, and ignores what a config says."""

    hash: str
    file: str | None = None
    folder: str | None = None
    """Its own imports are looked for here too."""
    process: tuple[str, int] | None = None
    """For a callable that was passed to the library: the host and id of the process that has it."""

    @classmethod
    def of(cls, place: str, folder: Path) -> Self:
        """`place` is a file's path from `folder`, or a module's name."""
        folder = folder.resolve()
        if place.endswith(".py"):
            file = (folder / place).resolve()
            folder = file.parent
        else:
            file = _file_of_module(place, folder)
        try:
            return cls(hash=hash_with_imports(file, folder), file=str(file), folder=str(folder))
        except OSError as error:
            raise InputError(NO_FILE(path=str(file), cause=cause_of(error))) from None

    def today(self) -> Self:
        """With the hash of the files as they are now. Of one that is gone, nothing new is known."""
        with suppress(OSError):
            if self.file:
                return self.model_copy(update={"hash": self._hash_now()})
        return self

    def imported(self, place: str, name: str) -> Callable[..., object]:
        """From a module of its own, since one that was imported earlier may hold older code."""
        file = Path(str(self.file))
        code = file.read_bytes()
        if self._hash_now() != self.hash:
            raise ChangedSourceError
        with _importing:
            _search(Path(str(self.folder)))
            package = "" if place.endswith(".py") else _package_of(place, file)
            own_name = f"{package}.{file.stem}_{self.hash}".lstrip(".")
            spec = spec_from_file_location(own_name, file, submodule_search_locations=None)
            assert spec
            if package:
                import_module(package)
            module = sys.modules[own_name] = module_from_spec(spec)
            exec(compile(code, file, "exec", dont_inherit=True), vars(module))
        function: Callable[..., object] = reduce(getattr, name.split("."), module)  # type: ignore[assignment]
        return function

    def _hash_now(self) -> str:
        return hash_with_imports(Path(str(self.file)), Path(str(self.folder)))


def _package_of(module: str, file: Path) -> str:
    return module if file.stem == "__init__" else module.rpartition(".")[0]


def _file_of_module(module: str, folder: Path) -> Path:
    with _importing, suppress(ImportError, ValueError):
        _search(folder)
        if (spec := find_spec(module)) and spec.origin and spec.origin.endswith(".py"):
            return Path(spec.origin)
    raise InputError(NO_MODULE(module=module))


def _search(folder: Path) -> None:
    """Two studies may each have a `helpers.py`, so only one judge's folder is searched at a time.

    What was imported from the last such folder is forgotten, so that an edit is seen too.
    """
    for earlier, before in _searched.items():
        with suppress(ValueError):
            sys.path.remove(str(earlier))
        for name in set(sys.modules) - before:
            if _comes_from(earlier, name):
                del sys.modules[name]
    _searched.clear()
    if folder not in (Path(each).resolve() for each in sys.path):
        _searched[folder] = set(sys.modules)
        sys.path.append(str(folder))
    invalidate_caches()


def _comes_from(folder: Path, module: str) -> bool:
    """Not for a package that is installed somewhere below the folder, as in `.venv`."""
    file = Path(getattr(sys.modules[module], "__dict__", {}).get("__file__") or "")
    top = folder / module.partition(".")[0]
    return file == top.with_suffix(".py") or file.is_relative_to(top)
