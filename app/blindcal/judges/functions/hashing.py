"""One hash for a Python file and the user's own files that it imports. No code is run."""

import ast
import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from blindcal.digest import digest


def hash_with_imports(file: Path, folder: Path) -> str:
    """Follows relative imports, and those of modules in `folder`. Raises OSError."""
    hashes: dict[Path, str] = {}
    waiting = [file]
    while waiting:
        if (each := waiting.pop()) not in hashes:
            # Git may change a file's line endings, which changes no behaviour.
            code = each.read_bytes().replace(b"\r\n", b"\n")
            hashes[each] = hashlib.sha256(code).hexdigest()
            for level, module in _imports(code):
                start = each.parents[level - 1] if 0 < level <= len(each.parents) else folder
                waiting += _files_of(module, start)
    return digest(*hashes.values())


@lru_cache(maxsize=1024)
def _imports(code: bytes) -> list[tuple[int, str]]:
    """Each dotted name, with the number of dots before it."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return []  # the worker that imports the file says what is wrong
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(0, each.name) for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [(node.level, f"{node.module or ''}.{each.name}") for each in node.names]
    return found


def _files_of(module: str, start: Path) -> Iterator[Path]:
    for part in filter(None, module.split(".")):
        yield from filter(Path.is_file, [start / f"{part}.py", start / part / "__init__.py"])
        start /= part
