"""What to do next, drawn from a question's results."""

from collections.abc import Iterator

from blindcal.analysis.base import Finding
from blindcal.analysis.bias.audits import CAUSES
from blindcal.analysis.bias.pairs import POSITION
from blindcal.analysis.provenance import RunFacts
from blindcal.answer_names import answer_name
from blindcal.decisions import advice_words as words
from blindcal.decisions.cheapest import why_for_its_cost
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.decisions.standing import why_labels_cannot_pass
from blindcal.messages import Message, sentences

FEWEST_ERRORS = 5
DOMINANT_SHARE = 0.4
FEWEST_IN_A_SLICE = 10


class Advice(Finding):
    action: Message
    why: Message


def advise(question: QuestionResult, run: RunFacts) -> Iterator[Advice]:
    if not question.counts.labelled:
        return
    if question.humans.is_shaky:
        yield _advice(words.SHARPEN, level=question.humans.level.value)
        if len(question.labels) > 2:
            yield _advice(words.SPLIT_BY_QUALITY)
    if question.judges and question.counts.gold:
        name, best = question.by_merit[0]
        yield from _about_spot_checks(question)
        steps = list(_about_the_verdict(name, best, question, run))
        if best.verdict.status != "pass" and not best.verdict.withheld:
            steps += _about_its_errors(name, best, run)
        # Labels that the data cannot supply are no place to start.
        yield from reversed(steps) if _lacks_items(best, question, run) else steps
        yield from _about_its_slices(name, best)
        if best.too_many_flips and not best.jury:
            yield _advice(words.CHANGE_PROMPT, judge=name, share=best.too_many_flips)
        yield from _about_its_biases(name, best)
    if not question.humans.level.n:
        yield _advice(words.SECOND_RATER)


def _advice(advice: tuple[Message, Message], **facts: object) -> Advice:
    action, why = advice
    return Advice(action=action(**facts), why=why(**facts))


def _about_the_verdict(
    name: str, judge: JudgeResult, question: QuestionResult, run: RunFacts
) -> Iterator[Advice]:
    verdict, is_shaky = judge.verdict, question.humans.is_shaky
    obstacle = None if judge.sealed else why_labels_cannot_pass(name, judge, run)
    if verdict.status == "pass":
        if_firm = (
            words.CONFIRM_TUNED if name in run.tuned_judges and not judge.sealed else words.USE
        )
        step = _advice(words.MEASURE_AGAIN if is_shaky else if_firm, judge=name)
        cost = why_for_its_cost(question)
        yield Advice(action=step.action, why=sentences(step.why, cost)) if cost else step
    elif verdict.stale:
        yield _about_staleness(name, judge, run)
    elif verdict.withheld:
        yield _advice(words.TO_CONFIRM[verdict.withheld], judge=name)
    elif judge.jury and verdict.status == "fail" and not is_shaky:
        yield _advice(words.CHANGE_MEMBERS, judge=name)
    elif (judge.judged_coverage.value or 0) < (run.requirements.min_coverage or 0):
        yield _advice(
            words.MORE_RECORDED if run.judges[name].recorded else words.MORE_VERDICTS, judge=name
        )
    elif about_scores := _about_its_scores(name, judge):
        yield about_scores
    elif verdict.status == "fail" and not is_shaky:
        yield _advice(words.CHANGE_JUDGE, judge=name)
    elif run.interim and verdict.status == "inconclusive":
        yield _advice(words.FINISH)
    elif verdict.status == "inconclusive" and obstacle:
        yield _advice(words.TO_DECIDE[obstacle], judge=name)
    elif judge.sealed and not run.interim and verdict.labels_needed:
        yield _advice(words.HOLD_OUT_MORE, judge=name, more=verdict.labels_needed)
    elif more := verdict.labels_needed:
        # An audit, whose labels are all imported, has no runs.
        too_few = (
            words.TOO_FEW_IN_THE_FILE if run.sample.strategy == "imported" else words.TOO_FEW_LEFT
        )
        is_short = _lacks_items(judge, question, run)
        why = sentences(words.EVEN_CHANCE(more=more, judge=name), too_few if is_short else None)
        yield Advice(action=words.LABEL_MORE, why=why)


