"""Blindcal: can I trust this LLM judge on my data?"""

from importlib import import_module
from typing import TYPE_CHECKING

from blindcal.errors import BlindcalError

if TYPE_CHECKING:
    from blindcal.library.auditing import audit
    from blindcal.library.gating import gate
    from blindcal.library.report import Report
    from blindcal.library.running import run

__all__ = ["BlindcalError", "Report", "audit", "gate", "run"]

_MODULES = {"audit": "auditing", "gate": "gating", "run": "running", "Report": "report"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each loads when it is first used, so that `blindcal --help` stays quick."""
        if name not in _MODULES:
            raise AttributeError(f"module 'blindcal' has no attribute {name!r}")
        return getattr(import_module(f"blindcal.library.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
