"""Repeats simulated studies, prints their tables, and keeps track of the targets."""

import gc
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from blindcal.stats.figure import Figure

LOWEST_COVERAGE = 0.92


class Interval(NamedTuple):
    figure: Figure
    truth: float
    has_target: bool = True


class Coverage(NamedTuple):
    """An undefined figure claims nothing, so it counts neither way; its share is reported."""

    share: float
    width: float
    undefined: float
    has_target: bool

    @classmethod
    def of(cls, intervals):
        bounds = [(f.low, truth, f.high) for f, truth, _ in intervals if f.low is not None]
        low, truth, high = np.reshape(bounds, (-1, 3)).T
        share = np.mean((low <= truth) & (truth <= high))
        undefined = 1 - len(bounds) / len(intervals)
        return cls(share, np.mean(high - low), undefined, intervals[0].has_target)

    def __format__(self, _):
        missing = f" ({self.undefined:.0%} undefined)" if self.undefined >= 0.005 else ""
        return f"{self.share:.1%}{missing}"


def summarise(name, trial, n, replications):
    """`trial(rng, n)` gives an Interval, a flag or a number for each column of the table."""
    gc.freeze()  # or each collection walks through every imported library
    rng, found = np.random.default_rng([n, *name.encode()]), defaultdict(list)
    for _ in range(replications):
        for column, value in trial(rng, n).items():
            found[column].append(value)
    return {
        column: Coverage.of(values) if isinstance(values[0], Interval) else np.mean(values)
        for column, values in found.items()
    }


@dataclass
class Bench:
    replications: int
    map: Callable = map
    coverages: list[float] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)

    def fewer(self, times):
        """For figures that vary less. Its cells and misses still count here."""
        return replace(self, replications=max(self.replications // times, 1))

    def require(self, holds, target):
        if not holds:
            self.misses.append(target)

    def simulate(self, trials, sizes):
        """Yields each case's name, with its summary at each size."""
        jobs = [(name, trials[name], n, self.replications) for name, n in product(trials, sizes)]
        summaries = self.map(summarise, *zip(*jobs, strict=True))
        for name in trials:
            by_size = {n: next(summaries) for n in sizes}
            for n, summary in by_size.items():
                for column, cell in summary.items():
                    if isinstance(cell, Coverage) and cell.has_target:
                        self.coverages.append(cell.share)
                        self.require(cell.share >= LOWEST_COVERAGE, f"{name}, {column}, n = {n}")
            yield name, by_size

    def table(self, trials, sizes, columns):
        """Prints a row for each case. `columns` has the format of each, such as `{.width:.2f}`.

        A heading `Column: more` shows another side of `Column`. A cell lists every size.
        """
        print(f"| Case, at n = {' / '.join(map(str, sizes))} | {' | '.join(columns)} |")
        print("|---" * (len(columns) + 1) + "|")
        results = {}
        for name, by_size in self.simulate(trials, sizes):
            cells = []
            for heading, form in columns.items():
                found = [each.get(heading.partition(":")[0]) for each in by_size.values()]
                cells.append(" / ".join(form.format(each) for each in found if each is not None))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            results[name] = by_size
        print()
        return results


COVERS, WIDTH, SHARE = "{}", "{.width:.2f}", "{:.1%}"
