"""Finds the records in a JSON document: in a list, or in an object keyed by column or by id."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from blindcal.errors import InputError
from blindcal.files.limits import NESTING, ROWS
from blindcal.files.table import Table, follow, is_same
from blindcal.messages import message

WRAPPERS = ("data", "items", "rows", "records")
MAX_LISTS_NAMED = 20

BY_COLUMN = message("json_by_column", "keyed by column")
BY_ID = message("json_by_id", "keyed by id")
IN_LIST = message("json_in_list", "the list “{path}”")
KEYS_AMBIGUOUS = message(
    "json_keys_ambiguous",
    "{name} is keyed by column or by id, and its keys ({keys:commas}) do not show which. Save it "
    'as a list of records. In pandas, that is to_json(orient="records").',
)
NO_SUCH_LIST = message(
    "json_list_missing", "{name} has no list at “{path}”. Its lists are {lists:commas}."
)
NO_LISTS = message(
    "json_lists_missing",
    "{name} has no list at “{path}”, or under any other key. Leave out the path to the rows.",
)
OTHER_LISTS = message(
    "json_other_lists",
    "It was read as one record. If the rows are in one of its lists ({lists:commas}), save that "
    "list as a file, or give its path to audit with --rows.",
)


def records_in(
    document: Any, table: Table, expected: Collection[str], path: str | None = None
) -> list[Any]:
    """Notes on the empty `table` where they were found."""
    table.parts = list(_lists(document))[:MAX_LISTS_NAMED]
    if path:
        document = follow(document, path.split("."))
        if not (isinstance(document, list) or _all_are(dict, document) or _is_columns(document)):
            refusal = NO_SUCH_LIST if table.parts else NO_LISTS
            raise InputError(refusal(name=table.name, path=path, lists=table.parts))
        table.note(IN_LIST(path=path))
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _is_split(document):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if _is_columns(document):
        table.note(BY_COLUMN)
        return _from_columns({n: dict(enumerate(c)) for n, c in document.items()}, table.name)
    for wrapper in WRAPPERS:
        if isinstance(document.get(wrapper), list):
            return list(document[wrapper])
    if _all_are(dict, document) and (records := _keyed(document, table, expected)):
        return records
    if table.parts:
        table.hint = OTHER_LISTS(lists=table.parts)
    return [document]


def _keyed(document: dict[str, Any], table: Table, expected: Collection[str]) -> list[Any] | None:
    """None for a single record whose fields are all objects."""
    inner = list(dict.fromkeys(key for each in document.values() for key in each))
    names_outer, names_inner = _names_any(document, expected), _names_any(inner, expected)
    is_grid = len(document) > 1 and any(all(k in each for each in document.values()) for k in inner)
    if inner and all(map(str.isdecimal, inner)) and not names_inner:
        table.note(BY_COLUMN)
        return _from_columns(document, table.name)
    if is_grid and names_outer and not names_inner:
        table.note(BY_COLUMN)
        return _with_ids(inner, _from_columns(document, table.name))
    if (names_inner and not names_outer) or all(map(str.isdecimal, document)):
        table.note(BY_ID)
        return _with_ids(document, list(document.values()))
    if is_grid or names_outer:
        raise InputError(KEYS_AMBIGUOUS(name=table.name, keys=list(document)[:5]))
    return None


def _from_columns(columns: Mapping[str, Mapping[Any, Any]], name: str) -> list[dict[str, Any]]:
    ROWS.check(name, max(map(len, columns.values())))
    records: dict[object, dict[str, Any]] = {}
    for column, cells in columns.items():
        for key, cell in cells.items():
            records.setdefault(key, {})[column] = cell
    return list(records.values())


def _with_ids(keys: Collection[str], records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    has_own = any(_names_any(record, ["id"]) for record in records)
    column = "key" if has_own else "id"
    return [{column: key} | record for key, record in zip(keys, records, strict=True)]


def _names_any(keys: Collection[str], expected: Collection[str]) -> bool:
    return any(is_same(key, wanted) for wanted in expected for key in keys)


def _all_are(kind: type, document: Any) -> bool:
    values = document.values() if isinstance(document, dict) else ()
    return bool(values) and all(isinstance(value, kind) for value in values)


def _is_columns(document: Any) -> bool:
    """Lists of one length. A list of objects could be the records, or one item's conversation."""
    return (
        _all_are(list, document)
        and len({len(cells) for cells in document.values()}) == 1
        and any(cells and not isinstance(cells[0], dict) for cells in document.values())
    )


def _is_split(document: dict[str, Any]) -> bool:
    """What pandas writes with orient="split"."""
    columns, rows = document.get("columns"), document.get("data")
    return (
        isinstance(columns, list)
        and isinstance(rows, list)
        and all(isinstance(name, str) for name in columns)
        and len(set(columns)) == len(columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in rows)
    )


def _lists(document: Any, steps: tuple[str, ...] = ()) -> Iterator[str]:
    """The dotted paths to lists of objects."""
    if isinstance(document, dict) and len(steps) < NESTING.most:
        for key, inner in document.items():
            yield from _lists(inner, (*steps, key))
    elif steps and isinstance(document, list) and document and isinstance(document[0], dict):
        yield ".".join(steps)
