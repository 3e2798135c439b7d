"""How many items and replies were counted, and what became of the rest."""

from collections import Counter
from operator import attrgetter

from blindcal.analysis.agreement.constant_judge import constant_verdict
from blindcal.analysis.base import Finding
from blindcal.analysis.calibration.confidence import NO_CALLS
from blindcal.analysis.disputed import disputed_items
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import Message, message
from blindcal.schemes.votes import Verdict
from blindcal.stats.figure import Figure
from blindcal.stats.proportion import proportion

NOTHING_JUDGED = message("no_item_judged", "No item was judged.")
ALL_JUDGED = message("count_of_judged_items", "A count of all judged items, so it has no interval.")
NO_REPLIES = message("no_replies", "There are no replies.")
ALL_VOTES = message("count_of_votes", "A count of all votes, so it has no interval.")


class LabelCounts(Finding):
    sampled: int
    labelled: int
    tied: int
    gold: int
    raters: int
    blind_labels: int
    imported_labels: int
    unblinded_labels: int
    revised_labels: int
    carried_labels: int
    skips: int
    only_skipped: int
    disputed: int
    adjudicated: int
    adjudicated_by_a_party: int


class Basis(Finding):
    """What a judge's figures rest on, as far as that limits a verdict."""

    gold: int
    compared: int
    groups: int
    gap: Message | None
    interim: bool
    examples: int = 0
    stale: Message | None = None
    """How the judge's model has changed since it gave its replies."""
    drop: Message | None = None
    """What a later spot check found, if the judge did clearly worse in it."""
    changed: Message | None = None
    """What a later batch found, if the judge erred differently in it."""
    constant: Message | None = None
    """Set where the judge gave every item the same verdict, and people did not."""
    unfitted: Message | None = None
    """Set for a jury that has no weights, and so no verdicts."""


class ReplyCounts(Finding):
    """Over all the items that the judge was given."""

    votes: int
    first_try_rate: Figure
    asked_again: int
    abstained: int
    unreadable: dict[str, int]
    lost_quotes: int
    ambiguous_quotes: int


class Funnel(Finding):
    """All items, each loss in the order that it happens, and what is left."""

    all: int
    not_sampled: int
    examples: int = 0
    unlabelled: int
    tied_gold: int
    no_reply: int
    unreadable: int
    abstained: int
    inconsistent: int
    counted: int


def count_labels(question: Question) -> LabelCounts:
    answers = [answer for item in question.sample for answer in question.answers_to(item)]
    given, skips = [answer.blindness for answer in answers], question.evidence.skips
    return LabelCounts(
        sampled=len(question.sample),
        labelled=len(question.answers),
        tied=len(question.decisions) - len(question.gold),
        gold=len(question.gold),
        raters=len(question.raters),
        blind_labels=given.count("blind"),
        imported_labels=given.count("imported"),
        unblinded_labels=given.count("unblinded")
        + question.evidence.imported_unblinded[question.scheme.name],
        revised_labels=sum(answer.revised for answer in answers),
        carried_labels=sum(answer.carried for answer in answers),
        skips=skips.total(),
        only_skipped=len(skips.keys() - question.answers.keys()),
        disputed=len(disputed_items(question)),
        adjudicated=len(question.adjudications),
        adjudicated_by_a_party=sum(
            key in question.by_person.get(label.rater, ())
            for key, label in question.adjudications.items()
        ),
    )


def basis_of(question: Question, judge: JudgeFacts) -> Basis:
    evidence, comparison = question.evidence, question.compare(judge)
    basis = Basis(
        gold=len(question.gold),
        compared=len(comparison.keys),
        groups=comparison.design.group_count,
        gap=comparison.design.gap,
        interim=evidence.interim,
        # Examples chosen before any result was seen take no errors away on purpose.
        examples=evidence.example_count if judge.name in evidence.tuned_judges else 0,
        stale=judge.stale,
        constant=constant_verdict(question, judge),
    )
    why = question.why_no_verdicts(judge) if judge.is_jury else None
    return basis.model_copy(update={"unfitted": why}) if why else basis


def labelled_coverage(question: Question, judge: JudgeFacts) -> Figure:
    return proportion(question.compare(judge).answered, question.gold_design)


def judged_coverage(question: Question, judge: JudgeFacts) -> Figure:
    asked, verdicts = question.asked_of(judge), question.verdicts(judge)
    if not asked:
        return Figure(note=NOTHING_JUDGED)
    share = sum(item.key in verdicts for item in asked) / len(asked)
    return Figure(share, n=len(asked), note=ALL_JUDGED)


def count_replies(question: Question, judge: JudgeFacts) -> ReplyCounts:
    return question.once(_count_replies, judge)


def _count_replies(question: Question, judge: JudgeFacts) -> ReplyCounts:
    verdicts = {} if judge.is_jury else question.all_verdicts(judge)
    votes = [vote for verdict in verdicts.values() for vote in verdict.votes]
    troubled = [vote for vote in votes if vote.unreadable or vote.asked_again]
    first_try = Figure(note=NO_CALLS if judge.is_jury else NO_REPLIES)
    if votes:
        first_try = Figure((len(votes) - len(troubled)) / len(votes), n=len(votes), note=ALL_VOTES)
    return ReplyCounts(
        votes=len(votes),
        first_try_rate=first_try,
        asked_again=sum(vote.asked_again for vote in troubled),
        abstained=sum(map(attrgetter("abstained"), votes)),
        unreadable=dict(Counter(filter(None, (v.unreadable for v in troubled))).most_common()),
        lost_quotes=sum(map(attrgetter("lost_quotes"), votes)),
        ambiguous_quotes=sum(map(attrgetter("ambiguous_quotes"), votes)),
    )


def funnel_of(question: Question, judge: JudgeFacts) -> Funnel:
    evidence, verdicts = question.evidence, question.all_verdicts(judge)
    fates = Counter(fate_of(verdicts.get(key)) for key in question.gold)
    return Funnel(
        all=len(evidence.items),
        not_sampled=len(evidence.items) - len(question.sample) - evidence.example_count,
        examples=evidence.example_count,
        unlabelled=len(question.sample) - len(question.decisions),
        tied_gold=len(question.decisions) - len(question.gold),
        no_reply=fates["no_reply"],
        unreadable=fates["unreadable"],
        abstained=fates["abstained"],
        inconsistent=fates["inconsistent"],
        counted=fates["counted"],
    )


def fate_of(verdict: Verdict | None) -> str:
    if verdict is None:
        return "no_reply"
    if verdict.label is not None:
        return "counted"
    if verdict.is_inconsistent:
        return "inconsistent"
    if any(vote.abstained for vote in verdict.votes):
        return "abstained"
    return "unreadable" if any(vote.unreadable for vote in verdict.votes) else "no_reply"
