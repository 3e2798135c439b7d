"""From a judge's scores to its verdicts. A fitted threshold never decides its own items."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import TypeVar

import numpy as np

from blindcal.digest import digest
from blindcal.messages import Message, message
from blindcal.schemes.votes import Verdict
from blindcal.stats.design import Design, encode
from blindcal.stats.thresholds import (
    FEWEST_OF_A_CLASS,
    best_threshold,
    deal_folds,
    fold_thresholds,
)

Fitted = TypeVar("Fitted")

TOO_FEW = message(
    "threshold_too_few",
    "Fitting a threshold takes {fewest} independent items of each label, and “{label}” has "
    "{count}. Label more items, or set a fixed threshold.",
)
ALL_EQUAL = message(
    "threshold_scores_equal",
    "Every labelled item has the same score, so no threshold divides them.",
)
NOT_FITTED = message(
    "threshold_not_fitted", "No threshold has been fitted yet, so its scores give no verdict."
)
ON_A_SCALE = message(
    "score_on_a_scale", "A score is not a point of the rating scale, so only its order is compared."
)


@dataclass(frozen=True)
class Threshold:
    value: float | None = None
    """The one that final labels use."""
    why_none: Message | None = None
    cross_fitted: Mapping[str, float] = field(default_factory=dict)
    """By item that `value` was fitted on: the threshold that the other folds give."""
    is_frozen: bool = False
    """It was fitted on other labels."""

    def applied(
        self, verdicts: Mapping[str, Verdict], sides: tuple[str, str]
    ) -> dict[str, Verdict]:
        if (value := self.value) is None:
            return dict(verdicts)
        return {
            key: verdict.cut_at(self.cross_fitted.get(key, value), sides)
            for key, verdict in verdicts.items()
        }

    def dealt_over(self, keys: Iterable[str]) -> "Threshold":
        """Gives the other items the folds' thresholds too, so that all are treated alike."""
        return replace(self, cross_fitted=dealt(self.cross_fitted, keys))


def dealt(cross_fitted: Mapping[str, Fitted], keys: Iterable[str]) -> dict[str, Fitted]:
    """Deals what the labelled items were given out to the other items, in a random order."""
    others = sorted(set(keys) - cross_fitted.keys(), key=digest)
    return {**dict(zip(others, cycle(cross_fitted.values()), strict=False)), **cross_fitted}


def in_key_order(
    gold: Iterable[str], answered: Container[str], design: Design
) -> tuple[list[str], Design]:
    """The items to fit on. They are sorted, so that folds do not depend on the file's order."""
    places = {key: place for place, key in enumerate(gold) if key in answered}
    keys = sorted(places)
    part = design[np.array([places[key] for key in keys], np.intp)]
    return keys, replace(part, groups=encode(part.groups.tolist()))


def fit_threshold(
    scores: Mapping[str, float], gold: Mapping[str, str], design: Design, sides: tuple[str, str]
) -> Threshold:
    """On the items that have a human label and a score. `design` is in step with `gold`."""
    keys, part = in_key_order(gold, scores, design)
    given = np.array([scores[key] for key in keys], float)
    positive = np.array([gold[key] == sides[1] for key in keys], bool)
    for label, side in zip(sides, (~positive, positive), strict=True):
        if (count := part[side].group_count) < FEWEST_OF_A_CLASS:
            return Threshold(why_none=TOO_FEW(fewest=FEWEST_OF_A_CLASS, label=label, count=count))
    if given.min() == given.max():
        return Threshold(why_none=ALL_EQUAL)
    folds = deal_folds(positive, part)
    of_others = fold_thresholds(given, positive, part.weights, folds)[folds]
    return Threshold(
        best_threshold(given, positive, part.weights),
        cross_fitted=dict(zip(keys, of_others.tolist(), strict=True)),
    )
