"""Which system is better, from a table to the report."""

import json
import random

import pytest

import blindcal
from blindcal.files.writing import as_jsonl
from blindcal.report.document import ReportDocument
from blindcal.report.html import render_html
from blindcal.runs.results.reports import make_report
from tests.support.systems import answers

CHOSEN = {"human": "human", "judge": "judge", "system": "system", "group": "input"}


def audit(rows, **options):
    return blindcal.audit(rows, **CHOSEN | options)


def judged(rows, **options):
    return audit(rows, **options).judge("judge")


def on(judge, label="pass"):
    (found,) = [each for each in judge.differences if each.label == label]
    return found


def holds(figure, truth):
    return figure.low <= truth <= figure.high


def test_a_biased_judge_picks_the_wrong_winner_only_until_it_is_corrected():
    report = audit(answers(), slice="topic")
    judge = report.judge("judge")
    passes, fails = on(judge), on(judge, "fail")

    assert (passes.first, passes.second, passes.paired) == ("new", "old", True)
    assert passes.judge_only.high < 0 < passes.corrected.low
    assert holds(passes.corrected, 0.2) and passes.corrected.n == 150
    assert (passes.winner, passes.higher, fails.winner, fails.higher) == ("new",) * 3 + ("old",)
    assert fails.corrected.low == -passes.corrected.high
    assert passes.adjusted == passes.corrected and judge.system_comparison.comparisons == 1
    assert holds(judge.systems["old"].rates["pass"].corrected, 0.55)
    assert not holds(judge.systems["old"].rates["pass"].judge_only, 0.55)
    assert "new is better than old. The judge alone points the other way" in repr(report)

    (stored,) = report.to_dict()["schemes"].values()
    slices = stored["judges"]["judge"]["slices"]["topic"]
    assert slices["travel"]["rates"]["pass"]["corrected"]["n"] == 150
    assert slices["rare"]["rates"]["pass"]["corrected"] == {
        **dict.fromkeys(("value", "low", "high")),
        "n": 6,
        "note": "Too few human labels: 6 of the 10 needed.",
    }
    assert "paired differences" in stored["methods"]


def test_the_worked_example_comes_out_of_the_report():
    labelled = [(1, 1)] * 2 + [(1, 0)] * 6 + [(0, 0)] * 5 + [(0, -1)] * 5 + [(-1, -1)] * 2
    rest = [(said, None) for said in [1] * 22 + [0] * 50 + [-1] * 8]
    both = {1: ("yes", "no"), 0: ("no", "no"), -1: ("no", "yes"), None: ("", "")}
    rows = [
        {"id": n, "system": system, "judge": both[said][at], "human": both[truth][at]}
        for n, (said, truth) in enumerate(labelled + rest)
        for at, system in enumerate("AB")
    ]
    found = on(judged(rows, group="id"), "yes")

    assert found.judge_only.value == pytest.approx(0.2)
    figure = found.corrected
    assert (figure.value, figure.low, figure.high) == pytest.approx(
        (-0.325625, -0.5791, -0.0476), abs=1e-4
    )
    assert found.higher == "B"


def test_a_label_that_is_not_known_to_be_good_is_only_higher():
    words = {"pass": "formal", "fail": "casual", "": ""}
    rows = [row | {key: words[row[key]] for key in ("human", "judge")} for row in answers()]
    judge = judged(rows)

    assert (on(judge, "formal").higher, on(judge, "formal").winner) == ("new", None)
    assert "has a higher rate of" in judge.system_comparison.summary
    assert "better" not in judge.system_comparison.summary
    assert "Set “failing_label” on the question" in judge.system_comparison.notes[0]


@pytest.mark.parametrize("labels", [["pass", "fail"], ["Fail", "Pass"]])
def test_a_study_knows_that_fail_is_bad_as_an_audit_does(make_run, services, labels):
    rows = answers(200, 200)
    run = make_run(
        items=[{key: row[key] for key in ("id", "text", "input", "system")} for row in rows],
        item_properties={"system_keys": ["system"], "group_key": "input"},
        annotation_schemes=[{"annotation_type": "radio", "name": "q", "labels": labels}],
        verdicts=[{"item_id": r["id"], "judge": "j", "label": r["judge"]} for r in rows],
        labels=[{"item_id": r["id"], "rater": "p", "label": r["human"]} for r in rows],
    )
    make_report(services, run.id, "tester", close=True)
    found = run.report["schemes"]["q"]["judges"]["j"]["system_comparison"]

    assert found["best"] == "new" and found["summary"].startswith("new is better than old.")
    assert not any("failing_label" in note for note in found["notes"])


