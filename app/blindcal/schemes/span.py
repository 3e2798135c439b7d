"""Labelled stretches of an item's text. Offsets count code points, and the end is exclusive."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, TypedDict

from pydantic import Field

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.messages import message
from blindcal.schemes.labels import LabelledScheme, Labels, word_of
from blindcal.schemes.offsets import place_of
from blindcal.schemes.quotes import places_of
from blindcal.schemes.reading.cues import CUES
from blindcal.schemes.reply import ParsedReply, fold, values_in
from blindcal.schemes.unreadable import CONFLICTING, NO_ANSWER, NOT_ON_OFFER
from blindcal.schemes.votes import Rules, SpanCluster, Verdict, Vote, carried
from blindcal.stats.matching import best_matching

MAX_SPANS = 500
OTHER_KEYS = CUES | {"annotations"}
EXAMPLE = '[{"start": 0, "end": 4, "label": "…"}]'


class StoredSpan(TypedDict):
    start: int
    end: int
    label: str


class Mark(NamedTuple):
    start: int
    end: int
    label: str

    def iou(self, other: "Mark") -> float:
        """Characters in both over characters in either; 0 where the labels differ."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        if shared <= 0 or self.label != other.label:
            return 0.0
        return shared / (max(self.end, other.end) - min(self.start, other.start))


def marks(answer: Iterable[StoredSpan]) -> list[Mark]:
    return [Mark(span["start"], span["end"], span["label"]) for span in answer]


