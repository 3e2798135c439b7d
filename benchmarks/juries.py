"""A jury beside its best member on public data, and the honesty of its cross-fitted kappa.

python -m benchmarks.juries [FOLDER]

FOLDER has a subfolder with a config.yaml for each data set. Without it, only the simulation runs.
"""

import json
import os
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

import blindcal
from blindcal.analysis.juries.findings import beside_member
from blindcal.analysis.sections import section_for
from blindcal.number_formats import with_interval
from blindcal.stats.figure import Figure
from blindcal.stats.jury import allowing_for_overfit
from tests.juries.panels import Panel, asked, kappa_of

STUDIES = 200
POPULATION = 5_000
LEAST_COVERAGE, MOST_FALSE_GAINS = 0.92, 0.05
FIVE_POINTS = (-1.2, -0.4, 0.4, 1.2)
PANELS = {
    "5 coin flips": Panel((np.inf,) * 5),
    "5 coin flips, on a scale": Panel((np.inf,) * 5, FIVE_POINTS, is_scale=True),
    "3 equal judges": Panel((0.8,) * 3),
    "1 good judge and 4 coin flips": Panel((0.3, *[np.inf] * 4)),
    "a label on 10% of items": Panel((0.4, 0.6, 0.8), (1.3,)),
    "3 labels, 20% of votes missing": Panel((0.4, 0.6, 1), (-0.5, 0.5), missing=0.2),
    "groups of 2": Panel((0.4, 0.6, 1), group_size=2),
    "a scale, judges too high": Panel((0.5, 0.7, 1), FIVE_POINTS, is_scale=True, shift=0.8),
}
ALSO_WITH_MORE = ("5 coin flips", "a scale, judges too high")


def plain_kappa(panel, people, given):
    """On the items that have a verdict."""
    points, known = np.arange(len(panel.labels)), given >= 0
    losses = (points - points[:, None]) ** 2 if panel.is_scale else points != points[:, None]
    first, second = (np.bincount(e[known], minlength=len(points)) for e in (people, given))
    return 1 - losses[people[known], given[known]].sum() * known.sum() / (first @ losses @ second)


def simulate(panel, labelled):
    """The bias and coverage of kappa, and how often a jury that is no better is called better."""
    people, votes = panel.draw(np.random.default_rng(10**6), POPULATION)
    of_members = [plain_kappa(panel, people, each) for each in votes]
    numbers, has_vote, rows = panel.as_numbers(votes), (votes >= 0).any(axis=0), []
    for seed in range(STUDIES):
        question, jury = asked(panel.study(seed, labelled))
        if not (fit := question.jury_of(jury).fit):
            continue
        truth = plain_kappa(panel, people, np.where(has_vote, fit.model.decide(numbers)[0], -1))
        in_sample = kappa_of(question, question.as_shipped(jury))
        kappa = allowing_for_overfit(kappa_of(question, jury).spanning(in_sample), in_sample, -1)
        gold, given = panel.draw(np.random.default_rng(seed), labelled)  # the study's own
        best = np.argmax([plain_kappa(panel, gold, each) for each in given])
        is_false_gain = (
            truth <= of_members[best] + 0.01
            and beside_member(question, jury, jury.members[best]).outcome == "better"
        )
        gaps = kappa.value - truth, in_sample.value - truth
        rows.append((truth, *gaps, kappa.low <= truth <= kappa.high, is_false_gain))
    return np.mean(rows, axis=0)


def simulations():
    print("Panel | Labels | True kappa | Bias | In-sample bias | Coverage | False gains")
    met = True
    for labelled, names in ((50, PANELS), (150, ALSO_WITH_MORE)):
        for name in names:
            truth, bias, optimism, coverage, false_gains = simulate(PANELS[name], labelled)
            met &= coverage >= LEAST_COVERAGE and false_gains <= MOST_FALSE_GAINS
            print(
                f"{name} | {labelled} | {truth:.2f} | {bias:+.2f} | {optimism:+.2f} | "
                f"{coverage:.1%} | {false_gains:.1%}",
                flush=True,
            )
    return met


def run_with_jury(config, out):
    """Also with the plain majority of the judges' verdicts, as one more recorded judge."""
    settings = yaml.safe_load(config.read_text(encoding="utf-8"))
    calibration = settings["judge_calibration"]
    calibration["juries"] = [{"name": "jury"}]
    with chdir(config.parent):
        report = blindcal.run(settings, out=out).to_dict()
        del calibration["juries"]
        calibration["recorded"] = [list(majority_of(out / "llm_labels.jsonl"))]
        calibration.pop("recorded_columns", None)
        return report, blindcal.run(settings, out=out).to_dict()


def majority_of(verdicts):
    """Each judge's verdict is one vote, and Blindcal breaks a tie at random."""
    samples = Counter()
    for line in map(json.loads, verdicts.read_text(encoding="utf-8").splitlines()):
        if line["model"] != "jury" and line["modal_label"] is not None:
            samples[at := (line["instance_id"], line["schema_name"])] += 1
            yield {
                "item_id": at[0],
                "scheme": at[1],
                "judge": "majority",
                "sample": samples[at],
                "label": line["modal_label"],
            }


def public_sets(folder):
    print("Set | Judges | Items | Best judge | Majority | Jury | Jury − best judge | Outcome")
    for config in sorted(folder.glob("*/config.yaml")):
        with TemporaryDirectory() as scratch:
            os.environ["BLINDCAL_DATA_DIR"] = scratch
            try:
                report, plain = run_with_jury(config, Path(scratch) / "out")
            except blindcal.BlindcalError as error:
                print(f"{config.parent.name} | {error}")
                continue
        for name, question in report["schemes"].items():
            judges, key = question["judges"], section_for(question["kind"]).headline
            if best := (jury := judges["jury"])["jury"]["best_member"]:
                kappas = judges[best["name"]], plain["schemes"][name]["judges"]["majority"], jury
                print(
                    f"{config.parent.name} | {len(judges) - 1} | {jury[key]['n']}",
                    *(f"{each[key]['value']:.3f}" for each in kappas),
                    with_interval(Figure(**best["gain"])),
                    best["outcome"],
                    sep=" | ",
                    flush=True,
                )


def main():
    for folder in sys.argv[1:]:
        public_sets(Path(folder).resolve())
    return 0 if simulations() else 1


if __name__ == "__main__":
    sys.exit(main())
