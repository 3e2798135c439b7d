"""Builds evidence from short strings: a letter an item, `.` for nothing, `?` for unreadable."""

from collections import Counter
from datetime import UTC, datetime

from blindcal.analysis.evidence import Evidence, HumanAnswer, ItemFacts, JudgeFacts, SampleFacts
from blindcal.config.settings import Settings
from blindcal.report.document import build_with_items
from blindcal.report.html import render_html
from blindcal.schemes.votes import Rules, Vote

NOW = datetime(2026, 1, 2, 3, 4, tzinfo=UTC)


def evidence(
    people,
    judges,
    *,
    labels="AB",
    strata=None,
    groups=None,
    sample=None,
    interim=False,
    scheme=(),
    **config,
):
    """`judges` may give each item a string of votes. A stratum of None is outside the sample."""
    settings = Settings.model_validate(
        {
            "annotation_task_name": "Replies",
            "task_description": "Support replies from May.",
            "data_files": ["items.jsonl"],
            "item_properties": {"group_key": "thread", "slice_keys": ["thread"]} if groups else {},
            "annotation_schemes": [
                {"annotation_type": "radio", "name": "q", "labels": [*labels], **dict(scheme)}
            ],
            "judge_calibration": config,
        }
    )
    strata = strata or ["all"] * max(map(len, [*people.values(), *judges.values()]))
    items = [
        ItemFacts(f"item-{place}", {"thread": groups[place]} if groups else {}, stratum)
        for place, stratum in enumerate(strata)
    ]
    answers = {}
    for rater, given in people.items():
        for key, label in _by_item(given):
            answers.setdefault(key, []).append(HumanAnswer(rater, label))
    return Evidence(
        settings=settings,
        run_number=1,
        data_hash="0" * 64,
        started_at=NOW,
        built_at=NOW,
        interim=interim,
        items=items,
        sample=sample or SampleFacts("random", dict(Counter(filter(None, strata)))),
        answers={"q": answers},
        judges=[_judge(settings.schemes[0], name, given) for name, given in judges.items()],
    )


def _judge(scheme, name, given):
    verdicts = {
        key: scheme.reduce([Vote(None, "no") if v == "?" else Vote(v) for v in votes], Rules(key))
        for key, votes in _by_item(given)
    }
    return JudgeFacts(name, f"print-{name}", {"q": verdicts})


def _by_item(given):
    return [(f"item-{place}", each) for place, each in enumerate(given) if each != "."]


def html_of(facts):
    return render_html(*build_with_items(facts))
