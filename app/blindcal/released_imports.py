"""Keeps the imports of release 0.1 working, when the package was named `app`."""

import sys
import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path


def forward(old_name: str, *submodules: str) -> None:
    """Give `app.<name>`, and these modules in it, the contents of their twins in `blindcal`."""
    if spec := _users_own(old_name):
        sys.modules[old_name] = module = module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)
        return
    new_name = old_name.replace("app", "blindcal", 1)
    warnings.warn(f"Import {new_name} in place of {old_name}.", DeprecationWarning, stacklevel=3)
    for name in submodules:
        sys.modules[f"{old_name}.{name}"] = import_module(f"{new_name}.{name}")
    twin = import_module(new_name)
    public = {name: value for name, value in vars(twin).items() if not name.startswith("_")}
    # With an empty path, no other module can be loaded a second time under its old name.
    vars(sys.modules[old_name]).update(public, __path__=[])


def _users_own(name: str) -> ModuleSpec | None:
    """A user's `app/` without `__init__.py` merges with ours, and Python may look here first."""
    ours, leaf = Path(str(sys.modules[name].__file__)).parent, name.removeprefix("app.")
    # A folder with no source in it is no module: an upgraded checkout keeps old `__pycache__`s.
    folders = [
        str(folder)
        for folder in map(Path, sys.modules["app"].__path__)
        if folder != ours
        and ((folder / f"{leaf}.py").is_file() or any((folder / leaf).rglob("*.py")))
    ]
    spec = PathFinder.find_spec(name, folders)
    if spec and spec.submodule_search_locations:
        # A plain list, or Python would work the folders out again, and find ours.
        spec.submodule_search_locations = list(spec.submodule_search_locations)
    return spec
