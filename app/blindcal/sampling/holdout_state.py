from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class HoldoutState:
    """All that may be told of a holdout without opening it."""

    items: int = 0
    """How many items of the sample are held out."""
    openings: int = 0
    results: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """By the fingerprint of each judge that it was opened for, then by the question's wording."""
    retired: int = 0
    sample_id: int | None = None
