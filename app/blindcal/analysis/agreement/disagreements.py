"""A row for each judge and item on which it differs from the human label, as files list them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest

from blindcal.analysis.base import Finding
from blindcal.analysis.items import GivenReason, JudgeAnswer, LabelledItem, list_items
from blindcal.analysis.question import Question
from blindcal.digest import digest
from blindcal.items.content import Content

MOST_IN_THE_JSON = 40
FEWEST_TO_SHARE = 3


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


class Disagreement(ErrorKind):
    item: str
    confidence: float | None
    """Null for a judge that gives scores."""
    score: float | None = None
    votes: dict[str, int]
    people: dict[str, int]
    text: DisagreementText | None
    """Null in a report for sharing."""


class Tally(ErrorKind):
    count: int


class SharedError(Finding):
    gold: str
    verdict: str
    count: int


class Disagreements(Finding):
    count: int
    on_finished_items: int
    shown: list[Disagreement]
    tallies: list[Tally] = []
    """How many there are of each kind on finished items, shown or not."""
    shared: list[SharedError] = []
    """With three judges or more: the errors that all of them make. The human label may be wrong."""

    def without_item_text(self) -> "Disagreements":
        shown = [each.model_copy(update={"text": None}) for each in self.shown]
        return self.model_copy(update={"shown": shown})


def disagreements_in(items: Iterable[LabelledItem]) -> list[Disagreement]:
    """The most confident first."""
    found = [_describe(item, *error) for item in items for error in item.errors.items()]
    return sorted(found, key=_how_telling)


def items_behind(disagreements: Iterable[Disagreement]) -> list[LabelledItem]:
    """For a report that was stored with only its disagreements."""
    by_item: dict[str, list[Disagreement]] = defaultdict(list)
    for each in disagreements:
        by_item[each.item].append(each)
    return [
        LabelledItem(
            item=first.item,
            gold=first.gold,
            labels=[first.gold],
            people=first.people,
            slices=first.slices,
            judges={each.judge: _as_answer(each) for each in (first, *others)},
            content=first.text.content if first.text else None,
            quoted=first.text.gold if first.text else None,
        )
        for first, *others in by_item.values()
    ]


def summarise_disagreements(question: Question) -> Disagreements:
    listed, by_judge = disagreements_in(question.once(list_items)), defaultdict(list)
    for each in listed:
        by_judge[each.judge].append(each)
    # Judges take turns, so that the worst one does not fill the list.
    turns = [each for turn in zip_longest(*by_judge.values()) for each in turn if each]
    kinds = Counter((d.judge, d.gold, d.verdict, tuple(d.slices.items())) for d in listed)
    return Disagreements(
        count=sum(int((~question.compare(each).right).sum()) for each in question.evidence.judges),
        on_finished_items=len(listed),
        shown=sorted(turns[:MOST_IN_THE_JSON], key=_how_telling),
        tallies=[
            Tally(judge=judge, gold=gold, verdict=verdict, slices=dict(slices), count=count)
            for (judge, gold, verdict, slices), count in kinds.most_common()
        ],
        shared=_shared(
            question.once(list_items), [j.name for j in question.evidence.single_judges]
        ),
    )


def _shared(items: Iterable[LabelledItem], judges: list[str]) -> list[SharedError]:
    kinds: Counter[tuple[str, str]] = Counter()
    for item in items:
        verdicts = [each.verdict or "" for name, each in item.errors.items() if name in judges]
        if len(verdicts) == len(judges) >= FEWEST_TO_SHARE and len(set(verdicts)) == 1:
            kinds[item.gold or "", verdicts[0]] += 1
    return [SharedError(gold=g, verdict=v, count=count) for (g, v), count in kinds.most_common()]


def _how_telling(disagreement: Disagreement) -> tuple[float, int, str]:
    """Then where people agreed; then at random, so that the first few are typical."""
    return -(disagreement.confidence or 0), len(disagreement.people), digest(disagreement.item)


def _describe(item: LabelledItem, judge: str, answer: JudgeAnswer) -> Disagreement:
    text = None
    if content := item.content:
        gold, verdict = item.quoted or "", answer.quoted or ""
        text = DisagreementText(content=content, gold=gold, verdict=verdict, reasons=answer.reasons)
    return Disagreement(
        item=item.item,
        judge=judge,
        gold=item.gold or "",
        verdict=answer.verdict or "",
        confidence=answer.confidence,
        **({} if answer.score is None else {"score": answer.score}),
        votes=answer.votes,
        people=item.people,
        slices=item.slices,
        text=text,
    )


def _as_answer(disagreement: Disagreement) -> JudgeAnswer:
    text = disagreement.text
    return JudgeAnswer(
        outcome="wrong",
        verdict=disagreement.verdict,
        labels=[disagreement.verdict.replace("inconsistent", "tie")],
        confidence=disagreement.confidence,
        votes=disagreement.votes,
        quoted=text.verdict if text else None,
        reasons=text.reasons if text else [],
    )
