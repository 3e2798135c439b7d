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
    "To stratify the sample by verdict, every item must be judged first. "
    "Turn off {setting.sample_only}, or set {setting.sampling.stratify_by} to a column.",
)
STRATA_NEED_JUDGE = message(
    "strata_need_judge",
    "A sample stratified by verdict needs a judge. "
    "Add a judge, or set {setting.sampling.stratify_by} to a column.",
)
SPOT_NEEDS_ALL = message(
    "spot_check_needs_all_judged",
    "A spot check needs every item judged first. "
    "Turn off {setting.sample_only}, or choose another kind of sample.",
)
SPOT_NEEDS_JUDGE = message(
    "spot_check_needs_judge",
    "A spot check needs a judge. Add a judge, or choose another kind of sample.",
)
UNSUPPORTED = {
    "max_let_through": message(
        "max_let_through_unsupported",
        "{setting.max_let_through} needs a question for which {setting.failing_label} is set.",
    ),
    "min_accuracy": message(
        "min_accuracy_unsupported",
        "{setting.min_accuracy} does not apply to spans. Use {setting.min_f1}.",
    ),
}
RESPONSES_MISSING = message(
    "response_keys_missing",
    "A pairwise question needs the columns that hold its two answers. Set {setting.response_keys}.",
)
RESPONSES_UNUSED = message(
    "response_keys_unused",
    "{setting.response_keys} is for pairwise questions only. "
    "Add a pairwise question, or list these columns under {setting.context_keys}.",
)
FLIPS_NEED_PAIRS = message(
    "max_flip_rate_unsupported",
    "{setting.max_flip_rate} needs a pairwise question.",
)
AUROC_NEEDS_SCORES = message(
    "min_auroc_unsupported",
    "{setting.min_auroc} needs a judge that gives a score on a question with two labels. "
    "List the judge under {setting.scores}.",
)
OPTIMIZER_NOT_A_MODEL = message(
    "optimizer_not_a_model",
    "The optimizer writes prompts, so it must be a language model, not a function or a service.",
)
NO_SUCH_PROMPTS = message(
    "prompt_language_unknown", "Blindcal has no prompts in “{code}”. Use one of: {codes:commas}."
)
