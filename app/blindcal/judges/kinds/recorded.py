"""Verdicts that were made elsewhere. They are stored as replies, and reduced like any others."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, NoReturn, Self

from pydantic import JsonValue

from blindcal.config.scores import takes_scores
from blindcal.config.settings import Settings
from blindcal.digest import digest
from blindcal.errors import InputError, listing, reason_of
from blindcal.files.table import ABSENT, EMPTY_CELLS, Row, Table, as_text
from blindcal.formats.label_matching import is_number
from blindcal.formats.recognising import Files
from blindcal.formats.score_columns import score_in
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.judges.base import GivenReply, GivenVote, Judge, PlannedRequest, Workload
from blindcal.judges.calls import Finish
from blindcal.messages import Message, message, plural
from blindcal.schemes.base import Scheme
from blindcal.schemes.labels import without_decimal_zeros

MAX_SAMPLE_NUMBER = 1_000_000
MAX_REMEMBERED = 10_000
ANSWERS = ("label", "score", "raw")
COLUMNS = (
    "item_id",
    "judge",
    "scheme",
    "sample",
    "order",
    *ANSWERS,
    "reason",
    "abstained",
    "error",
    "status",
)
OWN_TO_A_ROW = ("item_id", "raw", "reason")
FAILURE = re.compile(
    r"None$|(?i:[\W_]*(?:(?:[\w.]*(?:error|exception)|api error|traceback)(?:[\W_]*$|\s*[:(]| code)"
    r"|(?:request |connection )?time[d ]*out\b|rate.?limit|(?:not.?|un)parse?able)|__invalid__$)"
)
"""How a judge's script writes that it got no verdict."""
NO_LABEL: GivenVote = {"unreadable": "recorded without a label"}

BAD_ROWS = message("recorded_bad_rows", "Some recorded verdicts need fixing. Nothing was imported.")
BAD_ROW = message("recorded_bad_row", "{where}: {problem}.")
REPEATED = message(
    "recorded_sample_repeated",
    "{judge} already has sample {sample} of “{item}”; number each vote in the sample column",
)
NO_ITEM = message("recorded_item_unknown", "no item has the id “{item}”")
NO_NAME = message("recorded_judge_unnamed", "the judge needs a name")
NO_SCHEME = message("recorded_scheme_unknown", "the scheme “{given}” is not one of {names:commas}")
BAD_SAMPLE = message(
    "recorded_sample_invalid", "the sample “{given}” must be a small whole number, such as 0"
)
NO_REPLY = message("recorded_reply_missing", "there is neither a label nor a raw reply")
ONLY_A_SCORE = message(
    "recorded_only_a_score",
    "there is a score but no label; list the judge under {setting.scores}, or give a label",
)
WITHOUT_LABEL = message(
    "recorded_without_label",
    "{judge} has an error or no label in {count:,} of its {total:,} rows for {scheme}. These "
    "count as unreadable replies, not as verdicts.",
)
REPLIES = plural("recorded_count", "{count:,} recorded reply", "{count:,} recorded replies")


class Slot(NamedTuple):
    item_key: str
    scheme: str
    order: str
    sample: int


class _Said(NamedTuple):
    """What a row says besides its item and its text."""

    judge: str
    scheme: str
    order: str
    sample: int
    vote: GivenVote | None


