"""Finds a report's items by filters. The app's browser and the links in report.html both use it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from blindcal.analysis.items import JudgeAnswer, LabelledItem
from blindcal.number_formats import number
from blindcal.text import searchable

Filters = Mapping[str, str]

OF_AN_ITEM = ("human", "slice", "people", "length_gap", "rater", "system", "trait")
OF_A_JUDGE = ("show", "said", "cell", "extra", "missed", "confidence", "swap")
FACETS = ("judge", *OF_A_JUDGE, *OF_AN_ITEM)
SHOWN_AS = {"wrong": "disagreements", "correct": "agreements"}


class ItemIndex:
    def __init__(self, items: Sequence[LabelledItem]) -> None:
        self.items = items
        self.judges = list(dict.fromkeys(name for item in items for name in item.judges))
        self._all = set(range(len(items)))
        self._places: dict[tuple[str | None, str, str], set[int]] = defaultdict(set)
        for place, item in enumerate(items):
            for tag in _tags_of_item(item):
                self._places[None, *tag].add(place)
            for name, answer in item.judges.items():
                for tag in _tags_of_answer(item, answer):
                    self._places[name, *tag].add(place)

    def matching(self, filters: Filters) -> set[int]:
        """Places in `items`. Without a judge, any one judge may meet the filters on judges."""
        wanted = {key: value for key, value in filters.items() if (key, value) != ("show", "all")}
        found = self._having(None, OF_AN_ITEM, wanted)
        if not wanted.keys() & OF_A_JUDGE:
            return found
        judges = [wanted["judge"]] if "judge" in wanted else self.judges
        return found & set().union(*(self._having(name, OF_A_JUDGE, wanted) for name in judges))

    def values_of(self, facet: str) -> list[str]:
        if facet == "judge":
            return self.judges
        return sorted({value for _, each, value in self._places if each == facet})

    def containing(self, text: str) -> set[int]:
        wanted = searchable(text)
        return {
            place
            for place, item in enumerate(self.items)
            if any(wanted in searchable(each) for each in texts_of(item))
        }

    def _having(self, judge: str | None, facets: Sequence[str], wanted: Filters) -> set[int]:
        each = [self._places.get((judge, f, wanted[f]), set()) for f in facets if f in wanted]
        return set.intersection(*each) if each else self._all


def _tags_of_item(item: LabelledItem) -> Iterator[tuple[str, str]]:
    yield from (("human", label) for label in item.labels)
    yield from (("slice", f"{column}: {value}") for column, value in item.slices.items())
    yield from ((facet, value) for facet, values in item.groups.items() for value in values)
    if item.gold is None:
        yield "people", "tied"


def _tags_of_answer(item: LabelledItem, answer: JudgeAnswer) -> Iterator[tuple[str, str]]:
    if item.gold is None:
        return  # no figure of a judge counts it
    yield "show", SHOWN_AS.get(answer.outcome, answer.outcome)
    yield (
        "swap",
        answer.verdict or ("inconsistent" if answer.outcome == "inconsistent" else "invalid"),
    )
    if answer.verdict is None:
        yield "show", "no_verdict" if answer.score is None else "compared"
        return
    yield "show", "compared"
    yield "cell", f"{item.gold} → {answer.verdict}"
    if answer.score is None:
        yield "confidence", number(answer.confidence)
    yield from (("said", label) for label in answer.labels)
    yield from (("extra", label) for label in answer.labels if label not in item.labels)
    yield from (("missed", label) for label in item.labels if label not in answer.labels)


def texts_of(item: LabelledItem) -> Iterator[str]:
    yield item.item
    if content := item.content:
        yield from (content.text, *content.context.values(), *content.responses)
    yield from (each.reason for answer in item.judges.values() for each in answer.reasons)
