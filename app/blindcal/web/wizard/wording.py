"""Problems as the wizard says them: beside the control that fixes them, and by its label."""

from blindcal.config.problems import Location
from blindcal.messages import Message, message
from blindcal.web.wizard.document import CALIBRATION

PROPERTIES: Location = ("item_properties",)
SAMPLING: Location = (*CALIBRATION, "sampling")
HUMAN: Location = (*CALIBRATION, "human")
REQUIREMENTS: Location = (*CALIBRATION, "requirements")

ANSWERS_NEEDED = message(
    "form_answers_needed", "Tick the two columns that hold the answers to compare."
)
NEEDS_EVERY_VERDICT = message(
    "form_needs_every_verdict",
    "This kind of sample needs a verdict on every item. Turn this off, or choose a random sample.",
)
NEEDS_A_JUDGE = message(
    "form_needs_a_judge", "This kind of sample needs a judge. Add one, or choose a random sample."
)

PLACES: dict[str, Location] = {
    "system_key_shown": (*PROPERTIES, "system_keys"),
    "system_keys_not_two": (*PROPERTIES, "system_keys"),
    "response_keys_not_two": (*PROPERTIES, "response_keys"),
    "response_key_shown": (*PROPERTIES, "response_keys"),
    "response_keys_missing": (*PROPERTIES, "response_keys"),
    "every_text_empty": (*PROPERTIES, "text_key"),
    "file_not_text": ("encoding",),
    "file_not_in_encoding": ("encoding",),
    "schemas_unknown": (*CALIBRATION, "schemas"),
    "oversample_needs_strata": (*SAMPLING, "oversample"),
    "strata_need_judge": (*SAMPLING, "strategy"),
    "spot_check_needs_judge": (*SAMPLING, "strategy"),
    "run_has_no_such_sample": (*SAMPLING, "from_run"),
    "too_few_for_fresh_sample": (*SAMPLING, "fresh"),
    "strata_need_all_judged": (*CALIBRATION, "sample_only"),
    "spot_check_needs_all_judged": (*CALIBRATION, "sample_only"),
    "gold_rater_with_majority": (*HUMAN, "gold_rater"),
    "gold_rater_unknown": (*HUMAN, "gold_rater"),
    "labels_cannot_carry_over": (*HUMAN, "carry_over"),
    "labels_match_no_item": (*HUMAN, "labels"),
    "min_recall_unknown": (*REQUIREMENTS, "min_recall"),
    "min_accuracy_unsupported": (*REQUIREMENTS, "min_accuracy"),
    "max_let_through_unsupported": (*REQUIREMENTS, "max_let_through"),
    "max_flip_rate_unsupported": (*REQUIREMENTS, "max_flip_rate"),
}
"""By a message's code, where the settings or the files cannot say which control is at fault."""

