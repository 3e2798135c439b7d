"""Each labelled item beside every judge's answer, so that any count can lead to its items."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any, Self

from blindcal.analysis.agreement.breakdowns import common_groupings, slices_of
from blindcal.analysis.base import Finding
from blindcal.analysis.coverage import fate_of
from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.digest import digest
from blindcal.files.table import as_text
from blindcal.items.content import Content
from blindcal.items.style import Style
from blindcal.schemes.base import Scheme
from blindcal.schemes.reply import ParsedReply
from blindcal.schemes.votes import Verdict, Vote

REASON_KEYS = ("reason", "reasoning", "explanation", "rationale", "justification")


class GivenReason(Finding):
    vote: str
    order: str
    reason: str


class JudgeAnswer(Finding):
    outcome: str
    """`correct`, `wrong`, `undecided` without a human label, or why there is no verdict.

    A score that has no threshold is `scored`.
    """
    verdict: str | None = None
    labels: list[str] = []
    confidence: float | None = None
    score: float | None = None
    votes: dict[str, int] = {}
    quoted: str | None = None
    """The verdict in full, which for spans quotes the item."""
    reasons: list[GivenReason] = []

    @property
    def gist(self) -> tuple[str, str | None, tuple[str, ...], float | None]:
        """All that its badge shows."""
        return self.outcome, self.verdict, tuple(self.labels), self.score

    @property
    def explanations(self) -> list[GivenReason]:
        """Those for the verdict come first. A reply that is only the vote explains nothing."""
        given = [each for each in self.reasons if each.reason != each.vote]
        return sorted(given, key=lambda each: each.vote != self.verdict)


class LabelledItem(Finding):
    item: str
    gold: str | None
    """The human label, or null where people tied."""
    labels: list[str]
    people: dict[str, int]
    slices: dict[str, str]
    groups: dict[str, list[str]] = {}
    """What else the report counts it under: its raters, systems, traits and breakdowns."""
    judges: dict[str, JudgeAnswer]
    content: Content | None
    quoted: str | None

    @property
    def errors(self) -> dict[str, JudgeAnswer]:
        return {name: each for name, each in self.judges.items() if each.outcome == "wrong"}

    def how_telling(self, judge: str | None = None) -> tuple[float, int, str]:
        """Confident errors first; then where people agreed; then at random, to be typical."""
        errors = [each for name, each in self.errors.items() if judge in (None, name)]
        surest = max((each.confidence or 0 for each in errors), default=-1)
        return -surest, len(self.people), digest(self.item)

    def without_text(self) -> Self:
        """For sharing. The judges' reasons go too, since they quote the item."""
        silent: dict[str, Any] = {"quoted": None, "reasons": []}
        judges = {name: each.model_copy(update=silent) for name, each in self.judges.items()}
        return self.model_copy(update={"content": None, "quoted": None, "judges": judges})


def list_items(question: Question) -> list[LabelledItem]:
    """Only those that nobody has still to label, so that showing one unblinds nobody."""
    keys, scheme = [key for key in question.answers if question.is_done(key)], question.scheme
    groups, listed = _groups(question, keys), []
    for key in keys:
        item, gold = question.items[key], question.gold.get(key)
        people = Counter(scheme.category(answer.value) for answer in question.answers[key])
        listed.append(
            LabelledItem(
                item=key,
                gold=None if gold is None else scheme.category(gold),
                labels=[] if gold is None else sorted(scheme.labels_in(gold)),
                people=dict(people.most_common()),
                slices=slices_of(question, item),
                groups=groups[key],
                judges={j.name: answer_of(question, j, item) for j in question.evidence.judges},
                content=item.content,
                quoted=None if gold is None else scheme.describe(gold, item.content),
            )
        )
    return listed


def _groups(question: Question, keys: list[str]) -> dict[str, dict[str, list[str]]]:
    groups: dict[str, dict[str, list[str]]] = defaultdict(dict)
    own = section_for(question.scheme.kind).groupings(question, keys)
    for kind, _, values in (*common_groupings(question, keys), *own):
        for key, value in zip(keys, values, strict=True) if kind != "slice" else ():
            groups[key][kind] = [value]
    styles = {key: question.styles_of(question.items[key]) for key in keys}
    plain = Style(median([each[0].length for each in styles.values()] or [0]), 0, 0, 0)
    for key in keys:
        groups[key] |= {
            "rater": [answer.rater for answer in question.answers[key]],
            "system": question.systems_of(question.items[key]),
            "trait": list(_traits(styles[key], plain)),
        }
    return groups


def _traits(styles: list[Style], plain: Style) -> Iterator[str]:
    """Those in which a pair's answers differ, or of which one text has more than a plain one."""
    for trait, usual, *amounts in zip(Style._fields, plain, *styles, strict=True):
        if amounts[0] > usual if len(amounts) == 1 else amounts[0] != amounts[1]:
            yield trait


def answer_of(question: Question, judge: JudgeFacts, item: ItemFacts) -> JudgeAnswer:
    scheme, gold = question.scheme, question.gold.get(item.key)
    found = question.all_verdicts(judge).get(item.key)
    verdict = found or Verdict([])

    names = [_name_of(scheme, vote) for vote in verdict.votes]
    of_members = (question.all_verdicts(each).get(item.key) for each in judge.members if found)
    cast = [scheme.category(each.label) for each in of_members if each and each.label is not None]
    votes = dict(Counter(cast if judge.is_jury else names).most_common())
    replies = judge.replies.get(scheme.name, {}).get(item.key, [])
    one_of_each = {
        (name, vote.order): text
        for name, vote, text in zip(names, verdict.votes, replies, strict=False)
    }
    reasons = [
        GivenReason(vote=vote, order=order, reason=reason)
        for (vote, order), text in one_of_each.items()
        if text and (reason := reason_in(text))
    ]
    score: dict[str, Any] = {} if verdict.score is None else {"score": verdict.score}
    if verdict.label is None:
        outcome = "scored" if score else fate_of(found)
        return JudgeAnswer(outcome=outcome, votes=votes, reasons=reasons, **score)
    is_correct = gold is not None and scheme.credit(verdict.label, gold) == 1
    return JudgeAnswer(
        outcome="undecided" if gold is None else "correct" if is_correct else "wrong",
        verdict=verdict.detail.get("outcome") or scheme.category(verdict.label),
        labels=sorted(scheme.labels_in(verdict.label)),
        confidence=verdict.confidence,
        votes=votes,
        quoted=scheme.describe(verdict.label, item.content),
        reasons=reasons,
        **score,
    )


def _name_of(scheme: Scheme, vote: Vote) -> str:
    if vote.score is not None:
        return as_text(vote.score)
    if vote.label is None:
        return "(abstained)" if vote.abstained else "(unreadable)"
    return scheme.category(vote.label)


def reason_in(text: str) -> str:
    reply = ParsedReply.parse(text)
    return "\n".join(filter(None, [*map(str, reply.values(REASON_KEYS)), reply.prose]))