class RecordedJudge(Judge):
    endpoint_types = (None,)
    is_recorded = True

    def __init__(self, name: str, reply_key: str, replies: Mapping[Slot, GivenReply]) -> None:
        super().__init__(name, reply_key)
        self.replies = replies

    @classmethod
    def found_in(cls, files: Files) -> list[Self]:
        tables = _tables_of(files)
        try:
            found = _read(tables, files.contents, files.settings)
        except InputError:
            if not (unlisted := _judges_of_numbers(tables, files.settings.annotation_schemes)):
                raise
            found = _read(tables, files.contents, files.settings, unlisted)
        return [cls.of(name, replies) for name, replies in found.items()]

    @classmethod
    def of(cls, name: str, replies: Mapping[Slot, GivenReply]) -> Self:
        return cls(name, digest(name, sorted(replies.items())), replies)

    @classmethod
    def restore(cls, name: str, reply_key: str, settings: Mapping[str, JsonValue] | None) -> Self:
        """Without its replies, which the run has stored by then."""
        return cls(name, reply_key, {})

    def plan(self, items: Sequence[ItemRecord], schemes: Sequence[Scheme], k: int) -> Workload:
        """The file decides k and the orders. A row that it lacks is not pending."""
        keys, names = {item.key for item in items}, {scheme.name for scheme in schemes}
        given: dict[tuple[str, str, str], dict[int, GivenReply]] = defaultdict(dict)
        for (key, scheme, order, sample), reply in self.replies.items():
            if key in keys and scheme in names:
                given[key, scheme, order][sample] = reply
        return Workload(
            1 + max(slot.sample for slot in self.replies),
            sorted({slot.order for slot in self.replies if slot.order}),
            (PlannedRequest(*at, digest(*at), given=replies) for at, replies in given.items()),
        )

    @property
    def has_scores(self) -> bool:
        return any("score" in (reply.vote or ()) for reply in self.replies.values())

    @property
    def origin(self) -> Message:
        if not self.replies:
            return message("recorded_elsewhere", "recorded elsewhere")
        return REPLIES(count=len(self.replies))

    def warnings(self, settings: Settings, items: Sequence[ItemRecord]) -> Iterator[Message]:
        contents = {item.key: item.content for item in items}
        by_scheme = defaultdict(list)
        for (key, name, _, _), reply in self.replies.items():
            if key in contents:
                by_scheme[name].append((reply, contents[key]))
        for scheme in settings.schemes:
            replies = by_scheme[scheme.name]
            failed = sum(reply.vote == NO_LABEL for reply, _ in replies)
            if 0 < failed < len(replies):
                yield WITHOUT_LABEL(
                    judge=self.name, scheme=scheme.name, count=failed, total=len(replies)
                )
            if replies and all(self._is_unreadable(scheme, *each) for each in replies):
                yield message(
                    "recorded_unreadable",
                    "No reply of {judge} gives an answer to {scheme}. Check its labels. If it "
                    "gives scores, list it under {setting.scores}.",
                    judge=self.name,
                    scheme=scheme.name,
                )

    def live(self) -> NoReturn:
        raise InputError(
            message(
                "recorded_not_callable",
                "The verdicts of {judge} were recorded elsewhere, so Blindcal cannot call this "
                "judge.",
                judge=self.name,
            )
        )

    def _is_unreadable(self, scheme: Scheme, reply: GivenReply, content: Content) -> bool:
        if reply.vote:
            return "unreadable" in reply.vote
        return bool(self.vote(scheme, content, reply.text, Finish.COMPLETE).unreadable)


def judges_named_in(files: Files) -> list[str]:
    """Also where their rows cannot be read."""
    return _names_in(_tables_of(files))


def _tables_of(files: Files) -> list[Table]:
    return [files.verdicts(name) for name in files.settings.judge_calibration.recorded]


def _names_in(tables: Sequence[Table]) -> list[str]:
    cells = (row.cells.get(table.column("judge") or "") for table in tables for row in table.rows)
    return list(filter(None, dict.fromkeys(as_text(cell).strip() for cell in cells)))


def _read(
    tables: Sequence[Table],
    contents: Mapping[str, Content],
    settings: Settings,
    unlisted: Container[str] = (),
) -> dict[str, dict[Slot, GivenReply]]:
    """The replies in these files, by judge. `unlisted` give scores that the config omits."""
    judges: dict[str, dict[Slot, GivenReply]] = defaultdict(dict)
    by_name = {scheme.name: scheme for scheme in settings.annotation_schemes}
    scores, problems = settings.judge_calibration.scores, []

    def gives_scores(judge: str, scheme: Scheme) -> bool:
        if judge in scores:
            return scores[judge].applies_to(scheme)
        return judge in unlisted and takes_scores(scheme)

    for table in tables:
        table.require("item_id", "judge", next(filter(table.column, ANSWERS), "label"))
        columns = {name: at for name in COLUMNS if (at := table.column(name))}
        known: dict[tuple[object, ...], _Said] = {}  # most rows differ only in item and text
        for index, (key, text, rest) in enumerate(_split_rows(table, columns)):
            try:
                if key not in contents:
                    raise ValueError(NO_ITEM(item=key))
                if not (said := known.get(rest)):
                    cells = table.cells_at(index, columns)
                    said = _read_row(cells, contents[key], by_name, gives_scores)
                    # Other answers, such as spans, are read against their item.
                    if by_name[said.scheme].has_one_label and len(known) < MAX_REMEMBERED:
                        known[rest] = said
                judge, scheme, order, sample, vote = said
                reply = GivenReply(text, vote)
                if judges[judge].setdefault(Slot(key, scheme, order, sample), reply) != reply:
                    raise ValueError(REPEATED(judge=judge, sample=sample, item=key))
            except ValueError as problem:
                where = table.where(Row(table.lines[index], {}))
                problems.append(BAD_ROW(where=where, problem=reason_of(problem)))
    if problems:
        raise listing(BAD_ROWS, problems)
    return judges


