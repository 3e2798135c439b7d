"""Whether a new zip is a corrected copy of an earlier one."""

from collections.abc import Sequence

from blindcal.files.table import Table, as_text
from blindcal.formats.images.cells import with_references
from blindcal.formats.images.sources import Closeness, ZippedImages, paths_meant_by


def named_paths(table: Table) -> set[str]:
    """In any column, because the choice of columns can still change."""
    paths: set[str] = set()

    def note(source: str, _place: object) -> None:
        if source[:5].lower() != "data:":
            paths.update(paths_meant_by(source))

    for row in table.rows:
        for cell in row.cells.values():
            with_references(as_text(cell), note, is_image=False, in_markdown=True)
    return paths


def replaces(new: ZippedImages, earlier: ZippedImages, named: Sequence[set[str]]) -> bool:
    """True if it has every image that the items take from the earlier zip.

    `named` has the paths of each file of items. Two batches may reuse their images' names, so
    with several files of items, the new zip must also hold the file that names the images.
    """
    needed = [
        (path, file)
        for file, paths in enumerate(named)
        for path in paths
        if earlier.has(path, file)
    ]
    return bool(needed) and all(
        new.has(path, file)
        and (len(named) == 1 or new.closeness(file) is Closeness.HOLDS_THE_ITEMS)
        for path, file in needed
    )
