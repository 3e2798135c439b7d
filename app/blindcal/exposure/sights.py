"""The things that a person can be shown, as the record names them."""

from dataclasses import dataclass
from datetime import datetime

from blindcal.messages import Message, message

REPORT = message("saw_report", "the report")
RESULTS = message("saw_results", "the overall results")
EVERY_VERDICT = message("saw_every_verdict", "every verdict")
DISAGREEMENTS = message("saw_disagreements", "the disagreements")
COMPARISON = message("saw_comparison", "the comparison")
VERSIONS = message("saw_versions", "the figures of every version")
EXPORT = message("saw_export", "the export of {kind}")
HOLDOUT_RESULT = message("saw_holdout_result", "the held-out test set, opened for {judge}")
OUTPUT_FILES = message("saw_output_files", "output files written to disk")
EXPORT_FILES = message("saw_export_files", "exports written to disk")
DISPUTE_COUNT = message("saw_dispute_count", "the number of disagreements")
OTHERS_LABELS = message("saw_others_labels", "others' labels, to adjudicate")
UNREADABLE_REPLIES = message("saw_unreadable_replies", "examples of unreadable replies")
FLAGGED = message("saw_flagged", "a batch’s items by verdict")
TABLE = message("saw_table", "the values of the uploaded table")
SEARCH = message("saw_search", "the prompts and figures of a prompt search")
TRIAL = message("saw_trial", "a judge tried on a real item")


@dataclass(frozen=True)
class Seen:
    """Something that one person has been shown in a study."""

    person: str | None
    """None for the operator."""
    what: Message
    first_at: datetime
