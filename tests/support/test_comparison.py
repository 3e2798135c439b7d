import pytest

from tests.support.comparison import compare

BEFORE = {
    "run": {"built_at": "Monday"},
    "kappa": {"value": 0.5, "n": 3, "note": None},
    "verdict": {"status": "pass", "reasons": ["Kappa is high."]},
}


def test_times_rewordings_and_new_keys_are_no_break():
    verdict = {"status": "pass", "reasons": ["Kappa is good."], "codes": []}
    found = compare(BEFORE, BEFORE | {"run": {"built_at": "Friday"}, "verdict": verdict})
    assert (found.breaks, found.added, found.compared) == ([], ["verdict/codes"], 5)
    assert found.sentences == ["verdict/reasons/0: 'Kappa is high.' -> 'Kappa is good.'"]


@pytest.mark.parametrize(
    ("key", "change", "expected"),
    [
        ("kappa", {"value": 0.5000001}, "kappa/value: 0.5 -> 0.5000001"),
        ("kappa", {"n": 3.0}, "kappa/n: int became float: 3 -> 3.0"),
        ("kappa", {"note": "Few."}, "kappa/note: NoneType became str: None -> 'Few.'"),
        ("verdict", {"status": "fail"}, "verdict/status: 'pass' -> 'fail'"),
        ("verdict", {"reasons": []}, "verdict/reasons: 1 entries became 0"),
    ],
)
def test_any_other_change_is_a_break(key, change, expected):
    assert compare(BEFORE, BEFORE | {key: BEFORE[key] | change}).breaks == [expected]


def test_even_a_time_must_keep_its_key():
    assert compare(BEFORE, BEFORE | {"run": {}}).breaks == ["run/built_at: missing"]
