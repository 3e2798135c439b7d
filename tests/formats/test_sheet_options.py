"""Each option of `audit` reaches the report."""

import json
import random
import shlex

import numpy as np
import openpyxl
import pytest
from pytest import approx
from sklearn.metrics import accuracy_score

import blindcal


def table(size=120, labelled=120, seed=0):
    """The judge passes too much, and errs on whole conversations."""
    rng, found = random.Random(seed), []
    for n in range(size):
        if n % 6 == 0:
            errs = rng.random() < 0.3
        human = rng.choice(["pass", "fail"])
        found.append(
            {
                "text": f"Answer {n}",
                "chat": f"chat {n // 6}",
                "topic": "tax" if n % 3 else "travel",
                "human": human if n < labelled else None,
                "llm": "pass" if errs else human,
                "why": f"Because of <b>{n}</b>.",
            }
        )
    return found


def audit(rows=None, **options):
    return blindcal.audit(rows or table(), **{"human": "human", "judge": "llm"} | options)


def slices_of(judge):
    return [each for each in judge["breakdowns"] if each["kind"] == "slice"]


def test_groups_widen_the_interval():
    alone, grouped = (audit(group=each).judge("llm").accuracy for each in (None, "Chat"))
    assert grouped.value == alone.value
    assert grouped.high - grouped.low > 1.2 * (alone.high - alone.low)


@pytest.mark.parametrize("name", ["topic", "id", "Text", "length"])
def test_a_slice_of_any_name_has_its_own_accuracy(name):
    rows = [
        {"n": n, "answer": r["text"], name: r["topic"], "human": r["human"], "llm": r["llm"]}
        for n, r in enumerate(table())
    ]
    report = audit(rows, id="n", text="answer", length="n", slice=name).to_dict()
    (slices,) = slices_of(report["schemes"]["label"]["judges"]["llm"])
    for topic in ("tax", "travel"):
        own = [(row["human"], row["llm"]) for row in rows if row[name] == topic]
        figure = slices["accuracy"][topic]
        assert figure["value"] == approx(accuracy_score(*zip(*own, strict=True)))
        assert figure["n"] == len(own)


def test_a_reason_shows_as_text_beside_its_disagreement(tmp_path):
    audit(reason="why", out=tmp_path)
    n = next(n for n, row in enumerate(table()) if row["human"] != row["llm"])
    html = (tmp_path / "report.html").read_text()
    assert f"Because of &lt;b&gt;{n}&lt;/b&gt;." in html
    assert "Because of <b>" not in html


def test_unlabelled_rows_count_towards_the_corrected_rate(tmp_path):
    rows = table(3000, 300)
    rate = audit(rows, out=tmp_path).to_dict()["schemes"]["label"]["judges"]["llm"]["rates"]["pass"]
    said = np.array([row["llm"] == "pass" for row in rows])
    true = np.array([row["human"] == "pass" for row in rows[:300]])
    # The regression estimator of survey sampling.
    slope = np.polyfit(said[:300], true, 1)[0]
    expected = true.mean() + slope * (said.mean() - said[:300].mean())
    assert (rate["judge_only"]["value"], rate["judge_only"]["n"]) == (approx(said.mean()), 3000)
    assert (rate["corrected"]["value"], rate["corrected"]["n"]) == (approx(expected, abs=1e-3), 300)
    assert abs(expected - true.mean()) > 0.005  # so the labels alone would not pass this test
    assert "random sample" in rate["corrected"]["note"]
    assert rate["corrected"]["note"] in (tmp_path / "report.html").read_text()


def test_requirements_decide_the_status():
    assert audit(require={"min_kappa": 0.2}).status == "pass"
    assert audit(require={"min_kappa": None, "min_accuracy": "99%"}).status == "fail"
    assert audit(require={"min_kappa": 0.2, "min_recall": {"FAIL": 0.98}}).status == "fail"
    assert audit(require={"min_kappa": 0.2, "max_let_through": 0.02}).status == "fail"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"require": {"kappa": 0.7}}, "“kappa” is not a requirement.*min_kappa"),
        ({"require": {"min_f1": 0.7}}, "“min_f1” is not a requirement of an audit"),
        ({"require": {"min_kappa": "high"}}, "must be a number.*“high”"),
        ({"require": {"min_kappa": float("nan")}}, "must be a number"),
        ({"require": {"min_accuracy": 90}}, "is 90. This must be less than or equal to 1"),
        ({"require": {"min_recall": 0.9}}, "as in min_recall.fail"),
        ({"require": {"min_recall.rude": 0.9}}, "The labels are fail, pass"),
        ({"require": {"min_auroc": 0.9}}, "needs a judge whose column holds scores"),
        ({"require": {"max_let_through": 0.1}, "map": {"fail": "bad"}}, "labels pass and fail"),
        ({"require": {"min_kappa": 0.5, "MIN_KAPPA": 0.6}}, "given twice"),
        ({"require": "min_kappa=0.7"}, "as a dict"),
        ({"reason": ["why", "why"]}, "one reason column for each judge"),
        ({"reason": "why", "text": "why"}, "cannot be the judged text"),
        ({"group": "nothing"}, "no column named nothing"),
        ({"slice": ["topic", "nothing"]}, "no column named nothing"),
        ({"sheet": "Scores"}, "only in a file"),
    ],
)
def test_a_wrong_option_is_named(options, said):
    with pytest.raises(blindcal.BlindcalError, match=said):
        audit(**options)


def test_a_table_without_human_labels_points_to_the_browser():
    with pytest.raises(blindcal.BlindcalError, match=r"holds no label.*in the browser"):
        audit(table(labelled=0))


def test_the_command_takes_them_all(invoke, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, table(6)), (book.create_sheet("Second try"), table())):
        for cells in (list(rows[0]), *([*row.values()] for row in rows)):
            sheet.append(cells)
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.json").write_text(json.dumps({"data": table(6), "run": {"cases": table()}}))
    options = shlex.split("--human human --judge llm --reason why --group chat --slice topic")
    options += ["--out", "out"]
    for source in (["a.xlsx", "--sheet", "Second try"], ["a.json", "--rows", "run.cases"]):
        result = invoke("audit", *source, *options, "--require", "min_recall.fail=99%")
        assert "Read 120 rows" in result.output
        report = json.loads((tmp_path / "out/report.json").read_text())
        judge = report["schemes"]["label"]["judges"]["llm"]
        assert (report["run"]["group_key"], len(slices_of(judge))) == ("chat", 1)
        assert judge["verdict"]["status"] == "fail"
    assert "KEY=VALUE" in invoke("audit", "a.json", *options, "--require", "0.7").output