class Span(LabelledScheme):
    kind: ClassVar[str] = "span"
    has_majority: ClassVar[bool] = False
    titles: ClassVar = {"span": message("type_span", "Parts of the text")}
    main_settings: ClassVar = ("labels",)
    more_settings: ClassVar = ("min_iou",)
    usual_question: ClassVar[str] = "Mark each part of the text that a label applies to."
    answer_key: ClassVar[str] = "spans"
    quotes_text: ClassVar[bool] = True

    annotation_type: Literal["span"]
    labels: Labels = Field(min_length=1)
    min_iou: float = Field(0.5, gt=0, le=1)
    """How much two spans must overlap to count as the same."""

    @property
    def question(self) -> str:
        return self.description or message(
            "usual_question_of_spans", "Mark each part of the text that a label applies to."
        )

    def prepared(self, items: list[ItemRecord]) -> list[ItemRecord]:
        return [replace(item, content=item.content.as_transcript()) for item in items]

    def answer_instruction(self) -> str:
        return (
            'a list, empty if there is nothing to mark, of objects with "quote", the words copied '
            'exactly from the text; "before", the few words just before them; and "label"'
        )

    def answer_schema(self) -> dict[str, object]:
        text = {"type": "string"}
        fields = {"quote": text, "before": text, "label": text | {"enum": self.label_names}}
        span = {"properties": fields, "required": list(fields), "additionalProperties": False}
        return {"type": "array", "items": {"type": "object", **span}}

    def parse_answer(self, given: Any, content: Content) -> list[StoredSpan]:
        try:
            found = [_imported(span, content.text) for span in _as_list(given)]
        except (TypeError, KeyError):
            raise ValueError(
                message(
                    "spans_misshapen",
                    "spans must be a list such as {example}, with at most {limit}",
                    example=EXAMPLE,
                    limit=MAX_SPANS,
                )
            ) from None
        for start, end, _ in found:
            if not (type(start) is type(end) is int and 0 <= start < end <= len(content.text)):
                raise ValueError(
                    message(
                        "span_out_of_range",
                        "the span from {start} to {end} is not within "
                        "the text's {length} characters",
                        start=str(start),
                        end=str(end),
                        length=len(content.text),
                    )
                )
        return _answer(mark._replace(label=self.label_named(mark.label)) for mark in found)

    def read_vote(self, reply: ParsedReply, content: Content, words: Mapping[str, str]) -> Vote:
        from blindcal.schemes.reading.reader import own_objects  # slow to load

        name, lists = fold(self.name), []
        for found in own_objects(reply, content):
            own = found[name] if isinstance(found.get(name), dict) else found
            lists += values_in(own, [self.answer_key], [name], OTHER_KEYS)
        # A bare JSON list leaves its objects, with only brackets and commas between them.
        if "".join(reply.prose.replace(",", "").split()) == "[]" and not any(
            isinstance(each, list) for each in lists
        ):
            lists = [reply.objects]
        if not lists:
            return NO_ANSWER
        if any(each != lists[0] for each in lists):
            return CONFLICTING
        try:
            return self._locate(_as_list(lists[0]), content.text, words)
        except (TypeError, KeyError, ValueError, AttributeError):
            return NOT_ON_OFFER

    def reduce(self, votes: list[Vote], rules: Rules) -> Verdict:
        """The clusters that most votes contain; confidence is the share of votes for just those."""
        cast = [marks(vote.label) for vote in votes if vote.label is not None]
        if not cast:
            return Verdict(votes)
        clusters = self._clusters(cast, rules.seed)
        kept = [
            (mark, voters)
            for mark, voters in clusters
            if carried(len(voters), len(cast), digest(rules.seed, mark))
        ]
        agreeing = sum(
            len(own) == len(kept) and all(voter in voters for _, voters in kept)
            for voter, own in enumerate(cast)
        )
        uses = {n: sum(any(m.label == n for m in own) for own in cast) for n in self.label_names}
        shares = [
            SpanCluster(start=start, end=end, label=label, confidence=len(voters) / len(votes))
            for (start, end, label), voters in clusters
        ]
        return Verdict(
            votes,
            _answer(mark for mark, _ in kept),
            agreeing / len(votes),
            any(2 * len(voters) == len(cast) for _, voters in clusters),
            {name: count / len(votes) for name, count in uses.items()},
            {"clusters": shares},
        )

    def for_any_item(self, answer: Any) -> Any:
        return []  # offsets mean nothing in another text

    def majority(self, answers: Sequence[Any]) -> Any:
        """Merging people's spans would make a label that nobody gave, so the first one counts."""
        return answers[0]

    def supports(self, requirement: str) -> bool:
        return False

    def from_export(self, choice: Callable[[], object], spans: Callable[[], object]) -> object:
        return spans()

    def match(self, given: list[Mark], wanted: list[Mark]) -> list[tuple[int, int]]:
        """The places of the spans that pair off, one to one."""
        return best_matching([[g.iou(w) for w in wanted] for g in given], self.min_iou)

    def credit(self, given: Any, wanted: Any) -> float:
        """The item's own F1, since two people rarely mark the very same characters."""
        spans = len(given) + len(wanted)
        return 2 * len(self.match(marks(given), marks(wanted))) / spans if spans else 1.0

    def labels_in(self, answer: list[StoredSpan]) -> set[str]:
        return {span["label"] for span in answer}

    def category(self, answer: list[StoredSpan]) -> str:
        return "some spans" if answer else "no span"

    def describe(self, answer: list[StoredSpan], content: Content) -> str:
        quoted = (f"{label}: “{content.text[start:end]}”" for start, end, label in marks(answer))
        return "; ".join(quoted) or message("no_span_marked", "(no span)")

    def _locate(self, quoted: list[dict[str, Any]], text: str, words: Mapping[str, str]) -> Vote:
        found: list[Mark] = []
        lost = ambiguous = 0
        for span in quoted:
            label = words.get(word_of(span["label"])) or self.label_named(span["label"])
            places = places_of(span.get("quote") or span["text"], span.get("before") or "", text)
            # Quoted again under the same label, it means the next place.
            free = [Mark(*place, label) for place in places if Mark(*place, label) not in found]
            found += free[:1]
            lost += not places
            ambiguous += len(free) > 1
        if lost and not found:
            return Vote(unreadable="quotes not in the text", lost_quotes=lost)
        return Vote(_answer(found), lost_quotes=lost, ambiguous_quotes=ambiguous)

    def _clusters(self, cast: list[list[Mark]], seed: str) -> list[tuple[Mark, set[int]]]:
        """Each has a centre and at most one span from each vote. The best supported go first."""
        left = [set(own) for own in cast]

        def members(centre: Mark) -> dict[int, Mark]:
            nearest = {
                voter: max(own, key=lambda mark: (centre.iou(mark), mark))
                for voter, own in enumerate(left)
                if own
            }
            return {v: mark for v, mark in nearest.items() if centre.iou(mark) >= self.min_iou}

        def support(centre: Mark) -> tuple[int, float, str]:
            overlaps = sorted(map(centre.iou, members(centre).values()))
            return len(overlaps), sum(overlaps), digest(seed, centre)

        clusters = []
        for centre in sorted(set().union(*left), key=support, reverse=True):
            if any(centre in own for own in left):
                taken = members(centre)
                for voter, mark in taken.items():
                    left[voter].remove(mark)
                clusters.append((centre, set(taken)))
        return sorted(clusters, key=lambda cluster: cluster[0])


def _as_list(given: Any) -> list[Any]:
    """Raises TypeError for anything but a list, or one written as JSON, or the word none."""
    if isinstance(given, str):
        try:
            given = [] if fold(given) == "none" else json.loads(given)
        except (ValueError, RecursionError):
            raise TypeError from None
    if not isinstance(given, list) or len(given) > MAX_SPANS:
        raise TypeError
    return given


def _imported(span: Any, text: str) -> Mark:
    """Also from doccano's forms: `[start, end, label]`, or `start_offset` and `end_offset`."""
    if isinstance(span, list):
        return Mark(*span)
    start, end = (span[key if key in span else f"{key}_offset"] for key in ("start", "end"))
    words = span.get("text")
    if isinstance(words, str) and words.strip() and type(start) is type(end) is int:
        start, end = place_of(words, start, end, text)
    return Mark(start, end, span["label"])


def _answer(found: Iterable[Mark]) -> list[StoredSpan]:
    return [
        StoredSpan(start=start, end=end, label=label) for start, end, label in sorted(set(found))
    ]
