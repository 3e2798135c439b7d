"""What to do next, drawn from a question's results."""

from collections.abc import Iterator

from blindcal.analysis.base import Finding
from blindcal.analysis.bias.audits import CAUSES
from blindcal.analysis.bias.pairs import POSITION
from blindcal.analysis.provenance import RunFacts
from blindcal.answer_names import answer_name
from blindcal.decisions.cheapest import why_for_its_cost
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.decisions.standing import why_labels_cannot_pass
from blindcal.messages import Message, message, sentences

FEWEST_ERRORS = 5
DOMINANT_SHARE = 0.4
FEWEST_IN_A_SLICE = 10

# Each is an action and its reason.
SECOND_RATER = (
    message("advice_second_rater", "Add a second rater"),
    message(
        "advice_second_rater_why",
        "With one label an item, a person's slip and the judge's error look the same.",
    ),
)
SHARPEN = (
    message("advice_sharpen", "Clarify the guidelines"),
    message(
        "advice_sharpen_why",
        "Human–human agreement is only {level:number}. Read the items on which the raters "
        "disagreed, and say in the guidelines how to decide such items.",
    ),
)
SPLIT = message("advice_split", "Split the question")
SPLIT_BY_QUALITY = (
    SPLIT,
    message(
        "advice_split_by_quality",
        "If the labels mix several qualities, ask a yes-or-no question about each.",
    ),
)
SPLIT_BY_SLICE = (
    SPLIT,
    message(
        "advice_split_by_slice",
        "{judge} does clearly worse where {column} is “{value}”. Give those items a question or "
        "guidelines of their own.",
    ),
)
MEASURE_AGAIN = (
    message("advice_measure_again", "Then measure again"),
    message("advice_measure_again_why", "{judge} passes, but against inconsistent human labels."),
)
USE = (
    message("advice_use", "Use {judge}"),
    message("advice_use_why", "Calibrate again when its model, its prompt or your data changes."),
)
CONFIRM_TUNED = (
    message("advice_confirm_tuned", "Confirm it on new items"),
    message(
        "advice_confirm_tuned_why",
        "{judge} passes on the labels that it was tuned on. Label a fresh sample before you rely "
        "on it.",
    ),
)
TO_CONFIRM = {
    "searched": (
        message("advice_confirm_searched", "Confirm it on a fresh sample"),
        message(
            "advice_confirm_searched_why",
            "A search tuned the prompt of {judge} on these labels, so they overestimate it. Draw "
            "a fresh sample on the study's Improve page.",
        ),
    ),
    "stale": (
        message("advice_recalibrate", "Recalibrate"),
        message(
            "advice_recalibrate_why",
            "These figures no longer describe {judge}. Go to the study's Improve page.",
        ),
    ),
    "retired": (
        message("advice_new_holdout", "Test it on the new held-out set"),
        message("advice_new_holdout_why", "The set that {judge} was to be tested on is retired."),
    ),
    "sealed": (
        message("advice_open_holdout", "Test on the held-out set"),
        message(
            "advice_open_holdout_why",
            "{judge} passes on the other items. If this is your final version, test it.",
        ),
    ),
    "examples": (
        message("advice_fresh_sample", "Draw a fresh blind sample"),
        message(
            "advice_fresh_sample_why", "{judge} is untested on the kind of item that it got wrong."
        ),
    ),
}
ON_NEW_ITEMS = (
    message("advice_on_new_items", "Calibrate on new items"),
    message(
        "advice_on_new_items_why",
        "These figures no longer describe {judge}. Start a new run on recent items, and label a "
        "sample of them.",
    ),
)
ON_NEW_RECORDED = (
    ON_NEW_ITEMS[0],
    message(
        "advice_on_new_recorded_why",
        "These figures no longer describe {judge}. Run {recorded:and} on recent items in your own "
        "system. Then start a new run with those items and verdicts, and label a sample of them.",
    ),
)
TO_DECIDE = TO_CONFIRM | {
    "sealed": (
        TO_CONFIRM["sealed"][0],
        message(
            "advice_decide_on_holdout_why",
            "{judge} can pass only on that set. If this is your final version, test it.",
        ),
    )
}
MORE_VERDICTS = (
    message("advice_more_verdicts", "Get more verdicts from the judge"),
    message(
        "advice_more_verdicts_why",
        "{judge} left too many items without a verdict. Raise {setting.max_tokens} if replies were "
        "cut off, or ask for the answer in a simpler form.",
    ),
)
MORE_RECORDED = (
    MORE_VERDICTS[0],
    message(
        "advice_more_recorded_why",
        "{judge} left too many items without a verdict. Run it again on those items in your own "
        "system, then give Blindcal the new verdicts.",
    ),
)
CHANGE_MEMBERS = (
    message("advice_change_members", "Improve the jury's members"),
    message(
        "advice_change_members_why",
        "{judge} falls short, and a jury can only weigh what its members say. Improve a member or "
        "add a stronger one; a new run reuses these labels.",
    ),
)
CHANGE_JUDGE = (
    message("advice_change_judge", "Change the judge"),
    message(
        "advice_change_judge_why",
        "{judge} falls short, and more labels will not change that. Try a stronger model or "
        "a clearer prompt. You can reuse these human labels.",
    ),
)
SWAP_POSITIVE = (
    message("advice_swap_positive", "Check the positive label"),
    message(
        "advice_swap_positive_why",
        "The high scores of {judge} go with “{negative}”. Make that the positive label.",
    ),
)
FIT_THRESHOLD = (
    message("advice_fit_threshold", "Move the threshold"),
    message(
        "advice_fit_threshold_why",
        "With the threshold set to auto, the kappa of {judge} would be {fitted:number} and not "
        "{now:number}. A new threshold needs no new call.",
    ),
)
ASK_FOR_A_RATING = (
    message("advice_ask_for_a_rating", "Decide by its correlation"),
    message(
        "advice_ask_for_a_rating_why",
        "{judge} gives scores and not ratings, so it has no kappa to test. To get a pass or a "
        "fail, have it give a point of the scale, or ask a question with two labels.",
    ),
)
FINISH = (
    message("advice_finish", "Finish the labelling"),
    message("advice_finish_why", "A judge can pass only once labelling is closed."),
)
LABEL_MORE = message("advice_label_more", "Label more")
EVEN_CHANCE = message(
    "advice_label_more_why",
    "With about {more:,} more labelled items, there is an even chance of a clear result for "
    "{judge}.",
)
TOO_FEW_LEFT = message(
    "advice_too_few_left", "The data has too few unlabelled items, so start a new run with more."
)
TOO_FEW_IN_THE_FILE = message(
    "advice_too_few_in_the_file", "The data has too few unlabelled items, so add more items to it."
)
HOLD_OUT_MORE = (
    message("advice_hold_out_more", "Enlarge the held-out test set"),
    message(
        "advice_hold_out_more_why",
        "With about {more:,} more held-out items, there is an even chance of a clear result for "
        "{judge}. On the Improve tab, add items to the sample. Label them, and test again.",
    ),
)
ADD_EXAMPLES = (
    message("advice_add_examples", "Add examples to the judge's prompt"),
    message(
        "advice_add_examples_why",
        "In {errors:,} of its {total:,} errors, {judge} says “{verdict}” where people say "
        "“{gold}”. Add an example of each label.",
    ),
)
FULL_CALIBRATION = (
    message("advice_full_calibration", "Run a full calibration"),
    message(
        "advice_full_calibration_why",
        "{judge} has an accuracy of {now:percent}, clearly below the {before:percent} of "
        "run {run}.",
    ),
)
CHANGE_PROMPT = (
    message("advice_change_prompt", "Change the prompt"),
    message(
        "advice_change_prompt_why",
        "{judge} changes its answer on {share:percent} of pairs when they are swapped. "
        "Have it assess each answer alone before it compares them, and let it say tie.",
    ),
)
MIND_BIAS = (
    message("advice_mind_bias", "Allow for its bias"),
    message(
        "advice_mind_bias_why",
        "{judge} is biased by {biases:and}. Do not compare systems that differ in that way by "
        "its verdicts alone; use the corrected figures.",
    ),
)


