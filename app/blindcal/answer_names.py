"""The words for answers that Blindcal names itself, and stores in English."""

from blindcal.messages import Message, message

NAMES: dict[str, Message] = {
    "tie": message("answer_tie", "tie"),
    "inconsistent": message("answer_inconsistent", "inconsistent"),
    "(none)": message("no_label_chosen", "(none)"),
    "(no span)": message("no_span_marked", "(no span)"),
    "(abstained)": message("answer_abstained", "(abstained)"),
    "(unreadable)": message("answer_unreadable", "(unreadable)"),
    "no span": message("answer_no_span", "no span"),
    "some spans": message("answer_some_spans", "some spans"),
}


def answer_name(answer: str) -> str:
    """Any other answer is in the user's own words."""
    return NAMES.get(answer, answer)
