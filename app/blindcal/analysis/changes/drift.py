"""One version of a judge at two times."""

from collections.abc import Iterable, Mapping
from itertools import combinations, product
from statistics import fmean

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean, midranks
from blindcal.stats.paired import difference


class Drift(Finding):
    change: Figure
    """How often a new call differs from an old one."""
    noise: Figure
    """How often two old calls, or two new ones, differ."""
    excess: Figure
    has_drifted: bool | None
    of_scores: bool = False
    """Then each figure is the share of all thresholds at which two calls' verdicts differ."""


def measure_drift(scheme: Scheme, then: Mapping[int, Verdict], now: Mapping[int, Verdict]) -> Drift:
    ranks = _ranks_of_scores([*then.values(), *now.values()])

    def differing(pairs: Iterable[tuple[Vote, Vote]]) -> list[float]:
        return [1 - _likeness(scheme, a, b, ranks) for a, b in pairs if a.order == b.order]

    across, within, has_old_repeats = [], [], False
    for item_id in then.keys() & now.keys():
        old, new = then[item_id].votes, now[item_id].votes
        if changes := differing(product(old, new)):
            across.append(fmean(changes))
            old_repeats = differing(combinations(old, 2))
            has_old_repeats |= bool(old_repeats)
            repeats = old_repeats + differing(combinations(new, 2))
            within.append(fmean(repeats) if repeats else np.nan)
    change, noise = np.array(across), np.array(within)
    known = ~np.isnan(noise)
    design = Design.simple(int(known.sum()))
    excess = difference(change[known], noise[known], design)
    # With k = 1 only the new calls show noise. Less change than noise then means a noisier judge.
    signs_of_drift = (1,) if has_old_repeats else (1, -1)
    return Drift(
        change=mean(change, Design.simple(len(change))),
        noise=mean(noise[known], design),
        excess=excess,
        of_scores=bool(ranks),
        has_drifted=None if excess.sign is None else excess.sign in signs_of_drift,
    )


def _ranks_of_scores(verdicts: Iterable[Verdict]) -> dict[float, float]:
    """From 0 to 1, so that the judge's own range does not matter."""
    scores = [vote.score for each in verdicts for vote in each.votes if vote.score is not None]
    ranks = midranks(np.array(scores)) / len(scores) if scores else np.empty(0)
    return dict(zip(scores, ranks.tolist(), strict=True))


def _likeness(scheme: Scheme, first: Vote, second: Vote, ranks: Mapping[float, float]) -> float:
    if first.score is not None or second.score is not None:
        if first.score is None or second.score is None or first.label != second.label:
            return 0
        # The share of all thresholds at which the two calls would give the same verdict.
        return 1 - abs(ranks[first.score] - ranks[second.score])
    if first.label is None or second.label is None:
        return float(first.label == second.label)
    return scheme.credit(first.label, second.label)
