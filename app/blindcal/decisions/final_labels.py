"""The best label that there is for each item, and where it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from blindcal.analysis.doubts import Fate, fates_of
from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.decisions.results import JudgeResult, RunResult
from blindcal.decisions.standing import Standing
from blindcal.errors import InputError
from blindcal.messages import message, sentences
from blindcal.schemes.votes import Verdict

NONE = message("no_judges_listed", "none")


@dataclass(frozen=True)
class FinalLabel:
    item_id: str
    scheme: str
    label: object
    source: str
    confidence: float | None = None
    certified: bool | None = None
    """The report says that this verdict can be auto-accepted. It is not the judge's standing."""
    standing: Standing | None = None
    """The judge's, where the label is a verdict."""
    warning: str | None = None
    outcome: str | None = None
    """For a pair's verdict: what the two orders gave together, and what each gave."""
    verdict_ab: str | None = None
    verdict_ba: str | None = None
    score: float | None = None
    doubt: Fate | None = None
    """What became of a human label that was sent to adjudication after a verdict was seen."""


def final_labels(
    evidence: Evidence, report: RunResult | None, judge_name: str | None, *, is_batch: bool = False
) -> Iterator[FinalLabel]:
    """The human label first; then what a broken rule decides; then the verdict."""
    names = {judge.name for judge in evidence.judges}  # a batch may lack one of the report's
    for scheme in evidence.settings.schemes:
        question, found = Question(evidence, scheme), report and report.schemes[scheme.name]
        ranked = found.by_agreement if found else []  # the calls are paid for, so cost has no say
        best = next((name for name, _ in ranked if name in names), None)
        judge = _judge(evidence, judge_name or best)
        result = found.judges[judge.name] if found and judge else None
        # These labels have no weights, so thresholds and juries are the report's, not fitted here.
        threshold, fit = (result.threshold, result.jury_fit) if result else (None, None)
        judge = judge and judge.frozen_at(scheme.name, threshold, fit)
        verdicts = question.all_verdicts(judge) if judge else {}
        fates, doubts = fates_of(question), evidence.doubts.get(scheme.name, {})
        for item in evidence.items:
            verdict = verdicts.get(item.key) or Verdict([])
            failed = [*map(bool, evidence.broken_rules.get(item.key, []))]
            ruled = scheme.overruled(verdict.label, failed) if failed else verdict.label
            final = partial(
                FinalLabel, item.key, scheme.name, score=verdict.score, doubt=fates.get(item.key)
            )
            doubt = doubts.get(item.key)
            if doubt and doubt.unblinded and not doubt.is_decided:
                yield final(doubt.unblinded.value, "adjudication")
            elif item.key in question.gold:
                source = "adjudication" if item.key in question.adjudications else "people"
                yield final(question.gold[item.key], source)
            elif ruled != verdict.label:
                yield final(ruled, "rule")
            elif judge and verdict.label is not None:
                label = final(ruled, f"judge: {judge.name}", verdict.confidence)
                yield _with_orders(_vouched_for(label, verdict, result, is_batch), verdict)
            else:
                yield _with_orders(final(None, "none"), verdict)


def _vouched_for(
    label: FinalLabel, verdict: Verdict, result: JudgeResult | None, is_batch: bool
) -> FinalLabel:
    if result is None:
        return label
    threshold, certified = result.auto_accept_threshold, None
    if threshold is not None and not is_batch:  # it was verified only on the calibration's items
        is_luck = verdict.split or verdict.is_inconsistent
        certified = not is_luck and (verdict.confidence or 0) >= threshold - 1e-9
    caution = result.auto_accept_warning if certified else None
    warning = str(sentences(result.verdict.stale, *result.verdict.warnings, caution)) or None
    return replace(label, certified=certified, standing=result.verdict.standing, warning=warning)


def _with_orders(label: FinalLabel, verdict: Verdict) -> FinalLabel:
    if not (by_order := verdict.detail.get("by_order")):
        return label
    first, second = by_order.get("ab"), by_order.get("ba")
    return replace(label, outcome=verdict.detail["outcome"], verdict_ab=first, verdict_ba=second)


def _judge(evidence: Evidence, name: str | None) -> JudgeFacts | None:
    by_name = {judge.name: judge for judge in evidence.judges}
    if name and name not in by_name:
        raise InputError(
            message(
                "no_such_judge_to_export",
                "This run has no judge named {name}. It has {judges:commas}.",
                name=name,
                judges=list(by_name) or [NONE],
            )
        )
    return by_name[name] if name else next(iter(by_name.values()), None)
