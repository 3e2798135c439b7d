from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from blindcal.sampling.design import allocate, draw, form_strata


def population(*sizes):
    return {f"{name}-{n}": str(name) for name, size in enumerate(sizes) for n in range(size)}


def sample(stratum_of, size, seed=1):
    return draw(form_strata(stratum_of, size), size, seed)


def test_ten_from_three_equal_strata_is_exactly_ten():
    assert sorted(map(len, sample(population(30, 30, 30), 10).values())) == [3, 3, 4]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 300))
def test_a_sample_has_the_size_asked_and_leaves_no_stratum_out(sizes, size):
    drawn = sample(population(*sizes), size)
    keys = [key for members in drawn.values() for key in members]
    assert len(keys) == len(set(keys)) == min(size, sum(sizes))
    assert all(drawn.values())


def test_a_rare_stratum_is_kept_apart_and_gets_two_items():
    assert {name: len(keys) for name, keys in sample(population(995, 5), 50).items()} == {
        "0": 48,
        "1": 2,
    }


def test_the_seed_decides_the_sample_and_file_order_does_not():
    items = population(50)
    assert sample(items, 10) == sample(dict(reversed(items.items())), 10) != sample(items, 10, 2)


def test_every_item_is_equally_likely():
    drawn = Counter(key for seed in range(1000) for key in sample(population(10), 3, seed)["0"])
    assert len(drawn) == 10
    assert all(250 < count < 350 for count in drawn.values())


def test_oversampling_shares_the_sample_evenly_as_far_as_each_stratum_goes():
    sizes = {"common": 900, "rare": 90, "rarest": 10}
    assert allocate(sizes, 100, evenly=True) == {"common": 45, "rare": 45, "rarest": 10}
