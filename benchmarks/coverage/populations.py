"""Populations whose truth is known, and samples of them."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
from scipy.special import ndtr

from blindcal.analysis.evidence import Evidence, HumanAnswer, ItemFacts, JudgeFacts, SampleFacts
from blindcal.analysis.question import Question
from blindcal.config.settings import Settings
from blindcal.sampling.design import allocate
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.design import Design

YES_OR_NO = {"annotation_type": "radio", "name": "q", "labels": ["no", "yes"]}
FIVE_POINTS = {"annotation_type": "likert", "name": "q", "size": 5}


def binary(prevalence, sensitivity, specificity):
    """Joint shares: people's label by the judge's."""
    judged = [[specificity, 1 - specificity], [1 - sensitivity, sensitivity]]
    return np.array([[1 - prevalence], [prevalence]]) * judged


def five_classes(shares, kernel):
    steps = np.arange(5)
    judged = kernel(steps - steps[:, None])
    return np.array(shares)[:, None] * judged / judged.sum(axis=1, keepdims=True)


SCALE = five_classes([0.05, 0.1, 0.2, 0.35, 0.3], lambda gap: np.exp(-(gap**2) / 0.845))
SKEWED = five_classes([0.55, 0.25, 0.1, 0.06, 0.04], lambda gap: np.where(gap, 0.04, 0.84))


def kappa_of(joint, cost=lambda gap: gap != 0):
    steps = np.arange(len(joint))
    costs = cost(steps - steps[:, None])
    return 1 - (joint * costs).sum() / (np.outer(joint.sum(1), joint.sum(0)) * costs).sum()


def items(rng, joint, n):
    return np.unravel_index(rng.choice(joint.size, n, p=joint.ravel()), joint.shape)


def sample(rng, strata, n):
    """The same number from each stratum, as with `oversample`."""
    sizes = {str(name): int(size) for name, size in enumerate(np.bincount(strata)) if size}
    places = np.concatenate(
        [
            rng.choice(np.flatnonzero(strata == int(name)), count, replace=False)
            for name, count in allocate(sizes, n, evenly=True).items()
        ]
    )
    return places, Design.stratified([str(each) for each in strata[places]], sizes)


def in_fives(n):
    return Design.stratified([""] * n, {"": n}, list(np.arange(n) // 5))


def noise(rng, count, group_size=1):
    """Standard normal. The items of a group share half of its variance."""
    shared = np.repeat(rng.normal(size=count // group_size), group_size)
    return (shared + rng.normal(size=count)) / np.sqrt(2)


def yes_or_no(rng, rate, sensitivity, specificity, count, group_size=1):
    """People's labels and the judge's. The three shares may differ from item to item."""
    people = ndtr(noise(rng, count, group_size)) < rate
    says_yes = np.where(people, sensitivity, 1 - np.asarray(specificity))
    return people.astype(np.intp), (ndtr(noise(rng, count, group_size)) < says_yes).astype(np.intp)


def ratings(rng, shares, lean, count, group_size=1):
    """Places on a five-point scale. `shares` has a row for each item; the judge adds `lean`."""
    people = (ndtr(noise(rng, count, group_size))[:, None] > shares.cumsum(axis=1)[:, :-1]).sum(1)
    judge = people + lean + 0.7 * noise(rng, count, group_size)
    return people, judge.round().clip(0, 4).astype(np.intp)


def settings_of(is_scale=False, calibration=None, **item_properties):
    return Settings.model_validate(
        {
            "annotation_task_name": "Simulated",
            "data_files": ["items.jsonl"],
            "item_properties": item_properties,
            "annotation_schemes": [FIVE_POINTS if is_scale else YES_OR_NO],
            "judge_calibration": calibration or {},
        }
    )


def judge_of(settings, verdicts):
    """`verdicts` has the number of each item's label, or −1 where the judge gave none."""
    given = [Verdict([Vote(label)], label, 1) for label in settings.schemes[0].label_names]
    found = {str(at): given[code] for at, code in enumerate(verdicts.tolist()) if code >= 0}
    return JudgeFacts("judge", "judge", {"q": found})


def question_of(settings, judge, people, places, strata=None, *, by_verdict=False, **columns):
    """What a report sees of a study in which one person labelled the items at `places`."""
    labels, places = settings.schemes[0].label_names, set(map(int, places))
    names = ["0"] * len(people) if strata is None else map(str, strata.tolist())
    frame = {str(at): name for at, name in enumerate(names)}
    cells = {column: list(map(str, values.tolist())) for column, values in columns.items()}
    items = [
        ItemFacts(key, {c: cells[c][at] for c in cells}, frame[key] if at in places else None)
        for at, key in enumerate(frame)
    ]
    answers = {str(at): [HumanAnswer("rater", labels[int(people[at])])] for at in sorted(places)}
    strategy = "random" if strata is None else "stratified"
    source = (judge.fingerprint, "q") if by_verdict else None
    drawn = SampleFacts(strategy, Counter(frame.values()), source, frame)
    now = datetime.now(UTC)
    evidence = Evidence(settings, 1, "", now, now, False, items, drawn, {"q": answers}, [judge])
    return Question(evidence, settings.schemes[0])
