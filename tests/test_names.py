import re
from collections import Counter

from tests.support.studies import ROOT


def test_no_two_classes_share_a_name():
    sources = [path.read_text() for path in (ROOT / "app").rglob("*.py")]
    counts = Counter(name for each in sources for name in re.findall(r"^class (\w+)", each, re.M))
    assert len(counts) > 200
    assert [name for name, count in counts.items() if count > 1] == []
