"""The versions of a study's judges, side by side."""

from dataclasses import dataclass
from difflib import ndiff
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.analysis.change import measure_change
from blindcal.analysis.question import Question
from blindcal.decisions.requirements import WITHHELD
from blindcal.errors import InputError
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job
from blindcal.report.models import StoredReport
from blindcal.report.summary import headlines, ranked_judges, required_of
from blindcal.runs.evidence import gather
from blindcal.runs.models import Phase, Run


@dataclass(frozen=True)
class Version:
    run_id: int
    number: int
    question: str
    judge: str
    title: str
    figure: dict[str, Any]
    status: str
    is_tuned: bool
    is_sealed: bool
    """The figure is from the sealed items."""
    required: float | None
    withheld: str | None
    """Why a figure that meets the requirements is no pass."""


def versions(session: Session, study_id: int) -> list[Version]:
    """From each run's last report that is not interim."""
    reports = select(StoredReport.run_id, StoredReport.document).filter_by(
        study_id=study_id, interim=False
    )
    latest = dict(session.execute(reports.order_by(StoredReport.run_id, StoredReport.id)).all())
    return [
        Version(
            run_id,
            run["number"],
            question,
            name,
            title,
            (judge["sealed"] or judge)[key],
            judge["verdict"]["status"],
            name in run["tuned_judges"],
            bool(judge["sealed"]),
            required_of(scheme, run),
            WITHHELD.get(judge["verdict"].get("withheld")),
        )
        for run_id, document in latest.items()
        for run in [document["run"]]
        for question, scheme in document["schemes"].items()
        for key, title in headlines(scheme)[:1]
        for name, judge in ranked_judges(scheme)
    ]


def compare_with_parent(session: Session, run: Run) -> dict[str, Any]:
    if run.parent_id is None or run.phase in (Phase.SETUP, Phase.GENERATING):
        raise InputError(
            "This needs a run that improves an earlier judge, once its calls are made."
        )
    parent, evidence = session.get_one(Run, run.parent_id), gather(session, run, interim=True)
    after = evidence.judges[0]
    before = next(
        each for each in gather(session, parent, interim=True).judges if each.name == after.name
    )
    old, new = (
        next(job for job in jobs_of(session, each.id) if job.name == after.name)
        for each in (parent, run)
    )
    return {
        "parent": parent,
        "judge": after.name,
        "diff": [line for line in ndiff(_prompt_lines(old), _prompt_lines(new)) if line[0] != "?"],
        "changes": {
            scheme.question: measure_change(Question(evidence, scheme), before, after)
            for scheme in run.settings.schemes
        },
    }


def example_from(disagreement: dict[str, Any]) -> str:
    """A disagreement's item and its gold, as a judge is shown them."""
    content = disagreement["text"]["content"]
    responses = zip(("Response A", "Response B"), content["responses"], strict=False)
    parts = [*content["context"].items(), ("Item", content["text"]), *responses]
    return "\n".join(
        f"{name}: {text}" for name, text in [*parts, ("Answer", disagreement["text"]["gold"])]
    )


def _prompt_lines(job: Job) -> list[str]:
    prompt = job.judge.prompt()
    return "\n\n".join([*prompt.examples, prompt.text]).splitlines()