class Advice(Finding):
    action: Message
    why: Message


def advise(question: QuestionResult, run: RunFacts) -> Iterator[Advice]:
    if not question.counts.labelled:
        return
    if question.humans.is_shaky:
        yield _advice(SHARPEN, level=question.humans.level.value)
        if len(question.labels) > 2:
            yield _advice(SPLIT_BY_QUALITY)
    if question.judges and question.counts.gold:
        name, best = question.by_merit[0]
        yield from _about_spot_checks(question)
        steps = list(_about_the_verdict(name, best, question, run))
        if best.verdict.status != "pass" and not best.verdict.withheld:
            steps += _about_its_errors(name, best)
        # Labels that the data cannot supply are no place to start.
        yield from reversed(steps) if _lacks_items(best, question, run) else steps
        yield from _about_its_slices(name, best)
        if best.too_many_flips and not best.jury:
            yield _advice(CHANGE_PROMPT, judge=name, share=best.too_many_flips)
        found = best.biases.found if best.biases else []
        if causes := [CAUSES[e] for e in found if e != POSITION or not best.weighs_both_orders]:
            yield _advice(MIND_BIAS, judge=name, biases=causes)
    if not question.humans.level.n:
        yield _advice(SECOND_RATER)


def _advice(advice: tuple[Message, Message], **facts: object) -> Advice:
    action, why = advice
    return Advice(action=action(**facts), why=why(**facts))


