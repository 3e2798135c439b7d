"""A sample's own random order, cut into a wave for each planned look. Pure."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from blindcal.digest import digest
from blindcal.stats.looks import planned_looks


class Drawn(NamedTuple):
    key: str
    stratum: str = ""
    group: str = ""


class Wave(NamedTuple):
    keys: list[str]
    """The items that its look adds to those of the earlier waves."""
    tail: float


def waves_of(members: Iterable[Drawn], seed: int, *, by_verdict: bool = False) -> list[Wave]:
    """A wave runs on to the end of a group. Looks that then coincide become one.

    Strata that are made `by_verdict` are ignored, as the order must owe nothing to a verdict.
    """
    if by_verdict:
        members = (member._replace(stratum="") for member in members)
    groups = _in_random_order(members, seed)
    waves: list[Wave] = []
    remaining, taken = iter(groups), 0
    for look in planned_looks(sum(map(len, groups))):
        keys: list[str] = []
        while taken + len(keys) < look.size:
            keys += next(remaining)
        taken += len(keys)
        waves.append(Wave(keys or (waves.pop().keys if waves else []), look.tail))
    return waves


def _in_random_order(members: Iterable[Drawn], seed: int) -> list[list[str]]:
    """Each stratum's groups are shuffled and spread evenly, from a random start.

    So every prefix has each stratum's share, and a group's place says nothing of its stratum.
    """
    groups = defaultdict(list)
    for member in sorted(members):
        groups[member.group or (member.key,)].append(member)
    strata = defaultdict(list)
    for group in groups.values():
        strata[group[0].stratum].append([member.key for member in group])
    placed = []
    for name, own in strata.items():
        chance = random.Random(digest("order", seed, name))
        own.sort(key=lambda keys: digest("order", seed, keys[0]))
        start = chance.random()
        placed += [((rank + start) / len(own), keys) for rank, keys in enumerate(own)]
    return [keys for _, keys in sorted(placed)]
