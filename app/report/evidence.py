"""Everything that a report is computed from, as plain values."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from app.config.settings import Settings
from app.schemes.content import Content
from app.schemes.votes import Verdict

Blindness = Literal["blind", "unblinded", "imported"]
NOT_LOADED = Content("")


@dataclass(frozen=True, slots=True)
class ItemFacts:
    key: str
    fields: dict[str, str] = field(default_factory=dict)
    """The item's group, slice and system fields, under the names that the settings use."""
    stratum: str | None = None
    """None for an item outside the sample."""
    content: Content = field(default_factory=lambda: NOT_LOADED)
    """Loaded for sampled items only."""


@dataclass(frozen=True, slots=True)
class Answer:
    """The label that counts for one person, item and question."""

    rater: str
    value: Any
    blindness: Blindness = "blind"
    seconds: float | None = None


@dataclass(frozen=True)
class JudgeFacts:
    name: str
    fingerprint: str
    verdicts: dict[str, dict[str, Verdict]]
    """By scheme name, then item key. An item with no reply at all has no entry."""
    recorded: bool = False
    missing_calls: int = 0
    """Calls that the admin chose to go on without."""
    replies: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For sampled items only, keyed as `verdicts`: the text behind each vote."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """How it was asked and what served it. No key and no address."""


@dataclass(frozen=True)
class SampleFacts:
    strategy: Literal["random", "stratified", "all", "imported"]
    strata: dict[str, int]
    """How many of all the items each stratum holds. An unstratified sample has one stratum."""
    stratified_on: tuple[str, str] | None = None
    """The fingerprint and scheme name of the verdicts that form the strata, if verdicts do."""
    frame: dict[str, str] = field(default_factory=dict)
    """The stratum of every item, sampled or not, by its key."""


@dataclass(frozen=True)
class ExposureFacts:
    """What one person has been shown in this study, so far."""

    person: str | None
    """None for the operator."""
    what: str
    first_at: datetime


@dataclass(frozen=True)
class Evidence:
    settings: Settings
    run_number: int
    data_hash: str
    started_at: datetime
    built_at: datetime
    interim: bool
    """Labelling is still open."""
    items: list[ItemFacts]
    """Every item of the run, in file order. With `sample_only`, judges saw only the sample."""
    sample: SampleFacts
    answers: dict[str, dict[str, list[Answer]]]
    """By scheme name, then the key of a sampled item; the earliest rater comes first."""
    judges: list[JudgeFacts]
    exposures: list[ExposureFacts] = field(default_factory=list)
    dropped_judges: list[str] = field(default_factory=list)
