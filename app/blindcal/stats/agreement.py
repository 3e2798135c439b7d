"""Agreement among any number of raters, who need not have rated the same items."""

from dataclasses import replace

import numpy as np

from blindcal.messages import Message, message
from blindcal.stats.confusion import ONE_LABEL
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import draw_shares, near_the_diagonal
from blindcal.stats.figure import Codes, Figure, Floats, ratio

NO_OVERLAP = message("no_overlap", "No item was labelled by two raters.")
MOST_IMAGINED_LABELS = 12

UNEVEN = message(
    "uneven_raters_averaged",
    "Items have different numbers of raters, so each item's ratings are averaged first.",
)
MORE_PAIRS = message(
    "uneven_raters_pooled",
    "An item with more raters has more pairs of ratings, so it has more weight.",
)


def tally(ratings: Codes, size: int) -> Codes:
    """From raters by items, with −1 for no rating, to each item's votes for each label."""
    raters, items = np.nonzero(ratings >= 0)
    cells = items * size + ratings[raters, items]
    return np.bincount(cells, minlength=ratings.shape[1] * size).reshape(-1, size)


def agreement(votes: Codes, design: Design, *, ordinal: bool = False) -> dict[str, Figure]:
    """Pooled pair agreement, Fleiss' kappa, alpha and AC1, from votes (items by labels).

    Items with fewer than two votes are left out.
    """
    shared = votes.sum(axis=1) >= 2
    votes, design = votes[shared], design[shared]
    if not len(design):
        names = ("pair_agreement", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
        return dict.fromkeys(names, Figure(note=NO_OVERLAP))

    patterns, cells, prior = _patterns(votes, ordinal)
    raters = patterns.sum(axis=1)
    pairs = raters * (raters - 1)
    agreed = (patterns * (patterns - 1)).sum(axis=1) / pairs

    def pair_agreement(shares: Floats) -> Floats:
        return ratio(shares @ (agreed * pairs), shares @ pairs).clip(0, 1)

    def fleiss_kappa(shares: Floats) -> Floats:
        chance = ((shares @ (patterns / raters[:, None])) ** 2).sum(axis=1)
        return 1 - ratio(shares @ (1 - agreed), 1 - chance)

    def gwet_ac1(shares: Floats) -> Floats:
        used = shares @ (patterns / raters[:, None])
        chance = (used * (1 - used)).sum(axis=1) / max(votes.shape[1] - 1, 1)
        return np.where(chance > 1e-12, 1 - ratio(shares @ (1 - agreed), 1 - chance), np.nan)

    def ordinal_alpha(shares: Floats) -> Floats:
        """Ordinal distance is the squared gap between two labels' mid-ranks."""
        per_item = shares @ raters
        used = shares @ patterns / per_item[:, None]
        ranks = used.cumsum(axis=1) - used / 2
        within = raters * (ranks**2 @ patterns.T) - (ranks @ patterns.T) ** 2
        observed = (shares * within / (raters - 1)).sum(axis=1) / per_item
        expected = (used * ranks**2).sum(axis=1) - (used * ranks).sum(axis=1) ** 2
        return 1 - ratio(observed * (1 - 1 / (len(votes) * per_item)), expected)

    def alpha(shares: Floats) -> Floats:
        per_item = shares @ raters
        observed = shares @ (raters * (1 - agreed)) / per_item
        expected = 1 - ((shares @ patterns / per_item[:, None]) ** 2).sum(axis=1)
        return 1 - ratio(observed * (1 - 1 / (len(votes) * per_item)), expected)

    shares = draw_shares(cells, prior, design, scores=agreed[cells])

    def noted(figure: Figure, if_uneven: Message) -> Figure:
        is_uneven = np.ptp(raters[cells]) and not figure.note
        return replace(figure, note=if_uneven) if is_uneven else figure

    return {
        "pair_agreement": noted(shares.figure(pair_agreement), MORE_PAIRS),
        "fleiss_kappa": noted(shares.figure(fleiss_kappa, ONE_LABEL), UNEVEN),
        "krippendorff_alpha": shares.figure(ordinal_alpha if ordinal else alpha, ONE_LABEL),
        "gwet_ac1": noted(shares.figure(gwet_ac1, ONE_LABEL), UNEVEN),
    }


def _patterns(votes: Codes, ordinal: bool) -> tuple[Floats, Codes, Floats]:
    """The distinct rows of votes, which of them each item has, and their pseudo-counts.

    For every ordered pair of labels, one pseudo-item has half of its raters give the first and
    half the second. With two raters, these are the cells of a confusion table.
    """
    raters = int(np.median(votes.sum(axis=1)))
    commonest = np.sort(np.argsort(-votes.sum(axis=0), kind="stable")[:MOST_IMAGINED_LABELS])
    one = (commonest[:, None] == np.arange(votes.shape[1])).astype(np.intp)
    imagined = np.vstack(list(one[:, None] * (raters - raters // 2) + one * (raters // 2)))
    patterns, cells = np.unique(np.vstack([votes, imagined]), axis=0, return_inverse=True)
    weights = near_the_diagonal(len(one)) if ordinal else None
    prior = np.bincount(cells[len(votes) :], weights, len(patterns))
    return patterns.astype(float), cells[: len(votes)], prior.astype(float)
