"""The items on which a judge and the gold differ, with the judge's reasons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import zip_longest
from typing import Any

import numpy as np

from blindcal.analysis.breakdowns import slices_of
from blindcal.analysis.question import Comparison, Question
from blindcal.digest import digest
from blindcal.schemes.reply import ParsedReply
from blindcal.schemes.votes import Vote

MOST_IN_THE_FILE = 40
REASON_KEYS = ("reason", "reasoning", "explanation", "rationale", "justification")

Disagreement = dict[str, Any]


def find_disagreements(question: Question, comparisons: Iterable[Comparison]) -> list[Disagreement]:
    """The most confident first, and only on items that nobody has still to label."""
    found = [
        _describe(question, comparison, int(place))
        for comparison in comparisons
        for place in np.flatnonzero(~comparison.right)
        if question.is_done(comparison.keys[place])
    ]
    return sorted(found, key=_how_telling)


def most_telling(disagreements: list[Disagreement]) -> list[Disagreement]:
    """Judges take turns, so that the worst one does not fill the list."""
    by_judge = defaultdict(list)
    for each in disagreements:
        by_judge[each["judge"]].append(each)
    turns = [each for turn in zip_longest(*by_judge.values()) for each in turn if each]
    return sorted(turns[:MOST_IN_THE_FILE], key=_how_telling)


def facets(disagreement: Disagreement) -> dict[str, list[str]]:
    """What it can be filtered by."""
    return {
        "judge": [disagreement["judge"]],
        "slice": [f"{field}: {value}" for field, value in disagreement["slices"].items()],
        "cell": [f"{disagreement['gold']} → {disagreement['verdict']}"],
    }


def facet_options(disagreements: Iterable[Disagreement]) -> dict[str, list[str]]:
    options = defaultdict(set)
    for each in disagreements:
        for facet, values in facets(each).items():
            options[facet].update(values)
    return {facet: sorted(values) for facet, values in options.items() if values}


def matching(disagreements: list[Disagreement], wanted: Mapping[str, str]) -> list[Disagreement]:
    return [
        each
        for each in disagreements
        if all(
            wanted[facet] in values for facet, values in facets(each).items() if wanted.get(facet)
        )
    ]


def items_shown(report: Mapping[str, Any]) -> set[str]:
    """The keys of the items whose verdicts a report gives away."""
    schemes = report["schemes"].values()
    lists = [scheme["disagreements"]["shown"] for scheme in schemes]
    overlooked = [
        judge["overlooked_rules"] for each in schemes for judge in each["judges"].values()
    ]
    lists += [found["cases"] for found in overlooked if found]
    return {each["item"] for listed in lists for each in listed}


def without_item_text(report: dict[str, Any]) -> dict[str, Any]:
    """For sharing. The judge's reasons go too, since they quote the items."""
    shared = deepcopy(report)
    for scheme in shared["schemes"].values():
        for disagreement in scheme["disagreements"]["shown"]:
            disagreement["text"] = None
    return shared


def _how_telling(disagreement: Disagreement) -> tuple[float, int, str]:
    """Then where people agreed; then at random, so that the first few are typical."""
    return -disagreement["confidence"], len(disagreement["people"]), digest(disagreement["item"])


def _describe(question: Question, comparison: Comparison, place: int) -> Disagreement:
    scheme, key = question.scheme, comparison.keys[place]
    gold, verdict, item = comparison.gold[place], comparison.verdicts[place], question.items[key]

    def name(vote: Vote) -> str:
        if vote.label is None:
            return "(abstained)" if vote.abstained else "(unreadable)"
        return scheme.category(vote.label)

    replies = comparison.judge.replies.get(scheme.name, {}).get(key, [])
    one_of_each = {
        (name(v), v.order): text for v, text in zip(verdict.votes, replies, strict=False)
    }
    people = Counter(scheme.category(answer.value) for answer in question.answers[key])
    return {
        "item": key,
        "judge": comparison.judge.name,
        "gold": scheme.category(gold),
        "verdict": verdict.detail.get("outcome") or scheme.category(verdict.label),
        "confidence": verdict.confidence,
        "votes": dict(Counter(map(name, verdict.votes)).most_common()),
        "people": dict(people.most_common()),
        "slices": slices_of(question, item),
        "text": {
            "content": item.content.to_json() | {"responses": list(item.content.responses)},
            "gold": scheme.describe(gold, item.content),
            "verdict": scheme.describe(verdict.label, item.content),
            "reasons": [
                {"vote": vote, "order": order, "reason": reason}
                for (vote, order), text in one_of_each.items()
                if (reason := _reason_in(text))
            ],
        },
    }


def _reason_in(text: str) -> str:
    reply = ParsedReply.parse(text)
    return "\n".join(filter(None, [*map(str, reply.values(REASON_KEYS)), reply.prose]))
