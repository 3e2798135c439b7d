"""Keeps the imports of release 0.1 working, when the package was named `app`."""

import sys
import warnings
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path


def forward(old_name: str, *submodules: str) -> None:
    """Make `app.<name>`, and these modules in it, the same objects as those of `blindcal`."""
    if _step_aside_for_users_folder(old_name):
        return
    new_name = old_name.replace("app", "blindcal", 1)
    warnings.warn(f"Import {new_name} in place of {old_name}.", DeprecationWarning, stacklevel=3)
    for name in submodules:
        sys.modules[f"{old_name}.{name}"] = import_module(f"{new_name}.{name}")
    sys.modules[old_name] = import_module(new_name)


def _step_aside_for_users_folder(old_name: str) -> bool:
    """Python prefers our `app/config.py` to a user's `app/config/` that has no `__init__.py`."""
    folders = [
        folder
        for folder in sys.modules["app"].__path__
        if any(Path(folder, old_name.removeprefix("app.")).rglob("*.py"))
    ]
    spec = PathFinder.find_spec(old_name, folders)
    if spec:
        # A plain list, or Python would work the folders out again, and find ours.
        spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        sys.modules[old_name] = module_from_spec(spec)
    return spec is not None
