"""Draws all answers to an input together, so that systems can be compared input by input. Pure."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import ceil

from blindcal.config.item_properties import ItemProperties
from blindcal.sampling.design import allocate, form_strata, shuffled

MOST_ANSWERS = 12
"""On average. A sample would hold too few larger groups to measure anything."""


@dataclass(frozen=True)
class InputGroups:
    input_of: Mapping[str, str] = field(default_factory=dict)
    """By item key. An item with an empty group is an input of its own."""
    are_shared: bool = False
    """Most items answer an input that another system answered too."""

    @classmethod
    def of(
        cls, properties: ItemProperties, items: Iterable[tuple[str, Mapping[str, str]]]
    ) -> "InputGroups":
        """From each item's key and fields."""
        if not properties.group_key or properties.response_keys:
            return cls()
        input_of, systems = {}, defaultdict[str, set[tuple[str, ...]]](set)
        for key, fields in items:
            group = fields.get(properties.group_key)
            input_of[key] = f"group {group}" if group else f"item {key}"
            system = tuple(fields.get(column, "").strip() for column in properties.system_keys)
            systems[input_of[key]] |= {system} if any(system) else set()
        shared = sum(len(systems[name]) > 1 for name in input_of.values())
        return cls(input_of, len(input_of) <= min(2 * shared, MOST_ANSWERS * len(systems)))

    def form_strata(self, stratum_of: Mapping[str, str], size: int) -> dict[str, list[str]]:
        """An input's stratum is the set of its answers' strata, such as "fail + pass"."""
        answers = self._answers(stratum_of)
        combined = {
            name: " + ".join(sorted({stratum_of[key] for key in keys}))
            for name, keys in answers.items()
        }
        strata = form_strata(combined, ceil(size * len(answers) / len(stratum_of)))
        return {
            stratum: [key for name in names for key in answers[name]]
            for stratum, names in strata.items()
        }

    def with_their_inputs(self, keys: Iterable[str]) -> set[str]:
        """These items, and every other answer to their inputs."""
        inputs = {self.input_of[key] for key in keys}
        return {key for key, name in self.input_of.items() if name in inputs}

    def draw(
        self, strata: Mapping[str, list[str]], size: int, seed: int, *, evenly: bool = False
    ) -> dict[str, list[str]]:
        """As many whole inputs as fit in `size` items. A larger draw contains a smaller."""
        waiting = {}
        for stratum, keys in strata.items():
            answers = self._answers(keys)
            waiting[stratum] = [answers[name] for name in shuffled(answers, ("sample", seed))]
        sizes = {stratum: len(inputs) for stratum, inputs in waiting.items()}

        def take(inputs: int) -> dict[str, list[str]]:
            counts = allocate(sizes, inputs, evenly=evenly)
            return {
                stratum: [key for keys in waiting[stratum][:count] for key in keys]
                for stratum, count in counts.items()
            }

        possible = range(1, min(size, sum(sizes.values())) + 1)
        fitting = bisect_right(possible, size, key=lambda n: sum(map(len, take(n).values())))
        return take(max(fitting, 1))

    def _answers(self, keys: Iterable[str]) -> dict[str, list[str]]:
        answers = defaultdict(list)
        for key in keys:
            answers[self.input_of[key]].append(key)
        return answers
