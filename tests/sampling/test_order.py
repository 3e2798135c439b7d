"""The planned looks, and the order that makes each of them a random sample."""

import random
from collections import Counter
from itertools import accumulate

import pytest
from scipy.stats import binomtest

from blindcal.sampling.order import Drawn, waves_of
from blindcal.stats.looks import planned_looks


@pytest.mark.parametrize(
    ("size", "looks"),
    [
        (200, [(25, 0.003), (50, 0.005), (100, 0.008), (200, 0.015)]),
        (100, [(25, 0.005), (50, 0.008), (100, 0.015)]),
        (51, [(26, 0.008), (51, 0.015)]),
        (12, [(12, 0.015)]),
    ],
)
def test_looks_are_at_an_eighth_a_quarter_a_half_and_all_and_never_below_25(size, looks):
    assert planned_looks(size) == looks


@pytest.mark.parametrize("seed", range(20))
def test_waves_hold_every_item_once_and_whole_groups_whatever_the_order_of_the_file(seed):
    chance = random.Random(seed)
    size, groups = chance.randrange(0, 400), chance.choice([1, 3, 100])
    members = [
        Drawn(f"i{n}", chance.choice("ab"), f"g{chance.randrange(groups)}") for n in range(size)
    ]
    waves = waves_of(members, seed)
    assert waves == waves_of(chance.sample(members, size), seed)
    wave_of = {key: at for at, wave in enumerate(waves) for key in wave.keys}
    assert len(wave_of) == sum(len(wave.keys) for wave in waves) == size
    assert len({(each.group, wave_of[each.key]) for each in members}) == len(
        {each.group for each in members}
    )
    planned = {look.tail: look.size for look in planned_looks(size)}
    for wave, reached in zip(waves, accumulate(len(wave.keys) for wave in waves), strict=True):
        assert reached >= planned[wave.tail]
    assert waves[-1].tail == 0.015


def test_each_stratum_has_its_share_of_a_wave_and_every_item_the_same_chance():
    sizes = {"common": 160, "rare": 32, "tiny": 8}
    members = [Drawn(f"{name} {n}", name) for name, size in sizes.items() for n in range(size)]
    firsts = [waves_of(members, seed)[0].keys for seed in range(200)]
    for keys in firsts:
        assert Counter(key.split()[0] for key in keys) == {"common": 20, "rare": 4, "tiny": 1}
    for key in ("common 0", "rare 0", "tiny 0"):
        assert binomtest(sum(key in keys for keys in firsts), 200, 1 / 8).pvalue > 0.001
