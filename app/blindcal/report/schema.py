"""The stable core of `report.json`, from which its JSON Schema is made."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from blindcal.errors import InputError


class Part(BaseModel):
    model_config = ConfigDict(extra="allow")


class Figure(BaseModel):
    """An estimate, its 95% interval, the number of items, and why anything is null."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    note: str | None


class Verdict(Part):
    status: Literal["pass", "fail", "inconclusive"]
    reasons: list[str]


class Rate(Part):
    judge_only: Figure
    corrected: Figure


class Calibration(Part):
    ece: Figure
    brier: Figure


class Judge(Part):
    verdict: Verdict
    coverage: Figure
    judged_coverage: Figure
    accuracy_all: Figure
    calibration: Calibration
    rates: dict[str, Rate]
    basis: dict[str, Any]
    sealed: dict[str, Any] | None
    accuracy: Figure | None = None
    cohen_kappa: Figure | None = None
    macro_f1: Figure | None = None
    quadratic_kappa: Figure | None = None
    mae: Figure | None = None
    exact_match: Figure | None = None
    mean_jaccard: Figure | None = None
    micro_f1: Figure | None = None
    per_label: dict[str, dict[str, Any]] | None = None
    ranking: dict[str, Figure] | None = None


class People(Part):
    pair_agreement: Figure
    fleiss_kappa: Figure
    krippendorff_alpha: Figure
    ranking: dict[str, Figure] | None = None


class Findings(Part):
    kind: str
    question: str
    wording: str
    labels: list[str]
    counts: dict[str, int]
    warnings: list[str]
    humans: People
    judges: dict[str, Judge]


class JudgeIdentity(Part):
    fingerprint: str
    recorded: bool


class RunFacts(Part):
    study: str
    number: int
    interim: bool
    judges: dict[str, JudgeIdentity]
    seal: dict[str, int]
    tuned_judges: list[str]
    warnings: list[str]


class ReportDocument(Part):
    """A Blindcal report. Later releases may add fields."""

    format: Literal[1]
    run: RunFacts
    schemes: dict[str, Findings]


def read_report(path: Path) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        ReportDocument.model_validate(document)
    except (OSError, ValueError):
        raise InputError(f"{path} cannot be read as a Blindcal report.json.") from None
    return document