def test_close_systems_get_no_winner_and_a_number_of_labels():
    found = on(judged(answers(2000, 40, {"old": 0.6, "new": 0.7}, seed=2)))

    assert found.corrected.sign == 0 and found.winner is None
    assert f"{found.more_labels:,} more labelled items, and only 3,920" in found.conclusion
    assert "too close to tell apart" in found.conclusion

    nearer = on(judged(answers(2000, 20)))
    assert f"About {nearer.more_labels:,} more labelled items might" in nearer.conclusion


def test_several_comparisons_widen_the_interval_that_names_a_winner():
    rates = {"a": 0.55, "b": 0.6, "c": 0.65, "d": 0.7, "e": 0.95}
    report = audit(answers(300, 100, rates, "a"))
    judge = report.judge("judge")

    assert (judge.system_comparison.comparisons, judge.system_comparison.best) == (10, "e")
    for each in judge.differences:
        assert each.adjusted.low < each.corrected.low < each.corrected.high < each.adjusted.high
        assert bool(each.winner) == bool(each.adjusted.sign)
    assert any(each.corrected.sign and not each.winner for each in judge.differences)
    assert "Bonferroni correction for 10 comparisons" in repr(report)


@pytest.mark.parametrize("case", ["no group", "other inputs", "one answer labelled"])
def test_without_pairs_the_difference_is_that_of_the_two_rates(case):
    rows = answers(600, 300)
    if case == "other inputs":
        rows = [row | {"input": row["id"]} for row in rows]
    if case == "one answer labelled":
        rows = [row | {"human": ""} if n % 4 in (1, 2) else row for n, row in enumerate(rows)]
    judge = judged(rows, group=None if case == "no group" else "input")
    new, old = (judge.systems[name].rates["pass"].corrected for name in ("new", "old"))

    assert not on(judge).paired and on(judge).note.startswith("Not paired")
    assert on(judge).corrected.low == new.minus(old).low > 0


def test_inputs_that_one_system_left_out_or_answered_twice():
    rows = [row for n, row in enumerate(answers()) if n % 8 != 1]
    rows += [row | {"id": f"again {row['id']}"} for row in rows if row["system"] == "old"][::3]
    found = on(judged(rows))

    assert found.paired and found.judge_only.n == 300 and "300 inputs" in found.note
    assert holds(found.corrected, 0.2)


def test_missing_verdicts_count_against_no_system():
    rows = answers(800, 250, {"old": 0.7, "new": 0.7}, favoured=None)
    full = on(judged(rows))
    judge = judged([row | {"judge": ""} if n % 6 == 1 else row for n, row in enumerate(rows)])

    assert (judge.systems["new"].items, judge.systems["new"].without_verdict) == (800, 267)
    assert on(judge).judge_only.value == pytest.approx(full.judge_only.value, abs=0.03)
    assert holds(on(judge).corrected, 0)
    assert "267 of 800 items from new" in judge.system_comparison.notes[0]


def test_ties_are_left_out_of_each_system_alike():
    rows = answers(200, 200)
    for n, row in enumerate(rows):
        is_tied = row["system"] == "old" and row["human"] == "fail" and n % 4 == 0
        row["second"] = "pass" if is_tied else row["human"]
    judge = judged(rows, human=["human", "second"])
    new, old = (judge.systems[name].rates["pass"].corrected for name in ("new", "old"))

    assert old.n < new.n == 200
    assert on(judge).corrected.value == pytest.approx(new.value - old.value)


def test_a_system_with_few_labels_gets_no_number():
    rows = answers()
    judge = judged([r | {"human": ""} if n > 8 and n % 2 else r for n, r in enumerate(rows)])

    assert on(judge).corrected.value is None and on(judge).winner is None
    assert "too few human labels for new" in judge.system_comparison.summary


@pytest.mark.parametrize("gives_scores", [False, True])
def test_scales_compare_the_mean_rating(gives_scores):
    rng, rows = random.Random(1), answers(300, 300)
    for n, row in enumerate(rows):
        truth = rng.choice([3, 4, 5] if row["human"] == "pass" else [1, 2, 3])
        said = min(truth + (row["system"] == "old"), 5)
        row |= {"human": truth if n < 240 else "", "judge": said}
        if gives_scores:
            row["judge"] = said / 7 + rng.random() / 10
    judge = judged(rows, type="likert")
    found = on(judge, None)

    assert len(judge.differences) == 1 and holds(found.corrected, 0.4)
    assert (found.higher, found.winner) == ("new", None)
    assert holds(judge.systems["old"].mean_rating.corrected, 3.1)
    assert found.judge_only.value is None if gives_scores else found.judge_only.high < 0


def test_scores_with_a_fitted_threshold():
    rng = random.Random(1)
    rows = [r | {"judge": (r["judge"] == "pass") / 2 + rng.random() / 2} for r in answers()]
    found = on(judged(rows, positive="pass"))

    assert found.judge_only.value < 0 and found.winner == "new"


