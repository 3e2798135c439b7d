from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from blindcal import languages
from blindcal.config.settings import Settings
from blindcal.db.base import Base, CreatedAt, Id
from blindcal.db.ids import lasting_id
from blindcal.generation.models import HELD_UP, Job, Status
from blindcal.judges.base import Judge
from blindcal.labelling.models import Scope
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Dataset, Study

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchResult
    from blindcal.analysis.changes.drift import Drift


class Phase(StrEnum):
    SETUP = "SETUP"
    GENERATING = "GENERATING"
    HUMAN_CALIBRATION = "HUMAN_CALIBRATION"
    REPORT = "REPORT"
    COMPLETED = "COMPLETED"


CLOSED = (Phase.REPORT, Phase.COMPLETED)


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("study_id", "identity"),
        UniqueConstraint("study_id", "number"),
    )

    id: Mapped[int] = lasting_id("runs")
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    number: Mapped[int]
    identity: Mapped[str]
    """A hash of what the run measures. The same settings always lead to the same run."""
    phase: Mapped[str] = mapped_column(default=Phase.SETUP)
    stored_settings: Mapped[dict[str, Any]]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"))
    scheme_ids: Mapped[list[int]] = mapped_column(JSON)
    sample_id: Mapped[int | None] = mapped_column(ForeignKey("samples.id", ondelete="CASCADE"))
    queue_id: Mapped[int | None]
    """Its sample's queue. None before labelling opens, and while an admin has stopped it."""
    label_import_id: Mapped[int | None]
    carried: Mapped[list[list[int]]] = mapped_column(JSON, default=list)
    parent_id: Mapped[int | None]
    """The run whose judge this one tries to improve."""
    is_batch: Mapped[bool] = mapped_column(default=False, server_default=false())
    """It judges a batch. It has no report, and is never taken for the study's newest run."""
    output_dir: Mapped[str | None]
    """Only the command line sets this, so that no browser can choose where files are written."""
    labels_read_at: Mapped[datetime | None]
    """When its latest report began to be built. Labels saved since then are not in it."""
    looks_tested: Mapped[int | None]
    """How many looks of early stopping have been tested. None unless it is open and has them."""
    decided_at: Mapped[int | None]
    """The labelled items at the look that left no judge undecided. It says nothing of how."""
    created_at: Mapped[CreatedAt]

    study: Mapped[Study] = relationship(lazy="joined", innerjoin=True)
    dataset: Mapped[Dataset] = relationship(lazy="joined", innerjoin=True)

    @cached_property
    def settings(self) -> Settings:
        stored = dict(self.stored_settings)
        if stored.get("language") not in languages.offered():  # its catalogue may have gone
            stored["language"] = languages.ENGLISH
        return Settings.model_validate(stored)

    @property
    def schemes(self) -> dict[int, Scheme]:
        return dict(zip(self.scheme_ids, self.settings.schemes, strict=True))

    @property
    def scope(self) -> Scope:
        return Scope(self.scheme_ids, self.label_import_id, self.carried)

    @property
    def is_judged(self) -> bool:
        return self.phase not in (Phase.SETUP, Phase.GENERATING)

    @property
    def is_closed(self) -> bool:
        """To labelling."""
        return self.phase in CLOSED

    def needs_calls_for(self, judge: Judge) -> bool:
        """Whether its verdicts come from calls: its own or, for a jury, a member's."""
        called = (own.name for own in self.settings.judge_calibration.models)
        return judge.makes_calls or any(name in judge.members for name in called)


class Batch(Base):
    """Later items, which the judges of a calibration label in a run of their own."""

    __tablename__ = "batches"
    __table_args__ = (UniqueConstraint("study_id", "name"), UniqueConstraint("run_id"))

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    """Other labels, or another label budget, give the batch a new run."""
    calibration_id: Mapped[int] = mapped_column(
        ForeignKey("runs.id", ondelete="CASCADE"), index=True
    )
    name: Mapped[str]
    content_hash: Mapped[str]
    """Of its items and judges."""
    label_budget: Mapped[int]
    stored_result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    changes: Mapped[list[list[Any]] | None] = mapped_column(JSON(none_as_null=True))
    """Where the errors differ: a question's wording, a calibrated fingerprint, and maybe how."""
    created_at: Mapped[CreatedAt]

    run: Mapped[Run] = relationship(foreign_keys=[run_id], lazy="joined", innerjoin=True)

    @property
    def result(self) -> "BatchResult | None":
        """None until the judges have finished. It is judge output, though on no single item."""
        from blindcal.analysis.batches.result import BatchResult  # NumPy is slow to load

        return BatchResult.model_validate(self.stored_result) if self.stored_result else None


class Transition(Base):
    __tablename__ = "transitions"

    id: Mapped[Id]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    phase: Mapped[str]
    actor: Mapped[str]
    created_at: Mapped[CreatedAt]


class DriftCheck(Base):
    """A judge asked again on the labelled items, by a job that belongs to no run."""

    __tablename__ = "drift_checks"

    id: Mapped[Id]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    reply_key: Mapped[str] = mapped_column("fingerprint", key="reply_key")
    """Of the judge that is checked."""
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    created_at: Mapped[CreatedAt]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_under_way(self) -> bool:
        """Its calls are being made, or are over and are about to be compared."""
        is_compared_anyway = self.job.status == Status.FAILED and self.job.answered > 0
        return self.result is None and (is_compared_anyway or self.job.status not in HELD_UP)

    @property
    def findings(self) -> "dict[str, Drift]":
        """By question. Empty until its calls are over."""
        from blindcal.analysis.changes.drift import Drift  # NumPy is slow to load

        return {name: Drift.model_validate(each) for name, each in (self.result or {}).items()}
