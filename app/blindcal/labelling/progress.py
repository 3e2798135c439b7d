"""How far labelling has come, counted from the labels themselves."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from blindcal.labelling.labels import CurrentLabel, answers_while_blind, counted, study_of
from blindcal.labelling.models import Scope


@dataclass(frozen=True)
class Progress:
    items: int
    wanted: int
    """Assignments: the labels wanted, over all items."""
    done: int
    """Assignments filled. Labels beyond those wanted on an item fill none."""
    labels: int
    left_out: int
    """Labels whose authors were not blind. They fill no assignment."""
    finished_items: set[int]
    by_rater: dict[str, int]
    """Items on which each person has a label."""
    counted_by_rater: dict[str, int]
    """Those of them that the person labelled blind."""

    @property
    def complete(self) -> bool:
        return self.done == self.wanted


def progress(session: Session, wanted: Mapping[int, int], scope: Scope) -> Progress:
    """`wanted` is the number of labels that each item wants."""
    said = answers_while_blind(session, scope, study_of(session, scope), wanted)
    answers = [(answer, timing) for answer, timing in said if answer.item_id in wanted]
    labels, blind = [each for each, _ in answers if each.value is not None], counted(answers)
    filled = assignments_filled(blind, scope.scheme_ids, wanted)
    visits = dict.fromkeys((label.rater, label.item_id) for label in labels)
    blind_visits = {(label.rater, label.item_id) for label in blind if label.value is not None}
    return Progress(
        items=len(wanted),
        wanted=sum(wanted.values()),
        done=filled.total(),
        labels=len(labels),
        left_out=len(labels) - len(blind),
        finished_items={
            item_id for item_id, assignments in filled.items() if assignments == wanted[item_id]
        },
        by_rater=dict(Counter(rater for rater, _ in visits)),
        counted_by_rater=dict(Counter(rater for rater, _ in blind_visits)),
    )


def assignments_filled(
    labels: Iterable[CurrentLabel], scheme_ids: Collection[int], wanted: Mapping[int, int]
) -> Counter[int]:
    """By item. An item is as far along as its least answered question."""
    given = Counter((label.item_id, label.scheme_id) for label in labels if label.value is not None)
    return Counter(
        {
            item_id: min(wanted[item_id], *(given[item_id, scheme_id] for scheme_id in scheme_ids))
            for item_id, _ in given
            if item_id in wanted
        }
    )
