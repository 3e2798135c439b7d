"""The findings that a good headline figure hides, ranked by how far they could mislead.

Each has a size on one scale, from 0 to 1: roughly, the share by which a reader who knew only the
headline would be wrong.
"""

from collections.abc import Iterator
from math import sqrt
from statistics import NormalDist

from blindcal.analysis.agreement.breakdowns import OTHERS
from blindcal.analysis.agreement.disagreements import FEWEST_TO_SHARE
from blindcal.analysis.base import Finding
from blindcal.analysis.bias.audits import CAUSES
from blindcal.analysis.bias.pairs import POSITION
from blindcal.analysis.phrases import ITEMS, estimate
from blindcal.analysis.rates import Rate
from blindcal.answer_names import answer_name
from blindcal.decisions import watch_out_words as words
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.decisions.standing import SHAKY
from blindcal.messages import Message, sentences
from blindcal.stats.figure import Figure

MOST = 3
SMALLEST_GAP = 0.1
FEWEST_ITEMS = 5
FALSE_ALARMS = 0.05
"""The chance that any of a judge's labels and slices is called weak when none is."""
SMALLEST_SHARE = 0.02
# These have no size of their own, so each is given a place among the others.
CONSTANT_MATCHES, REVERSED_RANKING, ONE_RATER = 0.35, 0.3, 0.04


class WatchOut(Finding):
    title: Message
    text: Message
    size: float
    view: str
    """The part of the report that says more."""
    items: dict[str, str] | None = None
    """The filters that find its items."""


def watch_outs(question: QuestionResult, judge: JudgeResult | None) -> list[WatchOut]:
    """Without a judge, those of the human labels alone."""
    found = list(_about_people(question, is_all=judge is None))
    if judge and judge.score and (warning := judge.score.warning):
        found.append(WatchOut(title=words.DIRECTION, text=warning, size=1, view="scores"))
    if judge and judge.basis.compared:
        found += _about_slices(judge)
        found += _about_labels(question, judge)
        found += _about_biases(judge)
        found += _about_rates(question, judge, told=found)
        found += _about_the_rest(question, judge)
    # Two findings of one kind would crowd out a third of another.
    largest = {each.title: each for each in sorted(found, key=lambda each: each.size)}
    return sorted(largest.values(), key=lambda each: -each.size)[:MOST]


def _about_people(question: QuestionResult, *, is_all: bool) -> Iterator[WatchOut]:
    humans, split = question.humans, {"people": "split"}
    if humans.is_shaky:
        text, size = SHAKY(level=estimate(humans.level)), 1 - max(humans.level.value or 0, 0)
        yield WatchOut(title=words.RATERS, text=text, size=size, view="humans", items=split)
    elif humans.agree_by_chance:
        alpha = humans.krippendorff_alpha
        size = (humans.level.value or 0) - (alpha.value or 0)
        text = words.BY_CHANCE(alpha=estimate(alpha))
        yield WatchOut(title=words.RATERS, text=text, size=size, view="humans", items=split)
    elif question.counts.labelled and not humans.level.n:
        yield WatchOut(
            title=words.UNCHECKED, text=words.NO_SECOND_RATER, size=ONE_RATER, view="humans"
        )
    for label, among in humans.per_label.items() if is_all else ():
        differ = among.pair_agreement.complement()
        if differ.value and differ.value >= SMALLEST_GAP:
            text = words.SHAKY_LABEL(
                label=answer_name(label), share=differ.value, basis=_on(differ)
            )
            yield WatchOut(title=words.WEAK_LABEL, text=text, size=differ.value, view="humans")


def _slices(judge: JudgeResult) -> list[tuple[Message, str, Figure]]:
    return [
        (each.by, value, figure)
        for each in judge.breakdowns
        for value, figure in each.accuracy.items()
        if each.kind == "slice" and value != OTHERS
    ]


def _about_slices(judge: JudgeResult) -> Iterator[WatchOut]:
    overall = (judge.accuracy if judge.accuracy.n else judge.accuracy_all).value or 0
    for column, value, figure in _slices(judge):
        if gap := _clear_gap(judge, figure, overall, is_part=True):
            basis = _on(figure, _count_of(figure) if judge.confusion else None)
            text = words.BAD_SLICE(
                column=column, value=value, share=figure.value, basis=basis, overall=overall
            )
            items = {"slice": f"{column}: {value}", "show": "disagreements"}
            yield WatchOut(title=words.WEAK_SLICE, text=text, size=gap, view="errors", items=items)