IN_THE_FORM = {
    "response_keys_not_two": ANSWERS_NEEDED,
    "response_keys_missing": ANSWERS_NEEDED,
    "response_key_shown": message(
        "form_answer_also_shown",
        "A column cannot be one of the two answers and also the text or a column that is shown.",
    ),
    "system_keys_not_two": message(
        "form_two_systems", "For pairs, tick two columns or none: who wrote each answer."
    ),
    "file_not_text": message("form_not_text", "{name} cannot be read. Choose its encoding."),
    "file_not_in_encoding": message(
        "form_not_in_encoding", "{name} is not in this encoding. Choose another one."
    ),
    "schemas_unknown": message("form_asks_unknown", "No question is named “{chosen}”. Untick it."),
    "scale_size_differs": message(
        "form_scale_size_differs",
        "The number of named points differs from “Points on the scale”. Change one of the two.",
    ),
    "strata_need_all_judged": NEEDS_EVERY_VERDICT,
    "spot_check_needs_all_judged": NEEDS_EVERY_VERDICT,
    "strata_need_judge": NEEDS_A_JUDGE,
    "spot_check_needs_judge": NEEDS_A_JUDGE,
    "run_has_no_such_sample": message(
        "form_no_such_sample", "This study has no run {number} with these items. Leave this empty."
    ),
    "too_few_for_fresh_sample": message(
        "form_too_few_left", "Too few items are left. Turn this off, or add new items."
    ),
    "gold_rater_with_majority": message(
        "form_rater_with_majority",
        "Leave this empty, or set “Human label” to one person's label.",
    ),
    "gold_rater_unknown": message(
        "form_rater_unknown", "The files have no labels by {name}. Their raters are {raters:and}."
    ),
    "labels_cannot_carry_over": message(
        "form_cannot_carry_over",
        "“{question}” no longer offers the same labels. Turn this off, or put the labels back.",
    ),
    "labels_match_no_item": message(
        "form_labels_match_no_item",
        "These files hold no label for your items. Remove them, or choose a random sample.",
    ),
    "min_recall_unknown": message("form_recall_unknown", "No question has the label “{label}”."),
    "min_accuracy_unsupported": message(
        "form_accuracy_unsupported", "Spans have no accuracy. Use “Minimum F1” instead."
    ),
    "max_let_through_unsupported": message(
        "form_needs_failing_label",
        "Give a question its “Label that means failure”, or leave this empty.",
    ),
    "max_flip_rate_unsupported": message(
        "form_needs_pairs", "Only a question that compares two answers has this. Leave it empty."
    ),
    "base_url_has_secret": message(
        "form_address_has_secret",
        "Leave passwords and ?queries out of the address. Put the key under “API key”.",
    ),
    "fault_at_limit": message(
        "form_at_limit", "The server is at its limit. Lower “Calls at once”."
    ),
    "fault_prompt_cut": message(
        "form_prompt_cut",
        "An item is too long for the model. Choose the provider Ollama, "
        "and raise “Context, in tokens”.",
    ),
    "judge_unreachable": message(
        "form_unreachable",
        "Could not reach {url} ({cause}). Check the address, and that the server is running.",
    ),
    "call_timed_out": message(
        "form_timed_out",
        "{url} did not answer in time. Check the server, or raise “Time-out, in seconds”.",
    ),
    "reply_too_large": message(
        "form_reply_too_large", "A reply was over {megabytes} MB. Set “Longest reply, in tokens”."
    ),
}
"""By the code of a message that names a config's keys. Each takes that message's parameters."""

FIXED_BY = {
    "fault_bad_key": "api_key",
    "fault_no_credit": "api_key",
    "fault_unknown_model": "model",
    "fault_item_too_long": "model",
    "fault_setting": "temperature",
    "fault_at_limit": "max_concurrency",
    "fault_prompt_cut": "endpoint_type",
    "call_timed_out": "timeout",
    "trial_no_reply": "timeout",
    "reply_too_large": "max_tokens",
}
"""By the code of a call's fault, the judge's setting to look at. For the rest it is the address."""

NAMES_NO_LABEL = message(
    "trial_names_no_label",
    "The reply does not give exactly one of the question's answers. Change the prompt or the "
    "model, or tell Blindcal where the answer is with a “Fallback pattern”.",
)
UNREADABLE = {
    "truncated": (
        message(
            "trial_truncated",
            "The reply was cut off before the answer. Raise “Longest reply, in tokens”.",
        ),
        "max_tokens",
    ),
    "refused": (
        message("trial_refused", "The model refused to answer. Change the prompt or the model."),
        "model",
    ),
    "empty": (
        message(
            "trial_empty",
            "The reply was empty. Raise “Longest reply, in tokens”, or turn “Thinking” off.",
        ),
        "max_tokens",
    ),
    "quotes not in the text": (
        message(
            "trial_lost_quotes",
            "The reply quotes words that are not in the text. Change the prompt or the model.",
        ),
        "model",
    ),
}


def in_the_form(said: Message) -> Message:
    params = {
        name: in_the_form(value) if isinstance(value, Message) else value
        for name, value in said.params.items()
    }
    return IN_THE_FORM.get(said.code, said)(**params)


def fix_for_fault(fault: Message) -> tuple[Message, str]:
    """What to say of a call that got no reply, and the key of the judge's setting to change."""
    return in_the_form(fault), FIXED_BY.get(fault.params.get("advice", fault).code, "base_url")


def fix_for_unreadable(why: str) -> tuple[Message, str]:
    return UNREADABLE.get(why, (NAMES_NO_LABEL, "fallback_pattern"))
