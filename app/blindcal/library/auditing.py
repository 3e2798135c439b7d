"""Reports on one table of human and judge labels, from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from blindcal.errors import InputError
from blindcal.files.frames import InMemory, table_in_memory
from blindcal.files.table import as_text
from blindcal.formats.label_matching import UnclearLabels
from blindcal.formats.sheet import Layout, Sheet
from blindcal.formats.sheet.scores import UnclearDirection
from blindcal.library.observer import Observer
from blindcal.library.report import Report
from blindcal.library.sheets import audited
from blindcal.library.wording import errors_in_python
from blindcal.messages import message

Columns = str | Sequence[str]

HOW_TO_MAP = message(
    "map_labels_in_python",
    "Use map= to say what each label means, as a dict from a label to its meaning. "
    "None means “no label”. To keep a label as it is, map it to itself.",
)
HOW_TO_REQUIRE = message(
    "require_in_python", "Give require= as a dict from a requirement's key to its value."
)
HOW_TO_NAME = message("positive_in_python", "Name that label with positive=.")


@errors_in_python()
def audit(
    table: str | PathLike[str] | InMemory,
    *,
    human: Columns,
    judge: Columns,
    id: str | None = None,
    text: str | None = None,
    reason: Columns = (),
    system: str | None = None,
    group: str | None = None,
    slice: Columns = (),
    sheet: str | None = None,
    rows: str | None = None,
    length: str | None = None,
    score: Columns = (),
    positive: str | float | None = None,
    threshold: float | Literal["auto"] | None = None,
    type: Literal["radio", "likert"] | None = None,
    map: Mapping[Any, Any] | None = None,
    require: Mapping[str, Any] | None = None,
    out: str | PathLike[str] | None = None,
    language: str = "en",
) -> Report:
    """Compare judges with people, as `blindcal audit` does. `table` is a file, a frame or dicts.

    `human`, `judge`, `reason`, `score` and `slice` each name one column or several.
    `system` names the column that says who wrote each text, and `group` pairs their answers.
    Files are written only to `out`. `language` is that of the report, such as "zh".
    `require` sets requirements, as in `{"min_kappa": 0.7, "min_recall": {"fail": 0.9}}`.
    `map` says what labels mean, as in `{"bad": "fail", "skip": None}`.
    Where a judge's column holds scores, a score from `threshold` up means the label `positive`.
    """
    mapping = tuple((as_text(written), as_text(meant)) for written, meant in (map or {}).items())
    layout = Layout(
        _listed(human),
        _listed(judge),
        id=_named(id),
        text=_named(text),
        reasons=(*_listed(reason),),
        system=_named(system),
        group=_named(group),
        slices=(*_listed(slice),),
        sheet=sheet,
        rows=rows,
        length=_named(length),
        scores=(*_listed(score),),
        positive=as_text(positive) or None,
        threshold=threshold,
        kind=type,
        mapping=mapping,
        requirements=(*_flattened({} if require is None else require),),
        language=language,
    )
    source = Path(table) if isinstance(table, str | PathLike) else table_in_memory(table)
    beside = source.parent if isinstance(source, Path) else Path()
    folder = None if out is None else Path(out)
    try:
        with audited(Sheet(source, layout), Observer(), folder, beside) as written:
            return Report(written)
    except UnclearDirection as error:
        raise error.with_advice(HOW_TO_NAME) from None
    except UnclearLabels as error:
        raise error.with_advice(HOW_TO_MAP) from None


def _flattened(required: object, prefix: str = "") -> Iterator[tuple[str, str]]:
    """As the command takes them, with a label after a dot."""
    if not isinstance(required, Mapping):
        raise InputError(HOW_TO_REQUIRE)
    for key, value in required.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{key}.")
        else:
            yield f"{prefix}{key}", str(value)


def _listed(columns: Columns) -> list[str]:
    is_one = isinstance(columns, str) or not isinstance(columns, Iterable)
    return [as_text(columns)] if is_one else list(map(as_text, columns))


def _named(column: object) -> str | None:
    """A frame's columns may be named by numbers."""
    return as_text(column) or None