def _about_labels(question: QuestionResult, judge: JudgeResult) -> Iterator[WatchOut]:
    """Labels of sets and spans are held against the F1 that pools them."""
    matrix = judge.confusion
    usual = (judge.accuracy if matrix else judge.figure(question.section.headline)).value or 0
    has_flips = judge.swap and judge.swap.counts["inconsistent"]
    for label, scores in judge.per_label.items():
        sides = [
            ("human", words.LOW_SPAN_RECALL, scores.recall),
            ("said", words.LOW_SPAN_PRECISION, scores.precision),
        ]
        if not judge.spans:
            sides = [
                ("missed", words.LOW_RECALL, scores.recall),
                ("extra", words.LOW_PRECISION, scores.precision),
            ]
        if label == "tie" and has_flips:
            sides.pop()  # most of the judge's ties are flips, which have a finding of their own
        for side, says, figure in sides:
            if gap := _clear_gap(judge, figure, usual, is_part=bool(matrix)):
                agreed = matrix.agreed_on(label) if matrix else None
                text = says(label=answer_name(label), share=figure.value, basis=_on(figure, agreed))
                doubt = None if agreed is None else _doubt(question, label, side, figure.n - agreed)
                text, items = sentences(text, doubt or _wrong_rate(judge, label)), {side: label}
                size = max(gap, _distance(judge.rates[label]))
                yield WatchOut(
                    title=words.WEAK_LABEL, text=text, size=size, view="errors", items=items
                )


def _doubt(question: QuestionResult, label: str, side: str, errors: int) -> Message | None:
    """Where good judges all make the same errors, the fault may be the people's."""
    if sum(each.verdict.status == "pass" for each in question.judges.values()) < FEWEST_TO_SHARE:
        return None
    shared = sum(
        each.count
        for each in question.disagreements.shared
        if label == (each.gold if side == "missed" else each.verdict)
    )
    singles = sum(each.jury is None for each in question.judges.values())
    is_most = 2 * shared > errors
    return words.SHARED(judges=singles, shared=shared, errors=errors) if is_most else None


def _clear_gap(judge: JudgeResult, figure: Figure, usual: float, *, is_part: bool) -> float | None:
    """How far a figure is below the usual level, if that is far, and more than chance.

    The gap varies less where the figure's items are part of those behind that level.
    """
    if figure.value is None or figure.high is None or figure.n < FEWEST_ITEMS:
        return None
    normal, gap = NormalDist(), usual - figure.value
    error = (figure.high - figure.value) / normal.inv_cdf(0.975)
    error *= sqrt(1 - figure.n / judge.basis.compared) if is_part else 1
    tests = 2 * len(judge.per_label) + len(_slices(judge))
    by_chance = error * normal.inv_cdf(1 - FALSE_ALARMS / tests)
    return gap if gap >= max(SMALLEST_GAP, by_chance) else None


def _on(figure: Figure, part: int | None = None) -> Message:
    """A weighted figure is not the ratio of its plain counts, so it gets only its denominator."""
    if part is not None and abs(part / figure.n - (figure.value or 0)) < 1e-9:
        return words.COUNTED(part=part, whole=figure.n)
    return words.OUT_OF(items=ITEMS(count=figure.n))


def _count_of(share: Figure) -> int:
    return round((share.value or 0) * share.n)


def _about_biases(judge: JudgeResult) -> Iterator[WatchOut]:
    found = {name: judge.biases.audits[name] for name in judge.biases.found} if judge.biases else {}
    position, flips = found.pop(POSITION, None), judge.swap and judge.swap.consistency.complement()
    for name, test in found.items():
        effect = test.effect.value or 0
        points = 100 * abs(effect)
        if judge.swap or judge.mean_rating or not judge.biases:
            text = (words.FAVOURS if effect > 0 else words.DISFAVOURS)(
                cause=CAUSES[name], points=points
            )
        else:  # of two labels, nothing says which is the good one
            says, labels = words.MORE_OFTEN if effect > 0 else words.LESS_OFTEN, judge.biases.toward
            text = says(items=words.HAVING[name], labels=labels, points=points)
        text = sentences(text, test.note) if test.confounded_with else text
        # A pair's share of votes can be at most a half away from an even split.
        size = min(abs(effect) * (2 if judge.swap else 1), 1)
        yield WatchOut(title=words.BIAS, text=text, size=size, view="bias")
    if judge.swap and flips and flips.value and (position or flips.value >= SMALLEST_SHARE):
        if judge.weighs_both_orders:
            text = words.ONE_ORDER(share=flips.value, basis=_on(flips))
            yield WatchOut(title=words.BOTH_ORDERS, text=text, size=flips.value, view="bias")
            return
        text = words.FLIPS(share=flips.value, basis=_on(flips, judge.swap.counts["inconsistent"]))
        if position and (first := position.judge.value) is not None:
            text = sentences(
                words.FIRST(share=first) if first > 0.5 else words.SECOND(share=1 - first), text
            )
        title, flipped = (
            words.POSITION_BIAS if position else words.UNSTABLE,
            {"swap": "inconsistent"},
        )
        yield WatchOut(title=title, text=text, size=flips.value, view="bias", items=flipped)


