"""The people's side of a run, for its admin."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from blindcal.exposure.record import Seen, exposures_in
from blindcal.labelling.labels import Timing, answers_while_blind
from blindcal.labelling.queue import still_open_to
from blindcal.labelling.team import Effort, early_agreement, efforts, skip_reasons
from blindcal.runs.lifecycle import labelling_progress, wanted_by
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean_score


@dataclass(frozen=True)
class Team:
    efforts: dict[str, Effort]
    skip_reasons: Counter[str]
    agreement: dict[str, Figure]
    """By question, once it has a step's worth of items."""
    exposures: list[Seen]


def team_of(session: Session, run: Run, viewer: str) -> Team:
    sampled, finished = wanted_by(session, run), labelling_progress(session, run).finished_items
    said = answers_while_blind(session, run.scope, run.study_id)
    answers = [(answer, timing) for answer, timing in said if answer.item_id in sampled]
    agreement, shown = {}, holdout.open_ids(session, run.study_id, sampled)
    for scheme_id, scheme in run.schemes.items():
        blind = (a for a, when in answers if a.scheme_id == scheme_id and when != Timing.UNBLINDED)
        if scores := early_agreement(blind, scheme, finished & shown):
            agreement[scheme.question] = mean_score(np.array(scores), Design.simple(len(scores)))
    given = [answer for answer, _ in answers]
    return Team(
        efforts(given),
        skip_reasons(given, shown - still_open_to(session, run.study_id, viewer)),
        agreement,
        exposures_in(session, run.study_id),
    )
