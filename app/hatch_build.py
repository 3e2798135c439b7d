"""Compiles the catalogues whenever the package is built or installed. It is not in the wheel."""

import io
from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

CATALOGUES = Path(__file__).parent / "blindcal" / "translations"


def get_build_hook() -> type:
    # Imported here, as `make run` runs this file where hatchling is not installed.
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class CompileCatalogues(BuildHookInterface):
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            compile_catalogues(CATALOGUES)

    return CompileCatalogues


def compile_catalogues(folder: Path) -> None:
    """`pybabel compile` would refuse “95% interval”, which it takes for a %-placeholder."""
    for compiled in folder.glob("*/LC_MESSAGES/messages.mo"):
        if not compiled.with_suffix(".po").exists():
            compiled.unlink()
    for source in folder.glob("*/LC_MESSAGES/messages.po"):
        compiled, fresh = source.with_suffix(".mo"), io.BytesIO()
        with source.open("rb") as file:
            write_mo(fresh, read_po(file, abort_invalid=True))
        # A running server may be reading the file, so it is left alone if it is current.
        if not compiled.exists() or compiled.read_bytes() != fresh.getvalue():
            compiled.write_bytes(fresh.getvalue())


if __name__ == "__main__":
    compile_catalogues(CATALOGUES)
