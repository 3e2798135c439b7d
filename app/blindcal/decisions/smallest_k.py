"""Tests the requirements again with fewer of a judge's stored votes."""

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.fewer_votes import sizes_below, subsets, with_fewer_votes
from blindcal.analysis.findings import QuestionFindings, remeasure
from blindcal.analysis.question import Question
from blindcal.decisions.standing import hold_again
from blindcal.messages import Message
from blindcal.stats.figure import Figure


class TriedK(Finding):
    """On the items that are not held out."""

    k: int
    subsets: int
    is_enough: bool
    """Every subset of the votes meets every requirement."""
    agreement: Figure
    """The headline figure of the subset that fell short, or else of the weakest subset."""
    reason: Message | None = None
    """Why it is not enough."""


def try_fewer_votes(
    question: Question, judge: JudgeFacts, found: QuestionFindings
) -> list[TriedK] | None:
    """From the judge's own k downwards, until one is not enough. Stopping there keeps a smaller k
    from passing by luck. None where there is nothing to try."""
    k, name = judge.provenance.k or 1, question.scheme.name
    if k == 1 or judge.reduce is None:
        return None
    whole = k * len(question.scheme.orders)
    if any(len(each.votes) != whole for each in judge.verdicts[name].values()):
        return None  # which vote is missing is not stored
    tried = []
    for size in (k, *sizes_below(k)):
        tried.append(_try(question, judge, found, size))
        if not tried[-1].is_enough:
            break
    return tried


def _try(question: Question, judge: JudgeFacts, found: QuestionFindings, size: int) -> TriedK:
    k, figures = judge.provenance.k or 1, []
    count = 1 if size == k else len(subsets(k, size))
    for each in [judge] if size == k else with_fewer_votes(question, judge, size):
        measured = remeasure(question if each is judge else question.afresh(), each)
        figures.append(measured.figure(found.section.headline))
        result = hold_again(question.config.requirements, found, measured)
        if result.status != "pass":
            why = result.reasons[0]
            return TriedK(k=size, subsets=count, is_enough=False, agreement=figures[-1], reason=why)
    weakest = min(figures, key=lambda figure: figure.value or 0)
    return TriedK(k=size, subsets=count, is_enough=True, agreement=weakest)
