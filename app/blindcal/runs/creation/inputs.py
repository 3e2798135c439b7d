"""Reads and checks every file that a run needs, before anything is stored or paid for."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from blindcal.config.scores import NOT_LISTED, UNKNOWN_JUDGE
from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.errors import InputError, listing
from blindcal.files.table import check_numbers
from blindcal.formats.images.reader import ImageReader
from blindcal.formats.images.sources import open_sources
from blindcal.formats.items import read_items
from blindcal.formats.names import alike_names
from blindcal.formats.recognising import Files, describe, read_items_file
from blindcal.formats.shapes import shape_warnings
from blindcal.items.images import Image, ReadImage
from blindcal.items.record import ItemRecord
from blindcal.judges.base import Judge
from blindcal.judges.estimate import Estimate, money
from blindcal.judges.kinds import all_judges, live_judges
from blindcal.judges.kinds.recorded import RecordedJudge
from blindcal.judges.label_maps import check_label_maps
from blindcal.judges.template_checks import with_named_columns
from blindcal.judges.token_counts import TokenCounts
from blindcal.labelling.label_files import ImportedLabel, read_labels
from blindcal.labelling.statuses import COUNTS, UNBLINDED
from blindcal.messages import Message, message, plural, sentences
from blindcal.sampling.design import shuffled, spot_size

if TYPE_CHECKING:
    from blindcal.runs.practice import WorkedItem

ITEMS_FOR_ESTIMATE = 500

DISABLED = message(
    "calibration_disabled", "judge_calibration.enabled is false. Set it to true to run this study."
)
SMALL_BUDGET = message(
    "budget_below_estimate",
    "The calls may cost about {cost}, but the budget is {budget}. "
    "The run will pause before it finishes, unless enough stored replies can be reused.",
)
UNBLINDED_LABELS = plural(
    "imported_labels_unblinded",
    "{count:,} label counts in no figure, because its rater had seen a judge's answer.",
    "{count:,} labels count in no figure, because their raters had seen a judge's answer.",
)
LABELLED_PRACTICE = plural(
    "practice_items_labelled",
    "{count:,} item with imported labels is a practice item, so its labels count in no figure.",
    "{count:,} items with imported labels are practice items, so their labels count in no figure.",
)
EMPTY_ANSWERS = plural(
    "pairs_with_empty_answer",
    "{count:,} of {total:,} pairs has an empty answer (item {key}). It will be judged and "
    "labelled as it is. If the answer is missing by mistake, fix the file first.",
    "{count:,} of {total:,} pairs have an empty answer. The first is item {key}. They will be "
    "judged and labelled as they are. If the answers are missing by mistake, fix the file first.",
)
NAME_TAKEN = message(
    "judge_name_taken",
    "A recorded judge is also named {name}. Rename the judge that Blindcal calls.",
)
BAD_RULES = message(
    "item_rules_invalid",
    "The rules of item {item} cannot be read. "
    "Write phrases as “a|b; c” (a or b, and also c) or as a JSON list. "
    "Write a length as a whole number.",
)
NONE = message("no_judges_listed", "none")
ITEM = message("item_by_key", "item {key}")
EMPTY_SAMPLE = message(
    "labels_match_no_item",
    "The label files hold no label for these items, so the sample would be empty. "
    "Remove the label files, or choose a kind of sample with {setting.sampling.strategy}.",
)
NO_GOLD_RATER = message(
    "gold_rater_unknown",
    "{setting.gold_rater} is set to {name}, but the raters are {raters:commas}.",
)


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    folder: Path
    items: list[ItemRecord]
    judges: list[Judge]
    labels: list[ImportedLabel]
    notes: list[Message]
    """What was understood of each file."""
    images: ImageReader | None = None
    practice: "list[WorkedItem] | None" = None
    practice_files: dict[Image, bytes] = field(default_factory=dict)
    left_out: list[Message] = field(default_factory=list)
    """For a batch: why it lacks a jury that was calibrated."""
    calibrated_tokens: Mapping[str, tuple[TokenCounts, float]] = field(default_factory=dict)
    """For a batch, by judge: what its replies took, and the rough count for those prompts."""

    def read_image(self, hash: str) -> bytes:
        """Of an item's image, which need not be stored yet."""
        assert self.images
        return self.images.read_image(hash)

    @cached_property
    def labelled_keys(self) -> set[str]:
        return {label.item_key for label in self.labels if label.status == COUNTS} & {
            item.key for item in self.items
        }

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return {judge.name: judge.fingerprint for judge in self.judges}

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
            requests = judge.plan(some, self.settings.schemes, k=1).requests
            tokens = fmean(request.prompt_tokens for request in requests)
            counts, then = self.calibrated_tokens.get(judge.name, (None, 0))
            so_far = counts.with_prompts_scaled(tokens / then) if counts and then else None
            estimates[judge.name] = judge.estimate(self.calls[judge.name], tokens, so_far)
        return estimates

    @property
    def calls_if_sample_only(self) -> dict[str, int]:
        return self._calls(self.sample_size)

    @property
    def score_problems(self) -> list[Message]:
        """No run starts with these. A study that is built up file by file has them on the way."""
        listed, names = self.settings.judge_calibration.scores, list(self.fingerprints)
        unknown = [name for name in listed if name not in names]
        return [UNKNOWN_JUDGE(judge=name, judges=names or [NONE]) for name in unknown] + [
            NOT_LISTED(judge=judge.name)
            for judge in self.judges
            if isinstance(judge, RecordedJudge) and judge.has_scores and judge.name not in listed
        ]

    def check_scores(self) -> None:
        if problems := self.score_problems:
            raise InputError(sentences(*problems))

    @property
    def warnings(self) -> list[Message]:
        doubts = [*self.settings.warnings, *self.score_problems, *self.left_out]
        doubts += self.images.warnings if self.images else []
        doubts += shape_warnings(self.settings, self.items)
        for judge in self.judges:
            doubts += judge.warnings(self.settings, self.items)
        if budget := self.settings.judge_calibration.budget:
            cost = sum(each.cost or 0 for each in self.estimates.values())
            if cost > budget:
                doubts.append(SMALL_BUDGET(cost=money(cost), budget=money(budget)))
        if empty := [e.key for e in self.items if not all(map(str.strip, e.content.responses))]:
            doubts.append(EMPTY_ANSWERS(count=len(empty), total=len(self.items), key=empty[0]))
        if unblinded := sum(label.status == UNBLINDED for label in self.labels):
            doubts.append(UNBLINDED_LABELS(count=unblinded))
        if taken := {each.key for each in self.practice or ()} & self.labelled_keys:
            doubts.append(LABELLED_PRACTICE(count=len(taken)))
        doubts += alike_names(self.fingerprints)
        doubts += alike_names(label.rater for label in self.labels)
        return doubts

    def _calls(self, items: int) -> dict[str, int]:
        calibration = self.settings.judge_calibration
        per_judge = items * self.settings.requests_per_item * calibration.k_samples
        return {judge.name: per_judge for judge in calibration.models}


