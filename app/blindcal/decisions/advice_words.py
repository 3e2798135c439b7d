"""The actions and reasons of what to do next."""

from blindcal.messages import message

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
ADD_EXAMPLES_ELSEWHERE = (
    message("advice_add_examples_elsewhere", "Improve the judge in your own system"),
    message(
        "advice_add_examples_elsewhere_why",
        "In {errors:,} of its {total:,} errors, {judge} says “{verdict}” where people say "
        "“{gold}”. Blindcal has only its recorded verdicts. If it has a prompt, add an example of "
        "each label there, then give Blindcal the new verdicts.",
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

MIND_UNCLEAR_BIAS = (
    message("advice_mind_unclear_bias", "Allow for a bias of unclear cause"),
    message(
        "advice_mind_unclear_bias_why",
        "The errors of {judge} go with {causes:and}, and these items cannot show which is the "
        "cause. Do not compare systems by its verdicts alone; use the corrected figures.",
    ),
)
