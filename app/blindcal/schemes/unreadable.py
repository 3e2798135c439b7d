"""Why a vote cannot be read. The keys are stored, and are keys in `report.json`."""

from blindcal.messages import Message, message, verbatim

REASONS = {
    "no answer stated": message("vote_without_answer", "no answer stated"),
    "answer not on offer": message("vote_not_on_offer", "answer is not one of the labels"),
    "conflicting answers": message("vote_conflicting", "conflicting answers"),
    "quotes not in the text": message("vote_quotes_lost", "quotes not in the text"),
    "recorded without a label": message("vote_without_label", "recorded without a label"),
    "empty": message("vote_empty", "empty"),
    "truncated": message("vote_truncated", "truncated"),
    "refused": message("vote_refused", "refused"),
}


def describe_unreadable(reason: str) -> Message:
    return REASONS.get(reason) or verbatim(reason)
