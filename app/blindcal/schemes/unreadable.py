"""Why a vote cannot be read, and the fix. The reasons are stored, and are keys in `report.json`."""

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
    "recorded without a score": message("vote_without_score", "the score is not a number"),
    "empty": message("vote_empty", "empty"),
    "truncated": message("vote_truncated", "truncated"),
    "refused": message("vote_refused", "refused"),
}

ANOTHER_FORM = message(
    "fix_another_form",
    "If the judge uses other words, such as Y and N, list them under {setting.label_map}. If it "
    "gives the answer in another form, set {setting.fallback_pattern}.",
)
POINT_AT_THE_VERDICT = message(
    "fix_point_at_the_verdict",
    "Set {setting.fallback_pattern} to match only the place where the judge gives its verdict.",
)
FIXES = {
    "no answer stated": ANOTHER_FORM,
    "answer not on offer": ANOTHER_FORM,
    "conflicting answers": POINT_AT_THE_VERDICT,
    "answer only mentioned": POINT_AT_THE_VERDICT,
    "another scale": message(
        "fix_other_scale",
        "Give the question the judge's scale, or list every point of that scale under "
        "{setting.label_map}.",
    ),
    "number in place of a label": message(
        "fix_number_given",
        "If the numbers are scores, list the judge under {setting.scores}. If each number stands "
        "for a label, list them under {setting.label_map}.",
    ),
    "not a number": message(
        "fix_not_a_number",
        "If the judge gives its score in another form, set {setting.fallback_pattern}. If it gives "
        "labels, remove it from {setting.scores}.",
    ),
    "quotes not in the text": message(
        "fix_quotes_lost", "Tell the judge to copy each quote exactly from the text."
    ),
    "empty": message("fix_empty", "Check the judge's server, then ask again."),
    "truncated": message("fix_truncated", "Raise {setting.max_tokens} in a new run."),
}


def fix_for(reason: str) -> Message | None:
    """For a judge that is called."""
    return FIXES.get(reason)


def describe_unreadable(reason: str) -> Message:
    return REASONS.get(reason) or verbatim(reason)
