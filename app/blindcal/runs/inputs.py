"""Reads and checks every file that a run needs, before anything is stored or paid for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean

from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.errors import InputError
from blindcal.files.table import check_numbers
from blindcal.formats.items import read_items
from blindcal.formats.recognising import Files, describe, read_items_file
from blindcal.items.record import ItemRecord
from blindcal.judges.estimate import Estimate, estimate, money
from blindcal.judges.model import live_judges
from blindcal.judges.prompts import unknown_placeholders
from blindcal.judges.recorded import RecordedJudge, read_recorded
from blindcal.judges.token_counts import rough_tokens
from blindcal.labelling.imports import COUNTS, UNBLINDED, ImportedLabel, read_labels
from blindcal.messages import Message
from blindcal.sampling.design import shuffled, spot_size

ITEMS_FOR_ESTIMATE = 500


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    folder: Path
    items: list[ItemRecord]
    recorded: dict[str, RecordedJudge]
    labels: list[ImportedLabel]
    notes: list[Message]
    """What was understood of each file."""

    @cached_property
    def labelled_keys(self) -> set[str]:
        return {label.item_key for label in self.labels if label.status == COUNTS} & {
            item.key for item in self.items
        }

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        live = {judge.settings.name: judge.fingerprint for judge in live_judges(self.settings)}
        return live | {name: judge.fingerprint(name) for name, judge in self.recorded.items()}

    @property
    def sample_size(self) -> int:
        calibration = self.settings.judge_calibration
        if calibration.labels_are_the_sample:
            return len(self.labelled_keys)
        if calibration.design.strategy == "all":
            return len(self.items)
        if calibration.design.strategy == "spot_check":  # and whatever is flagged
            return spot_size(len(self.items), calibration.design.spot_share)
        return min(calibration.design.sample_size, len(self.items))

    @property
    def judged_count(self) -> int:
        return self.sample_size if self.settings.judge_calibration.sample_only else len(self.items)

    @property
    def calls(self) -> dict[str, int]:
        """By judge, before any stored reply is reused."""
        return self._calls(self.judged_count)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """By judge, from the prompts of items spread through the data."""
        some = self.items[:: math.ceil(len(self.items) / ITEMS_FOR_ESTIMATE)]
        estimates = {}
        for judge in live_judges(self.settings):
            prompts = [
                judge.question(scheme, item.content, order, judge.references(item.fields)).prompt
                for item in some
                for scheme in self.settings.schemes
                for order in scheme.orders
            ]
            name, tokens = judge.settings.name, fmean(map(rough_tokens, prompts))
            estimates[name] = estimate(judge.settings, self.calls[name], tokens)
        return estimates

    @property
    def calls_if_sample_only(self) -> dict[str, int]:
        return self._calls(self.sample_size)

    @property
    def warnings(self) -> list[str]:
        doubts = [*self._unknown_placeholders(), *self._unreadable_files(), *self._small_budget()]
        if unblinded := sum(label.status == UNBLINDED for label in self.labels):
            doubts.append(
                f"{unblinded:,} labels were made with a verdict in view, and are left out."
            )
        return self.settings.warnings + doubts

    def _small_budget(self) -> Iterator[str]:
        if budget := self.settings.judge_calibration.budget:
            cost = sum(each.cost or 0 for each in self.estimates.values())
            if cost > budget:
                yield (
                    f"The calls may cost about {money(cost)}, and the budget is {money(budget)}. "
                    "Unless stored replies make up for it, the run will pause before its end."
                )

    def _unknown_placeholders(self) -> Iterator[str]:
        calibration = self.settings.judge_calibration
        for judge in calibration.models:
            fields = [*self.settings.item_properties.shown_keys, *judge.reference_keys]
            for name in unknown_placeholders(judge.prompt or calibration.prompt or "", fields):
                yield f"{{{name}}} in the prompt of {judge.name} is no field; it is sent as typed."

    def _unreadable_files(self) -> Iterator[str]:
        contents = {item.key: item.content for item in self.items}
        for name, judge in self.recorded.items():
            for scheme in self.settings.schemes:
                if judge.is_unreadable(scheme, contents):
                    yield f"No reply of {name} gives an answer to {scheme.name}. Check its labels."

    def _calls(self, items: int) -> dict[str, int]:
        calibration = self.settings.judge_calibration
        per_judge = items * self.settings.requests_per_item * calibration.k_samples
        return {judge.name: per_judge for judge in calibration.models}


def read_inputs(settings: Settings, folder: Path) -> Inputs:
    """File names in the settings are relative to `folder`."""
    calibration = settings.judge_calibration
    if not calibration.enabled:
        raise InputError("judge_calibration.enabled is false. Set it to true to run this study.")
    notes: list[Message] = []
    items = read_all_items(settings, folder, notes)
    contents = {item.key: item.content for item in items}
    files, schemes = Files(settings, folder, contents, notes), settings.annotation_schemes
    recorded = read_recorded([*map(files.verdicts, calibration.recorded)], contents, schemes)
    labels = read_labels([*map(files.labels, calibration.human.labels)], contents, schemes)
    asked = {scheme.name for scheme in settings.schemes}
    labels = [label for label in labels if label.scheme in asked]
    inputs = Inputs(settings, folder, _subset(items, calibration), recorded, labels, notes)
    _check_together(inputs)
    return inputs


def read_all_items(settings: Settings, folder: Path, notes: list[Message]) -> list[ItemRecord]:
    calibration, properties = settings.judge_calibration, settings.item_properties
    expected = [properties.id_key, *properties.shown_keys]
    tables = [
        read_items_file(folder / name, expected, settings.encoding) for name in settings.data_files
    ]
    notes += map(describe, tables)
    extra_keys = [key for judge in calibration.models for key in judge.reference_keys]
    extra_keys += filter(None, [calibration.design.stratify_by, *settings.reported_keys])
    items = read_items(tables, settings.item_properties, extra_keys)
    if any(scheme.quotes_text for scheme in settings.annotation_schemes):
        return [replace(item, content=item.content.as_transcript()) for item in items]
    return items


def _subset(items: list[ItemRecord], calibration: JudgeCalibration) -> list[ItemRecord]:
    size = calibration.max_items or math.ceil(round(len(items) * (calibration.fraction or 1), 6))
    if size >= len(items):
        return items
    kept = set(shuffled((item.key for item in items), ("subset", calibration.design.seed))[:size])
    return [item for item in items if item.key in kept]


def _check_together(inputs: Inputs) -> None:
    calibration = inputs.settings.judge_calibration
    for judge in calibration.models:
        if judge.name in inputs.recorded:
            raise InputError(f"A recorded judge is also named {judge.name}. Rename the live one.")
    for item in inputs.items if calibration.rules.columns else ():
        try:
            calibration.rules.of_item(item.fields)
        except ValueError:
            raise InputError(
                f"The rules of item {item.key} cannot be read. Give phrases as “a|b; c” or as a "
                "JSON list, and a length as a whole number."
            ) from None
    properties = inputs.settings.item_properties
    check_numbers(
        (f"item {item.key}", column, item.fields[column], column == properties.length_key)
        for column in filter(None, [properties.length_key, *properties.score_keys.values()])
        for item in inputs.items
    )
    if not inputs.sample_size:
        raise InputError(
            "The label files hold no label for these items, so the sample would be empty. "
            "Remove them, or add a sampling section to draw a sample."
        )
    raters = sorted({label.rater for label in inputs.labels})
    gold_rater = calibration.human.gold_rater
    if gold_rater and calibration.labels_are_the_sample and gold_rater not in raters:
        raise InputError(f"gold_rater is {gold_rater}, but the raters are {', '.join(raters)}.")
