"""On a page, a message names a setting by the label of its field, not by its config key."""

from blindcal.messages import Message, declared, message

FALLBACK_PATTERN = message("field_fallback_pattern", "Fallback pattern")
LABEL_MAP = message("field_judge_label_map", "The judge’s own words for the labels")
FORMATS = message("field_formats", "Formats")
"""These are also written in a template. Every other label is declared by its form control."""


def label_of(key: str) -> Message | None:
    """A field's label has the code `field_KEY`, or `field_judge_KEY` for a judge's setting."""
    name = key.rpartition(".")[2]
    label = declared(f"field_{name}") or declared(f"field_judge_{name}")
    return message("quoted_setting", "“{label}”", label=label) if label else None