def _about_staleness(name: str, judge: JudgeResult, run: RunFacts) -> Advice:
    """Recalibrate calls a changed model again on the same items, so it suits no other cause."""
    if judge.basis.stale and not run.judges[name].recorded:
        return _advice(words.TO_CONFIRM["stale"], judge=name)
    recorded = [each for each in run.judges[name].members or [name] if run.judges[each].recorded]
    return _advice(
        words.ON_NEW_RECORDED if recorded else words.ON_NEW_ITEMS, judge=name, recorded=recorded
    )


def _about_its_scores(name: str, judge: JudgeResult) -> Advice | None:
    """What is wrong may be how its scores are cut, and not the judge."""
    if (score := judge.score) is None:
        return None
    if judge.is_only_ranked:
        return _advice(words.ASK_FOR_A_RATING, judge=name)
    if score.auroc.high is not None and score.auroc.high < 0.5:
        return _advice(words.SWAP_POSITIVE, judge=name, negative=score.negative)
    fitted, now = score.kappa_if_fitted, judge.cohen_kappa
    if fitted and fitted.value is not None and now.high is not None and fitted.value > now.high:
        return _advice(words.FIT_THRESHOLD, judge=name, now=now.value, fitted=fitted.value)
    return None


def _lacks_items(judge: JudgeResult, question: QuestionResult, run: RunFacts) -> bool:
    return run.item_count - question.counts.labelled < (judge.verdict.labels_needed or 0)


def _about_its_errors(name: str, judge: JudgeResult, run: RunFacts) -> Iterator[Advice]:
    # A threshold or a jury's weights decide which error is commoner, and no prompt does.
    if judge.confusion is None or judge.score or judge.jury:
        return
    labels = judge.confusion.labels
    errors = [
        (count, labels[row], labels[column])
        for row, counts in enumerate(judge.confusion.counts)
        for column, count in enumerate(counts)
        if row != column
    ]
    total, (most, gold, verdict) = sum(each[0] for each in errors), max(errors)
    if most >= max(FEWEST_ERRORS, DOMINANT_SHARE * total):
        yield _advice(
            words.ADD_EXAMPLES_ELSEWHERE if run.judges[name].recorded else words.ADD_EXAMPLES,
            judge=name,
            errors=most,
            total=total,
            verdict=answer_name(verdict),
            gold=answer_name(gold),
        )


def _about_its_biases(name: str, judge: JudgeResult) -> Iterator[Advice]:
    if judge.biases is None:
        return
    clear, unclear = [], []
    for trait in judge.biases.found:
        if others := judge.biases.audits[trait].confounded_with:
            unclear += [trait, *others]
        elif trait != POSITION or not judge.weighs_both_orders:
            clear.append(CAUSES[trait])
    if clear:
        yield _advice(words.MIND_BIAS, judge=name, biases=clear)
    if unclear:
        causes = [cause for trait, cause in CAUSES.items() if trait in unclear]
        yield _advice(words.MIND_UNCLEAR_BIAS, judge=name, causes=causes)


def _about_its_slices(name: str, judge: JudgeResult) -> Iterator[Advice]:
    for breakdown in judge.breakdowns:
        bounds = {
            value: (figure.low, figure.high)
            for value, figure in breakdown.accuracy.items()
            if figure.low is not None and figure.high is not None and figure.n >= FEWEST_IN_A_SLICE
        }
        if breakdown.kind == "slice" and bounds:
            worst = min(bounds, key=lambda value: bounds[value][1])
            if bounds[worst][1] < max(low for low, _ in bounds.values()):
                yield _advice(words.SPLIT_BY_SLICE, judge=name, column=breakdown.by, value=worst)


def _about_spot_checks(question: QuestionResult) -> Iterator[Advice]:
    for name, judge in question.ranked:
        if (check := judge.spot_check) and check.before and check.outcome == "fell":
            now, before = judge.accuracy_all.value, check.before.value
            yield _advice(words.FULL_CALIBRATION, judge=name, now=now, before=before, run=check.run)
