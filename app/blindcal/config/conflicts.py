"""What a person is told when sections of the settings contradict each other."""

from blindcal.messages import message

JUDGE_REPEATED = message(
    "judge_name_repeated", "More than one judge is named “{name}”. Give each its own name."
)
QUESTION_REPEATED = message(
    "question_name_repeated", "More than one question is named “{name}”. Give each its own name."
)
STRATA_NEED_ALL = message(
    "strata_need_all_judged",
    "A sample stratified by verdict needs every item judged first. "
    "Turn sample_only off, or set sampling.stratify_by to a field.",
)
STRATA_NEED_JUDGE = message(
    "strata_need_judge",
    "A sample stratified by verdict needs a judge. "
    "Add one, or set sampling.stratify_by to a field.",
)
SPOT_NEEDS_ALL = message(
    "spot_check_needs_all_judged",
    "A spot check needs every item judged first. Turn sample_only off, or choose another strategy.",
)
SPOT_NEEDS_JUDGE = message(
    "spot_check_needs_judge", "A spot check needs a judge. Add one, or choose another strategy."
)
UNSUPPORTED = {
    "max_let_through": message(
        "max_let_through_unsupported", "max_let_through needs a question with a failing_label."
    ),
    "min_accuracy": message(
        "min_accuracy_unsupported", "min_accuracy does not apply to spans. Use min_f1."
    ),
}
RESPONSES_MISSING = message(
    "response_keys_missing", "A pairwise question needs the two answers' columns: response_keys."
)
RESPONSES_UNUSED = message(
    "response_keys_unused", "response_keys is for pairwise questions. Add one, or use context_keys."
)
