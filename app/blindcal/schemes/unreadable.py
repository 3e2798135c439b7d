"""Why a vote cannot be read. The keys are stored, and are keys in `report.json`."""

from blindcal.messages import Message, message, verbatim
from blindcal.schemes.votes import Vote

NO_ANSWER = Vote(unreadable="no answer stated")
NOT_ON_OFFER = Vote(unreadable="answer not on offer")
CONFLICTING = Vote(unreadable="conflicting answers")
ONLY_QUOTED = Vote(unreadable="answer only mentioned")
OTHER_SCALE = Vote(unreadable="another scale")
NUMBER_FOR_A_LABEL = Vote(unreadable="number in place of a label")
NOT_A_NUMBER = Vote(unreadable="not a number")

REASONS = {
    "no answer stated": message("vote_without_answer", "no answer stated"),
    "answer not on offer": message("vote_not_on_offer", "answer is not one of the labels"),
    "conflicting answers": message("vote_conflicting", "conflicting answers"),
    "answer only mentioned": message("vote_only_quoted", "an answer is only quoted or mentioned"),
    "another scale": message("vote_other_scale", "rated on another scale"),
    "number in place of a label": message("vote_number_given", "a number in place of a label"),
    "not a number": message("vote_not_a_number", "the score is not a finite number"),
    "quotes not in the text": message("vote_quotes_lost", "quotes not in the text"),
    "recorded without a label": message("vote_without_label", "recorded without a label"),
    "empty": message("vote_empty", "empty"),
    "truncated": message("vote_truncated", "truncated"),
    "refused": message("vote_refused", "refused"),
}


def describe_unreadable(reason: str) -> Message:
    return REASONS.get(reason) or verbatim(reason)
