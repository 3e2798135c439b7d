"""What the `status` column of a file of labels says about each label."""

from collections.abc import Collection

from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.schemes.language_files import listed_words

COUNTS, ADJUDICATED, UNBLINDED = "counts", "ruling", "unblinded"
HISTORY = ("superseded", "revision", "skipped", "undone")
"""In our own export."""
SUBMITTED = {
    *("", COUNTS, "submitted", "completed", "complete", "done", "finished", "final", "approved"),
    *("accepted", "reviewed", "labeled", "labelled", "annotated", "updated"),
    *listed_words("submitted"),
}
NOT_SUBMITTED = {
    *HISTORY,
    *("discarded", "draft", "pending", "cancelled", "canceled", "deleted", "rejected", "withdrawn"),
    *("unsubmitted", "not submitted", "incomplete", "in progress", "not started", "abandoned"),
    *listed_words("not_submitted"),
}

UNKNOWN = message(
    "label_status_unknown",
    "{name} has a status column, and it is not clear whether labels with the status "
    "{statuses:commas} count. Change each to “submitted” or “discarded”. If the column is about "
    "something else, rename it.",
)


def meanings(written: Collection[str], name: str) -> dict[str, str | None]:
    """Our status for each one in a file, or None for a label that is left out."""
    words = {
        each: " ".join(each.lower().replace("_", " ").replace("-", " ").split()) for each in written
    }
    known = {ADJUDICATED: ADJUDICATED, UNBLINDED: UNBLINDED} | dict.fromkeys(SUBMITTED, COUNTS)
    ours = known | dict.fromkeys(NOT_SUBMITTED)
    unknown = sorted(each for each, word in words.items() if word not in ours)
    # A column without any known status is about something else, such as a ticket.
    if unknown and any(word and word in ours for word in words.values()):
        raise InputError(UNKNOWN(name=name, statuses=unknown[:10]))
    return {each: ours.get(word, COUNTS) for each, word in words.items()}
