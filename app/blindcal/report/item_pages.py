"""One page of the app's item browser, with a true count beside each choice of filter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from blindcal.analysis.items import LabelledItem
from blindcal.report.browsing import FACETS, ItemIndex

PAGE_SIZE = 50
ON_OFFER = ("judge", "show", "human", "said", "slice", "people")
"""Other filters come from a link in the report, and are shown while they are set."""
OUTCOMES = ("disagreements", "agreements", "no_verdict", "all")


@dataclass(frozen=True)
class ItemPage:
    filters: dict[str, str]
    search: str
    count: int
    number: int
    last: int
    items: list[LabelledItem]
    choices: dict[str, dict[str, int]]
    """By facet: how many items each value would leave. The empty value is no filter."""
    given_away: set[str]
    """The keys of the items whose verdicts the page shows, or its counts imply."""


def page_of(items: Sequence[LabelledItem], query: Mapping[str, str], number: int) -> ItemPage:
    index, search = ItemIndex(items), query.get("q", "").strip()
    filters = {"show": "disagreements" if index.judges else "all"}
    filters |= {facet: query[facet] for facet in FACETS if query.get(facet)}
    searched = index.containing(search) if search else set(range(len(items)))

    def count_with(facet: str, value: str) -> int:
        changed = {key: each for key, each in (filters | {facet: value}).items() if each}
        return len(index.matching(changed) & searched)

    choices = {}
    for facet in dict.fromkeys([*ON_OFFER, *filters]):
        values = list(OUTCOMES) if facet == "show" else ["", *index.values_of(facet)]
        values += {filters.get(facet, "")} - {*values}
        if (len(values) > 2 or facet in filters) and (index.judges or facet != "show"):
            choices[facet] = {value: count_with(facet, value) for value in values}

    found = [items[place] for place in index.matching(filters) & searched]
    found.sort(key=lambda item: item.how_telling(filters.get("judge")))
    last = max(ceil(len(found) / PAGE_SIZE), 1)
    number = min(max(number, 1), last)
    shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    # After a narrow search, the counts tell the verdicts on items that a filter hides.
    implied = [items[place] for place in searched] if search and len(searched) <= PAGE_SIZE else []
    keys = {item.item for item in (*shown, *implied)}
    return ItemPage(filters, search, len(found), number, last, shown, choices, keys)
