"""Seeded selection, and how a sample is shared among strata. Pure."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from blindcal.digest import digest

EVERYTHING = "all items"
POOLED = "(small strata, pooled)"
FLAGGED, UNFLAGGED = "flagged", "not flagged"
FEWEST_SPOTS = 5
MIN_PER_STRATUM = 2
"""One label says nothing about the spread within a stratum."""


@dataclass(frozen=True)
class TopUp:
    before: int
    after: int
    after_results: bool


def shuffled(keys: Iterable[str], seed: object) -> list[str]:
    """A seeded order that is independent of file order. Any prefix of it is a random subset."""
    return sorted(keys, key=lambda key: digest(seed, key))


def form_strata(stratum_of: Mapping[str, str], size: int) -> dict[str, list[str]]:
    """Group item keys, pooling the smallest strata where the sample cannot serve them all."""
    groups = defaultdict(list)
    for key, stratum in stratum_of.items():
        groups[stratum].append(key)
    if size >= len(stratum_of):
        return dict(groups)
    names = sorted(groups, key=lambda name: (-len(groups[name]), name))
    large = sum(len(keys) * size >= MIN_PER_STRATUM * len(stratum_of) for keys in groups.values())
    # Small strata may take up to half the sample, so that the large ones are still measured well.
    room = max(min(size // MIN_PER_STRATUM, large + size // (2 * MIN_PER_STRATUM)), 1)
    if len(names) <= room:
        return dict(groups)
    strata = {name: groups[name] for name in names[: room - 1]}
    strata.setdefault(POOLED, []).extend(key for name in names[room - 1 :] for key in groups[name])
    return strata


def allocate(sizes: Mapping[str, int], size: int, *, evenly: bool = False) -> dict[str, int]:
    """Share exactly `size` places, in proportion or evenly, after a minimum for each stratum."""
    if size >= sum(sizes.values()):
        return dict(sizes)
    counts = {name: min(MIN_PER_STRATUM, sizes[name], size) for name in sorted(sizes)}

    def claim(name: str) -> tuple[bool, float, str]:
        """The lowest gets the next place: the stratum whose items each stand for the most."""
        share = 1 if evenly else sizes[name]
        return counts[name] == sizes[name], -share / (counts[name] + 0.5), name

    waiting = sorted(map(claim, counts))
    for _ in range(size - sum(counts.values())):
        name = waiting[0][-1]
        counts[name] += 1
        heapq.heapreplace(waiting, claim(name))
    return counts


def draw(
    strata: Mapping[str, list[str]], size: int, seed: int, *, evenly: bool = False
) -> dict[str, list[str]]:
    counts = allocate({name: len(keys) for name, keys in strata.items()}, size, evenly=evenly)
    return {
        name: shuffled(keys, ("sample", seed))[: counts[name]] if counts[name] < len(keys) else keys
        for name, keys in strata.items()
    }


def labels_wanted(
    item_ids: Collection[int], raters: int, overlap: float, seed: int
) -> dict[int, int]:
    """A random share of the items gets every rater, and the rest get one."""
    shared = item_ids
    if overlap < 1:
        in_order = sorted(item_ids, key=lambda item_id: digest("overlap", seed, item_id))
        shared = in_order[: math.ceil(round(overlap * len(item_ids), 6))]
    return dict.fromkeys(item_ids, 1) | dict.fromkeys(shared, raters)


def spot_check(
    flagged: Collection[str], keys: Iterable[str], share: float, seed: int
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The strata, and what is drawn from them: every flagged item, and a share of the rest."""
    strata = {FLAGGED: sorted(flagged), UNFLAGGED: [key for key in keys if key not in flagged]}
    rest = shuffled(strata[UNFLAGGED], ("sample", seed))
    drawn = strata | {UNFLAGGED: rest[: spot_size(len(rest), share)]}
    return {name: keys for name, keys in strata.items() if keys}, drawn


def spot_size(unflagged: int, share: float) -> int:
    return min(max(math.ceil(round(share * unflagged, 6)), FEWEST_SPOTS), unflagged)
