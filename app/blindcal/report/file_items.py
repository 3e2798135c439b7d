"""Which items report.html holds, and which of them each of its links shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from blindcal.analysis.items import LabelledItem
from blindcal.rendering.display import ItemDisplay
from blindcal.report.browsing import Filters, ItemIndex, texts_of

# report.html holds all its items, up to these limits for all questions together.
MOST_IN_THE_FILE, CHARACTERS_IN_THE_FILE = 1200, 3_000_000
FEWEST_A_QUESTION, MARKUP_AN_ANSWER = 40, 200


@dataclass(frozen=True)
class ItemSelection:
    id: str
    filters: Filters
    count: int
    in_the_file: int


class FileItems:
    """One question's items. Drawing a link to some of them adds a selection."""

    def __init__(
        self, prefix: str, index: ItemIndex, listed: Sequence[LabelledItem], display: ItemDisplay
    ) -> None:
        self._prefix, self._index, self.listed, self.display = prefix, index, listed, display
        self.selections: dict[frozenset[tuple[str, str]], ItemSelection] = {}
        self.selecting: dict[str, list[str]] = {each.item: [] for each in listed}
        """The ids of the selections that each listed item is in."""

    def select(self, filters: Filters) -> ItemSelection:
        if (key := frozenset(filters.items())) not in self.selections:
            name = f"{self._prefix}s{len(self.selections)}"
            found = [self._index.items[place].item for place in self._index.matching(filters)]
            kept = self.selecting.keys() & found
            for item in kept:
                self.selecting[item].append(name)
            self.selections[key] = ItemSelection(name, filters, len(found), len(kept))
        return self.selections[key]

    def commonest(self, facet: str, judge: str) -> list[str]:
        """The values of a facet, by how many of the judge's errors have them."""
        errors, index = {"judge": judge, "show": "disagreements"}, self._index
        return sorted(
            index.values_of(facet), key=lambda v: -len(index.matching(errors | {facet: v}))
        )


def for_the_file(items: Mapping[str, Sequence[LabelledItem]]) -> dict[str, list[LabelledItem]]:
    """By question, the most telling first."""
    return {name: _fitting(some, 1 / len(items)) for name, some in items.items()}


def _fitting(items: Sequence[LabelledItem], share: float) -> list[LabelledItem]:
    """Judges take turns with their errors, so that the worst one does not fill the file."""
    ordered, by_judge = sorted(items, key=LabelledItem.how_telling), defaultdict(list)
    for item in ordered:
        for name in item.errors:
            by_judge[name].append(item)
    turns = filter(
        None, chain(*zip_longest(*(by_judge[name] for name in sorted(by_judge))), ordered)
    )
    kept, room = set[str](), share * CHARACTERS_IN_THE_FILE
    for item in {each.item: each for each in turns}.values():
        room -= sum(map(len, texts_of(item))) + MARKUP_AN_ANSWER * len(item.judges)
        if len(kept) >= FEWEST_A_QUESTION and (room < 0 or len(kept) >= share * MOST_IN_THE_FILE):
            break
        kept.add(item.item)
    return [item for item in ordered if item.item in kept]