def read_inputs(settings: Settings, folder: Path) -> Inputs:
    """File names in the settings are relative to `folder`."""
    return read_inputs_with(settings, folder, image_reader(settings, folder))


def read_inputs_with(settings: Settings, folder: Path, images: ImageReader | None) -> Inputs:
    """Without `images`, a cell that names one is text."""
    calibration = settings.judge_calibration
    if not calibration.enabled:
        raise InputError(DISABLED)
    check_label_maps(settings)
    notes: list[Message] = []
    settings, items = _read_items(
        settings.with_models(lambda own: own.as_of_today()), folder, notes, images
    )
    files, schemes = Files.about(items, settings, folder, notes), settings.annotation_schemes
    contents = files.contents
    judges = all_judges(files)
    labels = read_labels([*map(files.labels, calibration.human.labels)], contents, schemes, notes)
    asked = {scheme.name for scheme in settings.schemes}
    labels = [label for label in labels if label.scheme in asked]
    chosen = _subset(items, calibration)
    # Only the images of the chosen items are stored.
    usable = {item.key: item.content for item in items if not item.content.images}
    usable |= {item.key: item.content for item in chosen}
    practice, practice_files = None, {}
    if calibration.human.practice is not None:
        # These load the database's code, which an audit does without.
        from blindcal.runs.practice import read_practice
        from blindcal.runs.written_items import WrittenImages

        # With a reader of its own, as what the data's reader finds identifies the run.
        own = WrittenImages(image_reader(settings, folder))
        practice, practice_files = read_practice(settings, usable, own), own.files
    inputs = Inputs(
        settings, folder, chosen, judges, labels, notes, images, practice, practice_files
    )
    _check_together(inputs)
    return inputs


