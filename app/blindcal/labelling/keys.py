"""The key that chooses each label."""

import re
from collections.abc import Sequence

from blindcal.schemes.labels import LabelOption
from blindcal.text import half_width

SPARE_KEYS = "1234567890abcdefghijklmopqrtvwxyz"
"""Without n, s and u, which the page uses all the time."""
DIGIT = re.compile(r"[0-9]")
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def with_keys(
    labels: Sequence[LabelOption], *, numbers: bool = False
) -> list[tuple[LabelOption, str]]:
    """A label that is a digit, or with `numbers` any number, is typed as it is written.

    The others take the spare keys in order, and have none once those run out.
    """
    typable = NUMBER if numbers else DIGIT
    chosen = [half_width(label.key_value or "").lower() for label in labels]
    names = [half_width(label.name) for label in labels]
    keys = [
        key or (name if typable.fullmatch(name) and name not in chosen else "")
        for name, key in zip(names, chosen, strict=True)
    ]
    taken = {key[:1] for key in keys}
    spare = (key for key in SPARE_KEYS if key not in taken)
    return [(label, key or next(spare, "")) for label, key in zip(labels, keys, strict=True)]
