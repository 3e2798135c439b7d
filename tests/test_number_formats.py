"""How intervals and differences are written."""

from html import unescape

import pytest

from blindcal.stats.figure import Figure
from blindcal.templating import in_points, span


@pytest.mark.parametrize(
    ("low", "high", "share", "expected"),
    [
        (0.91, 0.94, True, "91–94%"),
        (0.82, 1, True, "82–100%"),
        (0.82, 0.998, True, "82% to >99%"),
        (0.002, 0.05, True, "<1% to 5%"),
        (-0.1, 0.3, False, "−0.10 to 0.30"),
        (-0.24, -0.1, "points", "−24 to −10"),
        (0.003, 0.28, "points", "+0.3 to +28"),
        (0, 0.28, "points", "0 to +28"),
    ],
)
def test_a_dash_stands_only_between_digits(low, high, share, expected):
    assert unescape(str(span(Figure(low, low, high), share))) == expected


def test_a_difference_of_shares_has_its_sign_and_unit():
    written = [in_points(each) for each in (0.17, -0.01, -0.0004, 0)]
    assert written == ["+17 points", "−1 point", "−0.04 points", "0 points"]
