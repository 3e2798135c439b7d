"""How the sample that people label is drawn."""

from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from blindcal.messages import message
from blindcal.strict import StrictModel

CALIBRATING = ("random", "stratified", "all", "imported")


class Sampling(StrictModel):
    strategy: Literal["random", "stratified", "all", "spot_check"] = "random"
    sample_size: int = Field(200, ge=1)
    seed: int = 42
    stratify_by: str | None = None
    oversample: bool = False
    """Gives every stratum the same number of items, so that rare ones are measured too."""
    spot_share: float = Field(0.2, gt=0, le=1)
    """For a spot check: the share of unflagged items that people label."""
    test_share: float = Field(0, ge=0, le=0.9)
    """The share of the sample that is held out."""
    fresh: bool = False
    """Leaves out the items of the study's earlier samples."""
    from_run: int | None = Field(None, ge=1)
    """The number of a run whose sample to keep, in place of drawing one."""
    early_stopping: bool = False
    """Tests the judges at planned checks, so that labelling can stop once all are decided."""

    @property
    def asks_for_a_draw(self) -> bool:
        """Not if it only turns early stopping on or off, which never changes the sample."""
        return self.model_fields_set != {"early_stopping"}

    @property
    def without_early_stopping(self) -> "Sampling":
        return Sampling(**{name: value for name, value in self if name != "early_stopping"})

    def stops_early(self, sample_strategy: str) -> bool:
        """Only a calibration does. A spot check cannot give a pass."""
        return self.early_stopping and sample_strategy in CALIBRATING

    @model_serializer(mode="wrap")
    def _keeping_whether_it_draws(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        if not self.asks_for_a_draw:
            return {"early_stopping": self.early_stopping}
        fields: dict[str, Any] = dump(self)
        return {"strategy": self.strategy} | fields if self.early_stopping else fields

    @model_validator(mode="after")
    def _oversampling_needs_strata(self) -> Self:
        if self.oversample and self.strategy != "stratified":
            raise ValueError(
                message(
                    "oversample_needs_strata",
                    "Oversampling needs a stratified sample. "
                    "Choose a stratified sample, or turn off {setting.oversample}.",
                )
            )
        return self

    @property
    def by_verdict(self) -> bool:
        return self.strategy == "stratified" and self.stratify_by is None

    @property
    def needs_verdicts(self) -> bool:
        return not self.from_run and (self.by_verdict or self.strategy == "spot_check")