def _split_rows(
    table: Table, columns: Mapping[str, str]
) -> Iterator[tuple[str, str, tuple[object, ...]]]:
    """Each row's item, its text, and a key that is equal where `_read_row` reads the same."""

    def text_of(cell: object) -> str:
        return "" if cell is ABSENT else as_text(cell)

    keys = table.cells(columns["item_id"], lambda cell: text_of(cell).strip())
    raws = table.cells(columns.get("raw"), lambda cell: text_of(cell or ""))
    reasons = table.cells(columns.get("reason"), text_of)
    texts = (raw or reason for raw, reason in zip(raws, reasons, strict=True))
    lack_raw = table.cells(columns.get("raw"), lambda cell: cell is ABSENT)
    rest = (table.cells(at, repr) for n, at in columns.items() if n not in OWN_TO_A_ROW)
    return zip(keys, texts, zip(lack_raw, *rest, strict=True), strict=True)


def _read_row(
    cells: Mapping[str, object],
    content: Content,
    schemes: Mapping[str, Scheme],
    gives_scores: Callable[[str, Scheme], bool],
) -> _Said:
    judge = as_text(cells.get("judge")).strip()
    scheme_name = as_text(cells.get("scheme")).strip()
    sample = without_decimal_zeros(as_text(cells.get("sample")).strip())
    if not scheme_name and len(schemes) == 1:
        (scheme_name,) = schemes
    if not judge or not judge.isprintable():
        raise ValueError(NO_NAME)
    if scheme_name not in schemes:
        raise ValueError(NO_SCHEME(given=scheme_name, names=list(schemes)))
    if sample and not (sample.isdecimal() and int(sample) < MAX_SAMPLE_NUMBER):
        raise ValueError(BAD_SAMPLE(given=sample))
    scheme = schemes[scheme_name]
    if _is_failure(cells.get("error")) or _is_failure(cells.get("status")):
        vote: GivenVote | None = NO_LABEL
    elif as_text(cells.get("abstained")).strip().lower() == "true":
        vote = {"abstained": True}
    elif gives_scores(judge, scheme):
        vote = _scored_vote(cells)
    else:
        vote = _vote(cells, scheme, content)
    order = scheme.parse_order(as_text(cells.get("order")))
    return _Said(judge, scheme_name, order, int(sample or 0), vote)


def _is_failure(cause: object) -> bool:
    """Scripts often store a failed call as a fail or a zero, with the cause beside it."""
    return cause not in (None, "None") and bool(FAILURE.match(as_text(cause)))


def _vote(cells: Mapping[str, object], scheme: Scheme, content: Content) -> GivenVote | None:
    """Part of the reply key, down to the wording of `unreadable`."""
    if "label" not in cells:
        if "raw" not in cells:
            raise ValueError(ONLY_A_SCORE if "score" in cells else NO_REPLY)
        return None
    if not (written := as_text(cells["label"]).strip()):
        return NO_LABEL
    try:
        label = scheme.parse_answer(cells["label"], content)
    except ValueError:
        if written.lower() in EMPTY_CELLS or FAILURE.match(written):
            return NO_LABEL
        raise
    return _shared_vote(label) if isinstance(label, str) else {"label": label}


@lru_cache(maxsize=4096)
def _shared_vote(label: str) -> GivenVote:
    """A file may hold millions of votes, and few labels."""
    return {"label": label}


def _scored_vote(cells: Mapping[str, object]) -> GivenVote | None:
    """NaN or text is a missing verdict: a metric that fails writes just that."""
    if "raw" in cells and not cells.keys() & {"score", "label"}:
        return None
    written = as_text(cells.get("score")).strip() or cells.get("label")
    score = score_in(written)
    return {"unreadable": "recorded without a score"} if score is None else {"score": score}


def _judges_of_numbers(tables: Sequence[Table], schemes: Sequence[Scheme]) -> set[str]:
    """Their rows are read as scores, so that the file can be added before they are listed."""
    are_words = not any(is_number(label) for each in schemes for label in each.label_names)
    rows, numbers = Counter[str](), defaultdict(list)
    for table in tables if any(map(takes_scores, schemes)) else ():
        score = table.column("score")
        for cells in (row.cells for row in table.rows):
            rows[judge := as_text(cells.get("judge")).strip()] += 1
            label = as_text(cells.get("label")).strip()
            given = cells.get(score or "") if not (label or cells.get("raw")) else None
            if (number := score_in(label if label and are_words else given)) is not None:
                numbers[judge].append(number)
    # Two numbers may be another spelling of two labels.
    return {j for j, own in numbers.items() if 2 * len(own) > rows[j] and len(set(own)) > 2}


KIND = RecordedJudge
