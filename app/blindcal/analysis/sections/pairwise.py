"""Which of two answers is better: agreement on A, B and tie, and what a swap does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import ClassVar

import numpy as np

from blindcal.analysis.agreement.breakdowns import Grouping
from blindcal.analysis.agreement.judges import Agreement, MtBenchAgreement, SwapOutcomes
from blindcal.analysis.agreement.raters import AmongRaters, CodedAnswers, HumanAgreement
from blindcal.analysis.bias.pairs import PairAudit, length_gap
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import Section
from blindcal.analysis.sections.single_choice import (
    SingleChoiceSection,
    confusion_of,
    measure_table,
)
from blindcal.analysis.systems.head_to_head import measure_head_to_head
from blindcal.analysis.systems.ranking import SystemRatings, Tournament
from blindcal.messages import message
from blindcal.schemes.pairwise import OUTCOMES
from blindcal.schemes.votes import Verdict
from blindcal.stats.figure import Figure
from blindcal.stats.means import pooled_share
from blindcal.stats.proportion import proportion

ONE_ORDER = message("pairs_in_one_order", "The judge saw pairs in one order only.")
NO_TWO_VOTES = message("no_two_votes", "No item has two votes to compare.")
NO_DECISIVE_VOTES = message("no_two_decisive_votes", "No two votes are both for an answer.")
NO_REPLY = message("no_reply_to_parse", "No reply.")
NO_CHOICE = message("no_call_chose", "No call chose an answer.")
BY_LENGTH = message("breakdown_by_length_gap", "The longer answer is")


class PairwiseSection(Section):
    headlines: ClassVar = SingleChoiceSection.headlines
    requirements: ClassVar = SingleChoiceSection.requirements
    audit = PairAudit

    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement:
        outcomes = {
            key: verdict.detail["outcome"].replace("inconsistent", "tie")
            for key, verdict in question.all_verdicts(comparison.judge).items()
            if verdict.detail["outcome"] != "invalid"
        }
        with_people = (
            [(outcomes[key], answer.value) for answer in answers if key in outcomes]
            for key, answers in question.answers.items()
        )
        return Agreement(
            **measure_table(question, comparison, confusion_of(question, comparison)).set_fields,
            swap=_swap(question, comparison.judge),
            mt_bench=_mt_bench(question, with_people),
        )

    def measure_raters(self, question: Question) -> AmongRaters:
        found = CodedAnswers.of_labels(question).measure()
        labels = ([answer.value for answer in each] for each in question.answers.values())
        mt_bench = _mt_bench(question, (list(combinations(each, 2)) for each in labels))
        humans = HumanAgreement(**found.humans.set_fields, mt_bench=mt_bench)
        return AmongRaters(humans=humans, all_raters=found.all_raters, pairs=found.pairs)

    def groupings(self, question: Question, keys: list[str]) -> Iterator[Grouping]:
        gaps = [length_gap(question.styles_of(question.items[key])) for key in keys]
        yield Grouping("length_gap", BY_LENGTH, gaps)

    def rate_systems(self, question: Question, judge: JudgeFacts | None) -> SystemRatings:
        people = question.once(Tournament.of_people)
        if judge is None:
            return people.measure()
        return SystemRatings(
            **Tournament.of_judge(question, judge).measure(people).set_fields,
            head_to_head=measure_head_to_head(question, judge),
        )


def _mt_bench(
    question: Question, pairs_by_item: Iterable[list[tuple[str, str]]]
) -> MtBenchAgreement:
    """The chance that two votes on an item match, pooled over pairs (Zheng et al., 2023)."""
    counts = []
    for pairs in pairs_by_item:
        decisive = [pair for pair in pairs if "tie" not in pair]
        counts.append(
            [n for each in (pairs, decisive) for n in (sum(a == b for a, b in each), len(each))]
        )
    matching, total, decisive_matching, decisive_total = np.array(counts).reshape(-1, 4).T
    design = question.design
    return MtBenchAgreement(
        with_ties=pooled_share(matching, total, design, NO_TWO_VOTES),
        without_ties=pooled_share(decisive_matching, decisive_total, design, NO_DECISIVE_VOTES),
        retained=pooled_share(decisive_total, total, design, NO_TWO_VOTES),
    )


def _swap(question: Question, judge: JudgeFacts) -> SwapOutcomes:
    found, design = question.all_verdicts(judge), question.judged_design(judge)
    unanswered = Verdict([], detail={"outcome": "invalid", "by_order": {}})
    verdicts = [found.get(item.key, unanswered) for item in question.asked_of(judge)]
    outcomes = [verdict.detail["outcome"] for verdict in verdicts]
    # From the orders, because a jury has an outcome even where they differ or one is missing.
    by_order = [list(verdict.detail["by_order"].values()) for verdict in verdicts]
    valid = np.array([len(each) > 1 and None not in each for each in by_order], bool)
    consistent = valid & np.array([len(set(each)) == 1 for each in by_order], bool)
    calls, parsed, decisive, first = np.array([_calls(each) for each in verdicts]).reshape(-1, 4).T
    rates = {
        "parse_coverage": (pooled_share(parsed, calls, design, NO_REPLY), parsed, calls),
        "valid_pair_coverage": (proportion(valid, design), valid, np.ones_like(valid)),
        "consistency": (proportion(consistent[valid], design[valid]), consistent, valid),
        "consistent_share": (proportion(consistent, design), consistent, np.ones_like(valid)),
        "first_slot_share": (pooled_share(first, decisive, design, NO_CHOICE), first, decisive),
    }
    swapped = any(len(each) > 1 for each in by_order)
    counts = Counter(outcomes)
    return SwapOutcomes(
        counts={outcome: counts[outcome] for outcome in OUTCOMES},
        fractions={
            name: (int(r[1].sum()), int(r[2].sum())) for name, r in rates.items() if swapped
        },
        **{name: rate[0] if swapped else Figure(note=ONE_ORDER) for name, rate in rates.items()},
    )


def _calls(verdict: Verdict) -> tuple[int, int, int, int]:
    """All calls; those that could be read; those that chose an answer; those that chose slot 1."""
    votes = verdict.votes
    chose = [vote for vote in votes if vote.label in ("A", "B")]
    first = sum(vote.label.lower() == vote.order[0] for vote in chose)
    return len(votes), sum(not vote.unreadable for vote in votes), len(chose), first


SECTION = PairwiseSection()
