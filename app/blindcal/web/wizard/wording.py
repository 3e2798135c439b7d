"""Which control fixes a problem, and what the wizard says about it."""

from blindcal.config.problems import Location
from blindcal.messages import Message, message
from blindcal.schemes.unreadable import (
    ANOTHER_FORM,
    NO_ANSWER,
    NOT_ON_OFFER,
    NUMBER_FOR_A_LABEL,
    describe_unreadable,
    fix_for,
)
from blindcal.web.wizard.document import CALIBRATION

PROPERTIES: Location = ("item_properties",)
SAMPLING: Location = (*CALIBRATION, "sampling")
HUMAN: Location = (*CALIBRATION, "human")
REQUIREMENTS: Location = (*CALIBRATION, "requirements")

ANSWERS_NEEDED = message(
    "form_answers_needed", "Tick the two columns that hold the answers to compare."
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
    "min_auroc_unsupported": (*REQUIREMENTS, "min_auroc"),
    "max_let_through_unsupported": (*REQUIREMENTS, "max_let_through"),
    "max_flip_rate_unsupported": (*REQUIREMENTS, "max_flip_rate"),
}
"""By a message's code, where the settings or the files cannot say which control is at fault."""

IN_THE_FORM = {
    "file_not_text": message("form_not_text", "{name} cannot be read. Choose its encoding."),
    "file_not_in_encoding": message(
        "form_not_in_encoding", "{name} is not in this encoding. Choose another one."
    ),
    "name_the_columns": message(
        "form_name_the_columns", "Say which column holds what, under “Columns and spellings”."
    ),
    "too_few_for_fresh_sample": message(
        "form_too_few_left", "Too few items are left. Turn this off, or add new items."
    ),
    "min_auroc_unsupported": message(
        "form_auroc_needs_scores",
        "This needs a judge that gives a score. Choose that in the Judge step, or clear this.",
    ),
    "fault_no_images": message(
        "form_no_images",
        "This judge cannot take images, and the items have some. Choose a vision model. If this "
        "model is one, turn on image input on its server, and try again.",
    ),
    "fault_too_many_images": message(
        "form_too_many_images",
        "An item has more images than this model takes in one call. Choose another model, or "
        "raise the server's limit and try again.",
    ),
    "judge_unreachable": message(
        "form_unreachable",
        "Could not reach {url} ({cause}). Check the address, and that the server is running.",
    ),
}
"""By a message's code, where the wizard has another fix. Each takes that message's parameters."""

FIXED_BY = {
    "fault_bad_key": "api_key",
    "fault_no_credit": "api_key",
    "fault_unknown_model": "model",
    "fault_item_too_long": "model",
    "fault_no_images": "model",
    "fault_too_many_images": "model",
    "fault_image_rejected": "model",
    "fault_setting": "temperature",
    "fault_at_limit": "max_concurrency",
    "fault_prompt_cut": "endpoint_type",
    "call_timed_out": "timeout",
    "trial_no_reply": "timeout",
    "reply_too_large": "max_tokens",
    "service_reply_not_json": "answer_path",
    "service_answer_missing": "answer_path",
    "service_needs_path": "answer_path",
}
"""By the code of a call's fault, the judge's setting to look at. For the rest it is the address."""

NOT_READ = message("trial_not_read", "The reply cannot be read ({cause}). {fix}")
NUMBER_GIVEN = message(
    "trial_number_given",
    "The judge answers with a number. If that is a score, choose a score under {setting.scores}. "
    "If each number stands for a label, list them under {setting.label_map}.",
)
UNREADABLE = {
    "truncated": (
        message(
            "trial_truncated",
            "The reply was cut off before the answer. Raise {setting.max_tokens}.",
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
            "The reply was empty. Raise {setting.max_tokens}, or turn {setting.think} off.",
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
    params = {name: _reworded(value) for name, value in said.params.items()}
    return IN_THE_FORM.get(said.code, said)(**params)


def _reworded(value: object) -> object:
    if isinstance(value, list):
        return list(map(_reworded, value))
    return in_the_form(value) if isinstance(value, Message) else value


def fix_for_fault(fault: Message) -> tuple[Message, str]:
    """What to say of a call that got no reply, and the key of the judge's setting to change."""
    return in_the_form(fault), FIXED_BY.get(fault.params.get("advice", fault).code, "base_url")


def fix_for_unreadable(why: str) -> tuple[Message, str]:
    if why == NUMBER_FOR_A_LABEL.unreadable:
        return NUMBER_GIVEN, "scores"
    is_a_word = why in (NO_ANSWER.unreadable, NOT_ON_OFFER.unreadable)
    usual = NOT_READ(cause=describe_unreadable(why), fix=fix_for(why) or ANOTHER_FORM)
    return UNREADABLE.get(why, (usual, "label_map" if is_a_word else "fallback_pattern"))
