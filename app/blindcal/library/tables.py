"""Frames and lists of dicts, where a config would name files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blindcal.files.frames import is_frame, save_as_json, table_in_memory
from blindcal.files.scratch import scratch_folder

FILE_LISTS = {
    "items": ("data_files",),
    "verdicts": ("judge_calibration", "recorded"),
    "labels": ("judge_calibration", "human", "labels"),
}
POTATO_FILE_KEYS = {"path", "encoding"}


@contextmanager
def tables_as_files(config: Mapping[str, object]) -> Iterator[Mapping[str, object]]:
    """The config with a temporary file for each table. A run keeps copies, as of any other file."""
    with scratch_folder() as folder:
        for kind, keys in FILE_LISTS.items():
            config = _with_files(config, keys, folder / f"in-memory {kind}")
        yield config


def _with_files(part: Any, keys: Sequence[str], stem: Path) -> Any:
    """What is neither a table nor a list is left for the config's own checks."""
    if not keys:
        part = list(part) if isinstance(part, Iterator) else part
        entries = [part] if _is_table(part) else part
        return list(_saved(entries, stem)) if isinstance(entries, list | tuple) else part
    if not (isinstance(part, Mapping) and keys[0] in part):
        return part
    return {**part, keys[0]: _with_files(part[keys[0]], keys[1:], stem)}


def _saved(entries: Sequence[object], stem: Path) -> Iterator[object]:
    for number, entry in enumerate(entries, 1):
        if _is_table(entry):
            path = Path(f"{stem} {number}.json" if number > 1 else f"{stem}.json")
            save_as_json(table_in_memory(entry, path.name), path)
            yield path
        else:
            yield entry


def _is_table(given: object) -> bool:
    if not isinstance(given, list | tuple):
        return is_frame(given)
    first = given[0] if given else None
    return isinstance(first, Mapping) and not ("path" in first and first.keys() <= POTATO_FILE_KEYS)
