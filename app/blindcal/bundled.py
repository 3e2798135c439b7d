"""Finds the folders that ship with the package."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """`templates`, `static`, `migrations` or `examples`, in a wheel or in a checkout."""
    package = Path(__file__).parent
    packed = package / "_bundled"
    return (packed if packed.is_dir() else package.parents[1]) / folder
