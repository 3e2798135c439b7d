"""A program that calls the library keeps its own settings of the collector."""

import gc

import pytest

from blindcal.garbage import rarely_collected


def test_the_threshold_is_restored_when_two_reports_end_in_the_order_that_they_began():
    usual, first, second = gc.get_threshold(), rarely_collected(), rarely_collected()
    first.__enter__()
    second.__enter__()
    assert gc.get_threshold() != usual
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.get_threshold() == usual


def test_the_threshold_is_restored_after_an_error():
    usual = gc.get_threshold()
    with pytest.raises(KeyError), rarely_collected():
        raise KeyError
    assert gc.get_threshold() == usual
