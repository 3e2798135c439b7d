"""A batch's rates: corrected from its own labels or, without any, carried over."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from blindcal.analysis.batches.errors import ThenAndNow, can_carry, count_checks
from blindcal.analysis.batches.result import BatchJudge, BatchQuestion, CarryOver
from blindcal.analysis.batches.shifts import direction_of, measure_shifts
from blindcal.analysis.evidence import Evidence
from blindcal.analysis.question import Answer, Question
from blindcal.analysis.rates import Rate, measure_mean_rating, measure_rates
from blindcal.analysis.scores import failing_label
from blindcal.messages import Message, message, plural, sentences
from blindcal.schemes.base import Scheme
from blindcal.stats.design import TAIL
from blindcal.stats.figure import Figure

ASSUMED = message(
    "batch_rate_assumed",
    "This assumes that the judge errs as it did in calibration. No label of this batch tests that.",
)
ASSUMED_RANDOM = message(
    "batch_rate_assumed_random",
    "It also assumes that the calibration's imported labels were a random sample.",
)
FROM_TUNED = message(
    "batch_rate_from_tuned",
    "The judge was tuned on the calibration's labels, so it may err more on new items than this "
    "rate allows for. Label a sample of this batch, or calibrate on a fresh sample.",
)
PARTLY_LABELLED = message(
    "batch_partly_labelled", "Only {labelled:,} of the {size:,} sampled items are labelled."
)
NOT_FROM_STALE = message(
    "batch_not_carried_stale",
    "No rate is carried over, as the calibration is stale for this judge. {change}",
)
NOT_FOR_MANY_LABELS = message(
    "batch_not_carried_many_labels",
    "A rate is not carried over on a scale or a choice among more than two labels. Label a sample "
    "of this batch to correct it.",
)
NO_VERDICTS = message("batch_no_verdicts", "The judge gave no verdict on any item of this batch.")
UNTESTED = message(
    "batch_untested", "No label of this batch tests whether the judge errs as it did before."
)
NOT_YET_TESTED = message(
    "batch_not_yet_tested",
    "Whether the judge errs as it did before is checked once, when labelling ends.",
)
NOT_COMPARABLE = message(
    "batch_not_comparable",
    "Too few labelled items have a verdict to check whether the judge errs as it did before.",
)
NO_CHANGE_SEEN = plural(
    "batch_no_change_seen",
    "No change in the judge's errors was detected in {count:,} new label. A small sample can "
    "miss a change.",
    "No change in the judge's errors was detected in {count:,} new labels. A small sample can "
    "miss a change.",
)
CHANGED = message(
    "batch_changed",
    "The judge errs differently than it did in calibration. Run a full calibration on new items.",
)
CHANGED_HOW = message(
    "batch_changed_how",
    "The judge errs differently than it did in calibration. {direction} Run a full calibration on "
    "new items.",
)
REPEATS = message(
    "batch_repeats",
    "This batch repeats “{batch}”: it has the same items and verdicts. It says nothing about how "
    "the judge has done since.",
)


@dataclass(frozen=True)
class BatchEvidence:
    calibration: Evidence
    batch: Evidence
    """Its judges have their calibrated names, and their thresholds are frozen."""
    stale: Mapping[tuple[str, str], Message]
    """By question and judge, why the calibration was out of date before this batch."""
    repeats: str | None = None


def measure_batch(evidence: BatchEvidence) -> dict[str, BatchQuestion]:
    old, new = evidence.calibration, evidence.batch
    calibrated = {judge.name: judge for judge in old.judges}
    # The checks share one chance of a false alarm, however many judges and labels there are.
    checks = len(new.judges) * sum(map(count_checks, new.settings.schemes))
    found = {}
    for scheme in new.settings.schemes:
        then, now = Question(old, scheme), Question(new, scheme)
        flagged = label_to_flag(scheme, then.gold.values())
        judges = {
            judge.name: _measure_judge(
                ThenAndNow(then, calibrated[judge.name], now, judge),
                evidence.stale.get((scheme.name, judge.name)),
                TAIL / checks,
                flagged,
                evidence.repeats,
            )
            for judge in new.judges
        }
        found[scheme.name] = BatchQuestion(flagged_label=flagged, judges=judges)
    return found


def label_to_flag(scheme: Scheme, golds: Iterable[Answer]) -> str | None:
    if failing := failing_label(scheme):
        return failing
    if points := scheme.ratings:
        return min(points, key=points.__getitem__)
    given = Counter(label for gold in golds for label in scheme.labels_in(gold))
    return min(scheme.label_names, key=lambda each: (not given[each], given[each]), default=None)


def _measure_judge(
    both: ThenAndNow, stale: Message | None, tail: float, flagged: str | None, repeats: str | None
) -> BatchJudge:
    now, judge = both.now, both.judge
    rates, rating = now.once(measure_rates, judge), measure_mean_rating(now, judge)
    source: Literal["new_labels", "calibration"] | None
    if now.gold:
        source, size = "new_labels", len(now.sample)
        if (labelled := len(now.answers)) < size:
            partly = PARTLY_LABELLED(labelled=labelled, size=size)
            rates = {label: _noting(rate, partly) for label, rate in rates.items()}
            rating = rating and _noting(rating, partly)
    else:
        rates = {label: _with(rate, _carried(both, label, stale)) for label, rate in rates.items()}
        rating = rating and _with(rating, Figure(note=NOT_FOR_MANY_LABELS))
        is_carried = any(rate.corrected.value is not None for rate in rates.values())
        source = "calibration" if is_carried else None
    carry_over, note = _check(both, tail)
    if repeats and carry_over != "changed":  # old verdicts can show a change, but no recovery
        carry_over, note = "untested", None
    errors = [] if carry_over == "untested" else measure_shifts(both, flagged)
    if direction := direction_of(errors) if carry_over == "changed" else None:
        note = CHANGED_HOW(direction=direction)
    has_answer = now.labels_of(judge).keys() | now.scores_of(judge).keys()
    return BatchJudge(
        rates=rates,
        mean_rating=rating,
        corrected_from=source,
        new_labels=len(now.answers),
        carry_over=carry_over,
        note=sentences(
            now.why_no_verdicts(judge), REPEATS(batch=repeats) if repeats else None, note
        ),
        errors=errors,
        direction=direction,
        without_verdict=len(now.evidence.items) - len(has_answer),
    )


def _carried(both: ThenAndNow, label: str, stale: Message | None) -> Figure:
    if stale:
        return Figure(note=NOT_FROM_STALE(change=stale))
    if not can_carry(both.now.scheme):
        return Figure(note=NOT_FOR_MANY_LABELS)
    if not both.now.labels_of(both.judge):
        return Figure(note=NO_VERDICTS)
    found = both.carried(label)
    if found.value is None:
        return found
    picked = None if both.then.is_known_random else ASSUMED_RANDOM
    tuned = FROM_TUNED if both.calibrated.name in both.then.evidence.tuned_judges else None
    return replace(found, note=sentences(ASSUMED, picked, tuned, found.note))


def _check(both: ThenAndNow, tail: float) -> tuple[CarryOver, Message | None]:
    """Checking after every label would raise false alarms, so it waits for the last."""
    now = both.now
    if now.evidence.interim:
        return "untested", NOT_YET_TESTED
    if not both.can_be_checked:
        return "untested", NOT_COMPARABLE if now.answers else UNTESTED
    if both.at(tail).has_changed:
        return "changed", CHANGED
    return "no_change_seen", NO_CHANGE_SEEN(count=len(both.new.keys))


def _with(rate: Rate, corrected: Figure) -> Rate:
    return rate.model_copy(update={"corrected": corrected, "labels_worth": None})


def _noting(rate: Rate, note: Message) -> Rate:
    noted = replace(rate.corrected, note=sentences(note, rate.corrected.note))
    return rate.model_copy(update={"corrected": noted})
