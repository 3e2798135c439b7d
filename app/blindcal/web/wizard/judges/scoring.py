"""Whether a judge gives labels or scores. `scores` is keyed by name, and names change as typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from werkzeug.datastructures import MultiDict

from blindcal.config.judges import USUAL_ENDPOINT_TYPE, settings_models, with_names
from blindcal.config.scores import takes_scores
from blindcal.digest import digest
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.web.wizard.controls import Choice, Control
from blindcal.web.wizard.document import CALIBRATION, Document, get, put

SCORES = (*CALIBRATION, "scores")
LABELS, ON_THE_SCALE, HIGH_MEANS, BY_QUESTION = "", "scale", "high:", "by-question"

GIVES = message("field_scores", "The judge gives")
POSITIVE = message("field_positive", "Label that a high score means")
"""For messages. The control offers it together with `GIVES`."""
THRESHOLD = message("field_score_threshold", "Threshold for the score")
THRESHOLD_HINT = message(
    "hint_score_threshold",
    "A score at or above it counts as high. Leave it empty to pick it from the human labels.",
)
OPTIONS = {
    LABELS: message("option_gives_labels", "A label"),
    ON_THE_SCALE: message("option_gives_rank", "A score, compared with the ratings by rank"),
    BY_QUESTION: message("option_gives_by_question", "A score, as set for each question"),
    HIGH_MEANS: message("option_gives_score", "A score, high for “{label}”"),
}


@dataclass(frozen=True)
class _OfAJudge(Control):
    slot: str = ""
    """Names the judge in the form: the number of its card, or a hash of a recorded judge's name."""

    @property
    def name(self) -> str:
        return f"scores-{self.slot}-{self.key}"

    def read(self, document: Document, sent: list[str]) -> None:
        """`read_scores` reads all of them together."""


class _Gives(_OfAJudge, Choice):
    def shown(self, document: Document) -> str:
        scoring = get(document, self.parent)
        if scoring is None:
            return LABELS
        if scoring.get("questions"):
            return BY_QUESTION
        return HIGH_MEANS + scoring["positive"] if scoring.get("positive") else ON_THE_SCALE


def names_of(rows: Sequence[Document]) -> list[str]:
    """The names that these judges would have in a run."""
    models, unchecked = settings_models(), []
    for row in rows:
        model = models.get(str(row.get("endpoint_type")), models[USUAL_ENDPOINT_TYPE])
        typed: Document = {key: str(row.get(key) or "") for key in ("name", "model", "function")}
        unchecked.append(model.model_construct(**typed | {"model": typed["model"].strip()}))
    return [judge.name for judge in with_names(unchecked)]


def score_controls(
    document: Document, schemes: Sequence[Scheme], judge: str, card: int | None = None
) -> list[Control]:
    """None where no question can take a score."""
    options: dict[str, str] = {LABELS: OPTIONS[LABELS]}
    for scheme in filter(takes_scores, schemes):
        if scheme.ratings is not None:
            options[ON_THE_SCALE] = OPTIONS[ON_THE_SCALE]
        else:
            options |= {HIGH_MEANS + e: OPTIONS[HIGH_MEANS](label=e) for e in scheme.label_names}
    if get(document, (*SCORES, judge, "questions")):
        options = {BY_QUESTION: OPTIONS[BY_QUESTION]}
    elif len(options) == 1 and get(document, (*SCORES, judge)) is None:
        return []
    place: dict[str, Any] = {"parent": (*SCORES, judge), "slot": _slot(judge, card)}
    gives = _Gives("positive", GIVES, options=options, **place)
    has_two_labels = any(each.startswith(HIGH_MEANS) for each in options)
    return [gives, *[_Threshold("threshold", THRESHOLD, THRESHOLD_HINT, **place)] * has_two_labels]


class _Threshold(_OfAJudge):
    def shown(self, document: Document) -> str:
        return str(super().shown(document)).removeprefix("auto")


def read_scores(
    document: Document, form: MultiDict[str, str], before: Sequence[str], after: Sequence[str]
) -> None:
    """`before` and `after` name the cards' judges. A renamed judge keeps what it had."""
    earlier = get(document, SCORES) or {}
    renamed = dict(zip(before, after, strict=True))
    scores = {renamed.get(name, name): scoring for name, scoring in earlier.items()}
    slots = {_slot(name, card): name for card, name in enumerate(after)}
    slots |= {_slot(name, None): name for name in form.getlist("recorded-judge")}
    for slot, name in slots.items():
        gives = form.get(f"scores-{slot}-positive")
        threshold = form.get(f"scores-{slot}-threshold", "").strip() or "auto"
        if gives == LABELS:
            scores.pop(name, None)
        elif gives == ON_THE_SCALE:
            scores[name] = scores.get(name, {}) | {"positive": None, "threshold": "auto"}
        elif gives and gives != BY_QUESTION:
            scores[name] = {"positive": gives.removeprefix(HIGH_MEANS), "threshold": threshold}
    if _as_typed(scores) != _as_typed(earlier):
        put(document, SCORES, scores)


def _as_typed(scores: Document) -> dict[str, tuple[object, str]]:
    return {
        name: (each.get("positive"), str(each.get("threshold", "auto")).removesuffix(".0"))
        for name, each in scores.items()
    }


def _slot(judge: str, card: int | None) -> str:
    return digest(judge)[:8] if card is None else str(card)
