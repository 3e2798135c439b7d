"""What is around a table that was copied from a chat or a Markdown page."""

import re
from collections.abc import Iterable, Iterator

FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,}) ?\w*[ \t]*(?=\r?$)", re.MULTILINE)
RULE = re.compile(r":?-{2,}:?|:-:?|-:")


def is_fence(cells: list[str]) -> bool:
    return bool(cells and FENCE.fullmatch(cells[0]) and not any(cells[1:]))


def is_rule(cells: list[str]) -> bool:
    """The line under a Markdown table's header."""
    return all(RULE.fullmatch(cell) for cell in map(str.strip, cells) if cell)


def inside_fences(
    lines: Iterable[tuple[int, list[str]]], width: int
) -> Iterator[tuple[int, list[str]]]:
    """From within a fence. A line outside is left out, unless it is shaped like a row."""
    is_inside = True
    for number, cells in lines:
        if is_fence(cells):
            is_inside = not is_inside
        elif is_inside or len(cells) == width > 1:
            yield number, cells


def json_without_fences(text: str) -> str:
    """No line of JSON can look like a fence. The lines stay, so that their numbers do."""
    return FENCE.sub("", text) if text[:100].lstrip().startswith(("```", "~~~")) else text
