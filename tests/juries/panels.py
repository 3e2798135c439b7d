"""Simulated panels of judges, each with a jury of all its members."""

from dataclasses import dataclass, replace

import numpy as np

from blindcal.analysis.evidence import JudgeFacts, JudgeProvenance, SampleFacts, with_members
from blindcal.analysis.question import Question
from blindcal.analysis.sections.single_choice import confusion_of
from blindcal.stats.ordinal import OrdinalConfusion
from tests.report.evidence import evidence

SCALE = {"annotation_type": "likert"}


def with_jury(facts, members=None):
    names = members or [judge.name for judge in facts.judges]
    jury = JudgeFacts("jury", "print-jury", {}, provenance=JudgeProvenance(members=names))
    return replace(facts, judges=with_members([*facts.judges, jury]))


def asked(facts):
    """The question and its jury."""
    return Question(facts, facts.settings.schemes[0]), facts.judges[-1]


def kappa_of(question, judge):
    """As the report has it before any widening, without the cost of the other figures."""
    table = confusion_of(question, question.compare(judge))
    if ratings := question.scheme.ratings:
        return OrdinalConfusion(
            **vars(table), points=np.array([*ratings.values()])
        ).quadratic_kappa()
    return table.cohen_kappa()


@dataclass(frozen=True)
class Panel:
    noises: tuple[float, ...]
    """Of each member, against a signal with a spread of 1. Infinity is a coin flip."""
    cuts: tuple[float, ...] = (0,)
    """Where each label after the first begins."""
    is_scale: bool = False
    shift: float = 0
    """How much higher every member rates than people do."""
    missing: float = 0
    group_size: int = 1

    @property
    def labels(self):
        return "123456789"[: len(self.cuts) + 1]

    def draw(self, rng, size):
        """People's codes, and each member's. A missing vote is −1."""

        def noise():
            own, shared = rng.normal(size=(2, size))
            return (own + np.repeat(shared, self.group_size)[:size]) / np.sqrt(2)

        truth = noise()
        seen = [noise() if np.isinf(each) else truth + each * noise() for each in self.noises]
        votes = np.searchsorted(self.cuts, np.array(seen) + self.shift)
        votes[rng.random(votes.shape) < self.missing] = -1
        return np.searchsorted(self.cuts, truth + 0.3 * noise()), votes

    def study(self, seed, labelled, unlabelled=0, **config):
        size = labelled + unlabelled
        people, votes = self.draw(np.random.default_rng(seed), size)

        def written(codes):
            return "".join((self.labels + ".")[code] for code in codes)

        groups = [str(at // self.group_size) for at in range(size)]
        facts = evidence(
            {"ann": written(people[:labelled])},
            {f"m{at}": written(each) for at, each in enumerate(votes)},
            labels=self.labels,
            strata=["all"] * labelled + [None] * unlabelled,
            sample=SampleFacts("random", {"all": size}),
            groups=groups if self.group_size > 1 else None,
            scheme=SCALE if self.is_scale else (),
            **config,
        )
        return with_jury(facts)

    def as_numbers(self, votes):
        """As a fitted jury takes them."""
        size = len(self.labels)
        values = np.arange(1.0, size + 1)[:, None] if self.is_scale else np.eye(size)
        return np.r_[values, values[:1] * np.nan][votes.T]
