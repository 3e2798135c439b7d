"""The people's side of a run, for its admin."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Membership, Role, User
from blindcal.exposure.record import exposures_in
from blindcal.exposure.sights import Seen
from blindcal.labelling.labels import Timing, answers_while_blind
from blindcal.labelling.practice.rounds import PracticeResult, PracticeRound
from blindcal.labelling.queue import still_open_to
from blindcal.labelling.team import Effort, early_agreement, efforts, skip_reasons
from blindcal.runs.lifecycle import labelling_progress
from blindcal.runs.models import Run
from blindcal.runs.wanted import wanted_by
from blindcal.sampling import holdout
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean_score


@dataclass(frozen=True)
class Member:
    name: str
    user: User | None
    """None for a rater whose labels were imported."""
    may_enter: bool
    adjudicates: bool
    effort: Effort | None


@dataclass(frozen=True)
class Team:
    members: list[Member]
    skip_reasons: Counter[str]
    agreement: dict[str, Figure]
    """By question, once it has a step's worth of items."""
    exposures: list[Seen]


@dataclass(frozen=True)
class TeamPractice:
    size: int
    waiting: int
    """The items that wait for the admin's answer to a reworded question."""
    results: dict[str, PracticeResult]
    """Of each annotator, and of anyone else who has practised."""


def practice_of(session: Session, run: Run, team: Team) -> TeamPractice:
    practice = PracticeRound(session, run.study_id, run.schemes)
    users = (member.user for member in team.members if member.may_enter)
    annotators = [user.name for user in users if user and user.role == Role.ANNOTATOR]
    results = dict.fromkeys(annotators, PracticeResult.of({})) | practice.results()
    size = len(practice.items)
    return TeamPractice(size, len(practice.listed) - size, dict(sorted(results.items())))


def team_of(session: Session, study_id: int, run: Run | None, viewer: str) -> Team:
    """Labels are counted on this run's sample, if there is one yet."""
    if run is None:
        return Team(_members(session, study_id, {}), Counter(), {}, exposures_in(session, study_id))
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
        _members(session, study_id, efforts(given)),
        skip_reasons(given, shown - still_open_to(session, run.study_id, viewer)),
        agreement,
        exposures_in(session, run.study_id),
    )


def _members(session: Session, study_id: int, efforts: Mapping[str, Effort]) -> list[Member]:
    """Those who were added to the study, and anyone else who has answered in it."""
    added = select(Membership.user_id, Membership.adjudicates).filter_by(study_id=study_id)
    adjudicates = dict(session.execute(added).all())
    known = select(User).where(User.id.in_(adjudicates) | User.name.in_(efforts))
    users = {user.name: user for user in session.scalars(known)}

    def member(name: str) -> Member:
        user, effort = users.get(name), efforts.get(name)
        if user is None:
            return Member(name, None, False, False, effort)
        is_admin = user.role == Role.ADMIN
        may_enter = is_admin or user.id in adjudicates
        return Member(
            name, user, may_enter, not is_admin and adjudicates.get(user.id, False), effort
        )

    found = map(member, sorted({*users, *efforts}))
    return sorted(found, key=lambda each: -each.effort.labelled if each.effort else 0)
