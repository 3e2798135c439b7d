"""The items on which a judge and the human label differ, with the judge's reasons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import zip_longest

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.breakdowns import slices_of
from blindcal.analysis.question import Comparison, Question
from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.schemes.reply import ParsedReply
from blindcal.schemes.votes import Vote

MOST_IN_THE_FILE = 40
REASON_KEYS = ("reason", "reasoning", "explanation", "rationale", "justification")


class GivenReason(Finding):
    vote: str
    order: str
    reason: str


class DisagreementText(Finding):
    """All that quotes the item."""

    content: Content
    gold: str
    verdict: str
    reasons: list[GivenReason]


class ErrorKind(Finding):
    judge: str
    gold: str
    verdict: str
    slices: dict[str, str]

    @property
    def facets(self) -> dict[str, list[str]]:
        """What it can be filtered by."""
        return {
            "judge": [self.judge],
            "slice": [f"{field}: {value}" for field, value in self.slices.items()],
            "cell": [f"{self.gold} → {self.verdict}"],
        }

    def matches(self, wanted: Mapping[str, str]) -> bool:
        return all(wanted[key] in values for key, values in self.facets.items() if wanted.get(key))


class Disagreement(ErrorKind):
    item: str
    confidence: float
    votes: dict[str, int]
    people: dict[str, int]
    text: DisagreementText | None
    """Null in a report for sharing."""


class Tally(ErrorKind):
    count: int


class Disagreements(Finding):
    count: int
    on_finished_items: int
    shown: list[Disagreement]
    tallies: list[Tally] = []
    """How many there are of each kind on finished items, shown or not."""

    def without_item_text(self) -> "Disagreements":
        shown = [each.model_copy(update={"text": None}) for each in self.shown]
        return self.model_copy(update={"shown": shown})


def find_disagreements(question: Question) -> list[Disagreement]:
    """The most confident first, and only on items that nobody has still to label."""
    found = [
        _describe(question, comparison, int(place))
        for comparison in map(question.compare, question.evidence.judges)
        for place in np.flatnonzero(~comparison.right)
        if question.is_done(comparison.keys[place])
    ]
    return sorted(found, key=_how_telling)


def summarise_disagreements(question: Question) -> Disagreements:
    listed, by_judge = question.once(find_disagreements), defaultdict(list)
    for each in listed:
        by_judge[each.judge].append(each)
    # Judges take turns, so that the worst one does not fill the list.
    turns = [each for turn in zip_longest(*by_judge.values()) for each in turn if each]
    kinds = Counter((d.judge, d.gold, d.verdict, tuple(d.slices.items())) for d in listed)
    return Disagreements(
        count=sum(int((~question.compare(each).right).sum()) for each in question.evidence.judges),
        on_finished_items=len(listed),
        shown=sorted(turns[:MOST_IN_THE_FILE], key=_how_telling),
        tallies=[
            Tally(judge=judge, gold=gold, verdict=verdict, slices=dict(slices), count=count)
            for (judge, gold, verdict, slices), count in kinds.most_common()
        ],
    )


def facet_options(disagreements: Iterable[ErrorKind]) -> dict[str, list[str]]:
    options = defaultdict(set)
    for each in disagreements:
        for facet, values in each.facets.items():
            options[facet].update(values)
    return {facet: sorted(values) for facet, values in options.items() if values}


def _how_telling(disagreement: Disagreement) -> tuple[float, int, str]:
    """Then where people agreed; then at random, so that the first few are typical."""
    return -disagreement.confidence, len(disagreement.people), digest(disagreement.item)


def _describe(question: Question, comparison: Comparison, place: int) -> Disagreement:
    scheme, key = question.scheme, comparison.keys[place]
    gold, verdict, item = comparison.gold[place], comparison.verdicts[place], question.items[key]

    def name(vote: Vote) -> str:
        if vote.label is None:
            return "(abstained)" if vote.abstained else "(unreadable)"
        return scheme.category(vote.label)

    replies = comparison.judge.replies.get(scheme.name, {}).get(key, [])
    one_of_each = {
        (name(v), v.order): text for v, text in zip(verdict.votes, replies, strict=False)
    }
    people = Counter(scheme.category(answer.value) for answer in question.answers[key])
    return Disagreement(
        item=key,
        judge=comparison.judge.name,
        gold=scheme.category(gold),
        verdict=verdict.detail.get("outcome") or scheme.category(verdict.label),
        confidence=comparison.confidence[place],
        votes=dict(Counter(map(name, verdict.votes)).most_common()),
        people=dict(people.most_common()),
        slices=slices_of(question, item),
        text=DisagreementText(
            content=item.content,
            gold=scheme.describe(gold, item.content),
            verdict=scheme.describe(verdict.label, item.content),
            reasons=[
                GivenReason(vote=vote, order=order, reason=reason)
                for (vote, order), text in one_of_each.items()
                if (reason := _reason_in(text))
            ],
        ),
    )


def _reason_in(text: str) -> str:
    reply = ParsedReply.parse(text)
    return "\n".join(filter(None, [*map(str, reply.values(REASON_KEYS)), reply.prose]))
