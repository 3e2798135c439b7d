"""Verdicts that were made elsewhere. They are stored as replies, and reduced like any others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blindcal.digest import digest
from blindcal.errors import listing
from blindcal.files.table import Table, as_text
from blindcal.items.content import Content
from blindcal.judges.votes import read_vote
from blindcal.schemes.base import Scheme
from blindcal.schemes.labels import without_decimal_zeros
from blindcal.schemes.votes import Vote

MAX_SAMPLE_NUMBER = 1_000_000


class Slot(NamedTuple):
    item_key: str
    scheme: str
    order: str
    sample: int


class RecordedReply(NamedTuple):
    text: str
    vote: dict[str, Any] | None
    """None where the row has no label, so that its text is read as a live reply would be."""


@dataclass
class RecordedJudge:
    replies: dict[Slot, RecordedReply] = field(default_factory=dict)

    def fingerprint(self, name: str) -> str:
        return digest(name, sorted(self.replies.items()))

    def is_unreadable(self, scheme: Scheme, contents: Mapping[str, Content]) -> bool:
        """Whether it has replies on this question, and not one of them gives a vote."""
        replies = [
            (reply, contents[slot.item_key])
            for slot, reply in self.replies.items()
            if slot.scheme == scheme.name and slot.item_key in contents
        ]
        return bool(replies) and all(
            (
                Vote(**reply.vote) if reply.vote else read_vote(scheme, content, reply.text)
            ).unreadable
            for reply, content in replies
        )


def read_recorded(
    tables: Sequence[Table], contents: Mapping[str, Content], schemes: Sequence[Scheme]
) -> dict[str, RecordedJudge]:
    """The judges in these files, by name."""
    judges: dict[str, RecordedJudge] = defaultdict(RecordedJudge)
    by_name = {scheme.name: scheme for scheme in schemes}
    problems = []
    for table in tables:
        table.require("item_id", "judge", "raw" if table.column("raw") else "label")
        names = (
            "item_id",
            "judge",
            "scheme",
            "sample",
            "order",
            "label",
            "raw",
            "reason",
            "abstained",
        )
        columns = {name: table.column(name) for name in names}
        for row in table.rows:
            cells = {name: row.cells[at] for name, at in columns.items() if at in row.cells}
            try:
                name, slot, reply = _read_row(cells, contents, by_name)
                if judges[name].replies.setdefault(slot, reply) != reply:
                    raise ValueError(
                        f"{name} already has sample {slot.sample} of “{slot.item_key}”; "
                        "number each vote in the sample column"
                    )
            except ValueError as problem:
                problems.append(f"{table.where(row)}: {problem}.")
    if problems:
        raise listing("Some recorded verdicts need mending. Nothing was imported.", problems)
    return dict(judges)


def _read_row(
    cells: dict[str, Any], contents: Mapping[str, Content], schemes: Mapping[str, Scheme]
) -> tuple[str, Slot, RecordedReply]:
    key, judge, scheme_name, sample = (
        as_text(cells.get(name)).strip() for name in ("item_id", "judge", "scheme", "sample")
    )
    sample = without_decimal_zeros(sample)
    if not scheme_name and len(schemes) == 1:
        (scheme_name,) = schemes
    if key not in contents:
        raise ValueError(f"no item has the id “{key}”")
    if not judge or not judge.isprintable():
        raise ValueError("the judge needs a name")
    if scheme_name not in schemes:
        raise ValueError(f"the scheme “{scheme_name}” is not one of {', '.join(schemes)}")
    if sample and not (sample.isdecimal() and int(sample) < MAX_SAMPLE_NUMBER):
        raise ValueError(f"the sample “{sample}” must be a small whole number, such as 0")
    vote = _vote(cells, schemes[scheme_name], contents[key])
    text = as_text(cells.get("raw") or cells.get("reason"))
    order = _order(cells, schemes[scheme_name])
    return judge, Slot(key, scheme_name, order, int(sample or 0)), RecordedReply(text, vote)


def _order(cells: dict[str, Any], scheme: Scheme) -> str:
    order = as_text(cells.get("order")).strip().lower()
    if not order or len(scheme.orders) == 1:
        return scheme.orders[0]
    if order not in scheme.orders:
        raise ValueError(f"the order “{order}” must be {' or '.join(scheme.orders)}")
    return order


def _vote(cells: dict[str, Any], scheme: Scheme, content: Content) -> dict[str, Any] | None:
    if as_text(cells.get("abstained")).strip().lower() == "true":
        return {"abstained": True}
    if "label" not in cells:
        if "raw" not in cells:
            raise ValueError("there is neither a label nor a raw reply")
        return None
    if not as_text(cells["label"]).strip():
        return {"unreadable": "recorded without a label"}
    return {"label": scheme.parse_answer(cells["label"], content)}