def read_all_items(
    settings: Settings, folder: Path, notes: list[Message], images: ImageReader | None = None
) -> list[ItemRecord]:
    return _read_items(settings, folder, notes, images or image_reader(settings, folder))[1]


def image_reader(settings: Settings, folder: Path, stored: ReadImage | None = None) -> ImageReader:
    sources = open_sources(folder, settings.data_files, settings.image_files, stored)
    has_spans = any(each.quotes_text for each in settings.annotation_schemes)
    return ImageReader(settings.item_properties, sources, has_spans=has_spans)


def _read_items(
    settings: Settings, folder: Path, notes: list[Message], images: ImageReader | None
) -> tuple[Settings, list[ItemRecord]]:
    """The items, and the settings with the columns that the judges' own requests name."""
    properties = settings.item_properties
    expected = [properties.id_key, *properties.shown_keys]
    tables = [
        read_items_file(folder / name, expected, settings.encoding) for name in settings.data_files
    ]
    settings = with_named_columns(settings, {path for table in tables for path in table.paths})
    calibration = settings.judge_calibration
    extra_keys = [key for judge in calibration.models for key in judge.reference_keys]
    extra_keys += filter(None, [calibration.design.stratify_by, *settings.reported_keys])
    items = read_items(tables, settings.item_properties, extra_keys, images)
    notes += map(describe, tables)
    for scheme in settings.annotation_schemes:
        items = scheme.prepared(items)
    return settings, items


def _subset(items: list[ItemRecord], calibration: JudgeCalibration) -> list[ItemRecord]:
    size = calibration.max_items or math.ceil(round(len(items) * (calibration.fraction or 1), 6))
    if size >= len(items):
        return items
    kept = set(shuffled((item.key for item in items), ("subset", calibration.design.seed))[:size])
    return [item for item in items if item.key in kept]


def _check_together(inputs: Inputs) -> None:
    calibration = inputs.settings.judge_calibration
    for name, count in Counter(judge.name for judge in inputs.judges).items():
        if count > 1:
            raise InputError(NAME_TAKEN(name=name))
    for item in inputs.items if calibration.rules.columns else ():
        try:
            calibration.rules.of_item(item.fields)
        except ValueError:
            raise InputError(BAD_RULES(item=item.key)) from None
    properties = inputs.settings.item_properties
    check_numbers(
        (ITEM(key=item.key), column, item.fields[column], column == properties.length_key)
        for column in filter(None, [properties.length_key, *properties.score_keys.values()])
        for item in inputs.items
    )
    if not inputs.sample_size:
        raise listing(EMPTY_SAMPLE, inputs.notes)
    raters = sorted({label.rater for label in inputs.labels})
    gold_rater = calibration.human.gold_rater
    if gold_rater and calibration.labels_are_the_sample and gold_rater not in raters:
        raise InputError(NO_GOLD_RATER(name=gold_rater, raters=raters))
