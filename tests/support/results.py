"""Reading the result files of evaluation tools in tests."""

import json
from collections import Counter

from tests.support.studies import ROOT

SAMPLES = ROOT / "examples" / "results"
FILES = ROOT / "tests" / "formats" / "results" / "files"
MARKERS = ("Mock judge", "Mock reviewer")
"""Every reason in those files starts with one of these."""


def read(tool, *paths):
    """The outputs, and by its message's code, how often each thing was left out."""
    assert all(tool.recognises(path) for path in paths)
    left_out = Counter()
    outputs = list(tool.read(paths, left_out))
    assert len({output.id for output in outputs}) == len(outputs)
    visible = json.dumps([[o.id, o.shown, o.metadata, o.system, o.group] for o in outputs])
    assert [marker for marker in MARKERS if marker in visible] == []
    return outputs, {reason.code: count for reason, count in left_out.items()}


def own_counts(path):
    """What the tool itself counted when it wrote this file."""
    return json.loads(path.with_name(f"{path.stem}.counts.json").read_text())


def counts(outputs, word):
    """By metric, how often `word` gives each word for the grades that no person gave."""
    found = {}
    for grade in (grade for output in outputs for grade in output.grades):
        if grade.grader != "person":
            found.setdefault(grade.metric, Counter())[word(grade)] += 1
    return found


def about(outputs, text):
    [found] = [output for output in outputs if text in str(output.shown.get("input"))]
    return found


def written(folder, name, *documents):
    path = folder / name
    path.write_text("\n".join(map(json.dumps, documents)), encoding="utf-8")
    return path