def _about_rates(
    question: QuestionResult, judge: JudgeResult, told: list[WatchOut]
) -> list[WatchOut]:
    if mean := judge.mean_rating:
        size = _distance(mean) / (len(question.labels) - 1)
        text = words.WRONG_MEAN(raw=mean.judge_only.value or 0, corrected=estimate(mean.corrected))
        is_far = size >= SMALLEST_GAP / 2
        return [WatchOut(title=words.RATE, text=text, size=size, view="rates")] if is_far else []
    if any(each.title == words.WEAK_LABEL for each in told) or judge.swap:
        return []  # a weak label names its own rate, and the share of “A” means little
    return [
        WatchOut(title=words.RATE, text=said, size=size, view="rates")
        for label, rate in judge.rates.items()
        if (size := _distance(rate)) >= SMALLEST_GAP / 2 and (said := _wrong_rate(judge, label))
    ]


def _wrong_rate(judge: JudgeResult, label: str) -> Message | None:
    rate = judge.rates[label]
    if _distance(rate) < SMALLEST_SHARE:
        return None
    corrected = estimate(rate.corrected, is_share=True)
    said = words.WRONG_RATE(
        label=answer_name(label), raw=rate.judge_only.value, corrected=corrected
    )
    has_gaps = (judge.judged_coverage.value or 0) < 1
    return sentences(said, words.COUNTS_NO_LABEL) if has_gaps else said


def _distance(rate: Rate) -> float:
    """0 where the judge's own figure is within the corrected one's interval."""
    raw, corrected = rate.judge_only, rate.corrected
    value, low, high = corrected.value, corrected.low, corrected.high
    if raw.value is None or value is None or low is None or high is None:
        return 0
    return 0 if low <= raw.value <= high else abs(raw.value - value)


def _about_the_rest(question: QuestionResult, judge: JudgeResult) -> Iterator[WatchOut]:
    missing, accuracy = judge.coverage.complement(), judge.accuracy_all
    if missing.value and missing.value >= SMALLEST_SHARE:
        basis = _on(missing, judge.basis.gold - judge.basis.compared)
        text, items = words.NO_VERDICT(share=missing.value, basis=basis), {"show": "no_verdict"}
        yield WatchOut(
            title=words.MISSING, text=text, size=missing.value, view="errors", items=items
        )

    yield from _about_confidence(judge)

    baseline = question.baseline
    level = baseline and baseline.accuracy_all.value
    if baseline and level and judge.confusion and level >= (accuracy.value or 0) - SMALLEST_SHARE:
        text = words.AS_ACCURATE(
            label=answer_name(baseline.label), baseline=level, accuracy=accuracy.value
        )
        yield WatchOut(title=words.BASELINE, text=text, size=CONSTANT_MATCHES, view="errors")

    for each in judge.departures:
        if each.is_reversed and each.is_clear:
            text = words.REVERSES(above=each.above, below=each.below)
            yield WatchOut(title=words.RANKING, text=text, size=REVERSED_RANKING, view="ranking")

    if (overlooked := judge.overlooked_rules) and overlooked.count:
        text = words.OVERLOOKS(count=overlooked.count, of=overlooked.of)
        yield WatchOut(
            title=words.RULES, text=text, size=overlooked.count / overlooked.of, view="rules"
        )


def _about_confidence(judge: JudgeResult) -> Iterator[WatchOut]:
    if not judge.calibration.levels:
        return
    surest, *others = judge.calibration.levels
    wrong = surest.accuracy.complement()
    if judge.confusion and others and surest.confidence == 1 and (wrong.low or 0) >= SMALLEST_GAP:
        text, size = (
            words.SUREST(share=wrong.value, basis=_on(wrong, _count_of(wrong))),
            (wrong.value or 0) / 2,
        )
        items = {"confidence": "1.00", "show": "disagreements"}
        yield WatchOut(
            title=words.OVERCONFIDENT, text=text, size=size, view="confidence", items=items
        )
