"""On a page, a message names a setting by the label of its field, not by its config key."""

from blindcal.messages import Message, declared, message

FALLBACK_PATTERN = message("field_fallback_pattern", "Fallback pattern")
"""Its field is written in a template. Every other label is declared by its form control."""
MESSAGES = message("field_judge_messages", "Messages")
EXTRA_BODY = message("field_judge_extra_body", "Extra request fields, as JSON")
CONFIDENCE = message("field_judge_confidence", "Confidence from")
SCORES = message("field_scores", "Judges that give a score")
POSITIVE = message("field_positive", "Label that a high score means")
THRESHOLD = message("field_score_threshold", "Threshold")
"""`field_threshold` is the confidence to auto-accept from."""
MIN_AUROC = message("field_min_auroc", "Minimum AUROC")


def label_of(key: str) -> Message | None:
    """A field's label has the code `field_KEY`, or `field_judge_KEY` for a judge's setting."""
    name = key.rpartition(".")[2]
    label = declared(f"field_{name}") or declared(f"field_judge_{name}")
    return message("quoted_setting", "“{label}”", label=label) if label else None