def _about_the_verdict(
    name: str, judge: JudgeResult, question: QuestionResult, run: RunFacts
) -> Iterator[Advice]:
    verdict, is_shaky = judge.verdict, question.humans.is_shaky
    obstacle = None if judge.sealed else why_labels_cannot_pass(name, judge, run)
    if verdict.status == "pass":
        if_firm = CONFIRM_TUNED if name in run.tuned_judges and not judge.sealed else USE
        step = _advice(MEASURE_AGAIN if is_shaky else if_firm, judge=name)
        cost = why_for_its_cost(question)
        yield Advice(action=step.action, why=sentences(step.why, cost)) if cost else step
    elif verdict.stale:
        yield _about_staleness(name, judge, run)
    elif verdict.withheld:
        yield _advice(TO_CONFIRM[verdict.withheld], judge=name)
    elif judge.jury and verdict.status == "fail" and not is_shaky:
        yield _advice(CHANGE_MEMBERS, judge=name)
    elif (judge.judged_coverage.value or 0) < (run.requirements.min_coverage or 0):
        yield _advice(MORE_RECORDED if run.judges[name].recorded else MORE_VERDICTS, judge=name)
    elif about_scores := _about_its_scores(name, judge):
        yield about_scores
    elif verdict.status == "fail" and not is_shaky:
        yield _advice(CHANGE_JUDGE, judge=name)
    elif run.interim and verdict.status == "inconclusive":
        yield _advice(FINISH)
    elif verdict.status == "inconclusive" and obstacle:
        yield _advice(TO_DECIDE[obstacle], judge=name)
    elif judge.sealed and not run.interim and verdict.labels_needed:
        yield _advice(HOLD_OUT_MORE, judge=name, more=verdict.labels_needed)
    elif more := verdict.labels_needed:
        # An audit, whose labels are all imported, has no runs.
        too_few = TOO_FEW_IN_THE_FILE if run.sample.strategy == "imported" else TOO_FEW_LEFT
        is_short = _lacks_items(judge, question, run)
        why = sentences(EVEN_CHANCE(more=more, judge=name), too_few if is_short else None)
        yield Advice(action=LABEL_MORE, why=why)


def _about_staleness(name: str, judge: JudgeResult, run: RunFacts) -> Advice:
    """Recalibrate calls a changed model again on the same items, so it suits no other cause."""
    if judge.basis.stale and not run.judges[name].recorded:
        return _advice(TO_CONFIRM["stale"], judge=name)
    recorded = [each for each in run.judges[name].members or [name] if run.judges[each].recorded]
    return _advice(ON_NEW_RECORDED if recorded else ON_NEW_ITEMS, judge=name, recorded=recorded)


def _about_its_scores(name: str, judge: JudgeResult) -> Advice | None:
    """What is wrong may be how its scores are cut, and not the judge."""
    if (score := judge.score) is None:
        return None
    if judge.is_only_ranked:
        return _advice(ASK_FOR_A_RATING, judge=name)
    if score.auroc.high is not None and score.auroc.high < 0.5:
        return _advice(SWAP_POSITIVE, judge=name, negative=score.negative)
    fitted, now = score.kappa_if_fitted, judge.cohen_kappa
    if fitted and fitted.value is not None and now.high is not None and fitted.value > now.high:
        return _advice(FIT_THRESHOLD, judge=name, now=now.value, fitted=fitted.value)
    return None


def _lacks_items(judge: JudgeResult, question: QuestionResult, run: RunFacts) -> bool:
    return run.item_count - question.counts.labelled < (judge.verdict.labels_needed or 0)


def _about_its_errors(name: str, judge: JudgeResult) -> Iterator[Advice]:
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
            ADD_EXAMPLES,
            judge=name,
            errors=most,
            total=total,
            verdict=answer_name(verdict),
            gold=answer_name(gold),
        )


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
                yield _advice(SPLIT_BY_SLICE, judge=name, column=breakdown.by, value=worst)


def _about_spot_checks(question: QuestionResult) -> Iterator[Advice]:
    for name, judge in question.ranked:
        if (check := judge.spot_check) and check.before and check.outcome == "fell":
            now, before = judge.accuracy_all.value, check.before.value
            yield _advice(FULL_CALIBRATION, judge=name, now=now, before=before, run=check.run)