def test_empty_system_cells_and_too_many_systems_or_slices():
    rows = answers(300, 300)
    for n, row in enumerate(rows):
        row["system"] = " " if n < 7 else f"s{n % 30}"
    judge = judged(rows, slice="input")

    assert len(judge.systems) == 12 and judge.system_comparison.comparisons == 66
    assert [note[:20] for note in judge.system_comparison.notes] == [
        "7 items name no syst",
        "Of the 30 systems, o",
    ]
    slices = judge.slices["input"]
    assert len(slices) == 21 and slices["(all others)"].items == 560
    assert slices["q0"].rates["pass"].judge_only.value is None


def test_one_system_or_none_is_not_compared():
    alone = judged(answers(40, 40, {"old": 0.5}))
    assert alone.differences == [] and "Only one system" in alone.system_comparison.summary

    stored = audit(answers(40, 40), system=None).to_dict()
    (question,) = stored["schemes"].values()
    assert not {"systems", "differences", "slices"} & question["judges"]["judge"].keys()
    assert ReportDocument.model_validate(stored)


def test_the_system_column_cannot_be_another_of_the_chosen_columns():
    with pytest.raises(blindcal.BlindcalError, match="cannot name the system"):
        audit(answers(20, 20), system="judge")


def test_the_command_prints_the_comparison(blindcal, tmp_path):
    (tmp_path / "t.jsonl").write_text("".join(as_jsonl([], answers())))
    options = [word for key, column in CHOSEN.items() for word in (f"--{key}", column)]
    said = blindcal("audit", tmp_path / "t.jsonl", *options, "--out", tmp_path / "out").output

    assert "new is better than old" in said and "(new − old)" in said
    (question,) = json.loads((tmp_path / "out/report.json").read_text())["schemes"].values()
    assert question["judges"]["judge"]["differences"][0]["paired"] is True


@pytest.mark.parametrize("kind", ["multiselect", "radio"])
def test_each_of_several_labels_is_a_comparison(make_run, services, kind):
    def label(row, column):
        if kind == "radio":
            return "rude" if row[column] == "fail" else ("kind", "plain")[len(row["input"]) % 2]
        return ["rude", "plain"] if row[column] == "fail" else ["plain"]

    rows = answers(200, 200)
    scheme = {"annotation_type": kind, "name": "tone", "labels": ["kind", "plain", "rude"]}
    run = make_run(
        items=[{key: row[key] for key in ("id", "text", "input", "system")} for row in rows],
        item_properties={"system_keys": ["system"], "group_key": "input", "slice_keys": ["system"]},
        annotation_schemes=[scheme | ({"failing_label": "rude"} if kind == "radio" else {})],
        verdicts=[{"item_id": r["id"], "judge": "j", "label": label(r, "judge")} for r in rows],
        labels=[{"item_id": r["id"], "rater": "p", "label": label(r, "human")} for r in rows],
        sampling={"sample_size": 300},
    )
    make_report(services, run.id, "tester", close=True)
    judge = run.report["schemes"]["tone"]["judges"]["j"]
    (rude,) = [each for each in judge["differences"] if each["label"] == "rude"]

    assert judge["system_comparison"]["comparisons"] == len(judge["differences"]) == 3
    assert (rude["higher"], rude["winner"]) == ("old", "new" if kind == "radio" else None)
    assert judge["slices"]["system"] == judge["systems"]
    assert "Widened interval" in render_html(
        ReportDocument.model_validate(run.report), {"tone": []}
    )


def test_a_difference_of_rates_is_in_percentage_points(tmp_path):
    report = audit(answers())
    figure = on(report.judge("judge")).corrected
    value, low, high = (f"+{100 * each:.0f}" for each in (figure.value, figure.low, figure.high))

    assert f"{value} percentage points ({low} to {high}) corrected" in report.comparison[1]
    page = report.save(tmp_path / "out").read_text()
    assert f"<strong>{value} points</strong> <small>{low} to {high}</small>" in page


@pytest.mark.parametrize("has_gaps", [True, False])
def test_the_report_says_which_rates_leave_out_missing_verdicts(tmp_path, has_gaps):
    rows = [
        row | {"half": "ab"[n // 2 % 2]} | ({"judge": ""} if has_gaps and n % 6 == 1 else {})
        for n, row in enumerate(answers(120, 60))
    ]
    report = audit(rows, slice="half")
    page = report.save(tmp_path / "out").read_text()
    # Once under the systems, and once under the slices.
    assert page.count("counts only the items with a verdict") == 2 * has_gaps
    assert ("· 80 items</small>" in page) == has_gaps
