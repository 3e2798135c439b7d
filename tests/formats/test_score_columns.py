"""In an audit, a judge's column may hold scores."""

import json
import random

import pytest
from axe_playwright_python.sync_playwright import Axe
from flask import url_for
from playwright.sync_api import expect
from pytest import approx
from scipy.stats import kendalltau, spearmanr

import blindcal
from blindcal.files.frames import table_in_memory
from blindcal.formats.sheet import Layout, Sheet

FRACTIONS = [0.9, 0.2, 0.75, 0.4, 1, 0]
WORDS, BITS, STARS = ["pass", "fail"] * 3, [1, 0] * 3, [5, 1, 4, 2, 3, 1]


def rows(human, judge):
    return [{"h": h, "j": j} for h, j in zip(human, judge, strict=True)]


@pytest.mark.parametrize(
    ("human", "judge", "options", "is_score"),
    [
        (WORDS, FRACTIONS, {}, True),
        (BITS, FRACTIONS, {}, True),
        (BITS, [5, 1, 4, 2, 3, 1], {}, True),
        (WORDS, ["0,9", "0,2", "0,75", "NaN", "error", "0"], {}, True),
        (WORDS, ["90%", "20%", "75%", "4%", "100%", "0%"], {}, True),
        (WORDS * 2, ["error"] * 9 + [0.1, 0.2, 0.3], {}, True),
        (BITS * 5, [*BITS * 4, 1, 0, 1, 0, 1, 0.5], {}, True),
        (WORDS, BITS, {"positive": "pass"}, True),
        (STARS, FRACTIONS, {}, True),
        (STARS * 5, list(range(0, 90, 3)), {}, True),
        (BITS, BITS, {}, False),
        (BITS, ["1.0", "0.0"] * 3, {"positive": "1", "threshold": 0.5}, False),
        (["yes", "no"] * 3, BITS, {}, False),
        (WORDS, BITS, {}, False),
        (WORDS, [*WORDS[:5], 0.5], {}, False),
        (BITS * 5, [*BITS * 4, 1, 0, 1, 0, 1, 11], {}, False),
        (WORDS, [3, 1, 3, 2, 3, 1], {"mapping": (("1", "fail"), ("2", ""), ("3", "pass"))}, False),
        (STARS, [5, 1, 3.5, 2, 2.5, 1], {}, False),
        ([4, 5] * 3, [3, 4, 5] * 2, {"kind": "likert"}, False),
    ],
)
def test_which_columns_are_scores(human, judge, options, is_score):
    sheet = Sheet(table_in_memory(rows(human, judge)), Layout(["h"], ["j"], **options))
    assert bool(sheet.scored.cells) == is_score


def test_the_command_gives_the_worked_example(invoke, tmp_path):
    lines = [f"{human},{score}" for score, human in enumerate("0001001011", 1)]
    (tmp_path / "a.csv").write_text("\n".join(["h,j", *lines, "1,NaN", "0,timeout", "1,"]))

    def audit(*options):
        result = invoke("audit", "a.csv", "--human", "h", "--judge", "j", "--out", "o", *options)
        report = json.loads((tmp_path / "o/report.json").read_text())
        return result.output, report["schemes"]["label"]["judges"]["j"]

    said, judge = audit()
    assert "A high score means “1”" in said
    assert "3 cells of j hold no number" in said
    assert (judge["score"]["auroc"]["value"], judge["score"]["threshold"]) == approx((5 / 6, 6.5))
    assert [judge["funnel"][each] for each in ("counted", "unreadable", "no_reply")] == [10, 2, 1]
    _, judge = audit("--positive", "1", "--threshold", "6.5")
    assert (judge["cohen_kappa"]["value"], judge["accuracy"]["value"]) == approx((7 / 12, 0.8))
    _, judge = audit("--positive", "0", "--threshold", "7")
    assert judge["confusion"]["counts"] == [[1, 5], [3, 1]]


@pytest.mark.parametrize(
    ("human", "options", "said"),
    [
        (["safe", "toxic"] * 3, {}, "mean “safe” or “toxic”.*\n.*positive="),
        (WORDS, {"positive": "good"}, "“good” is not one of the labels"),
        (WORDS, {"threshold": "high"}, "a number, or auto"),
        (["pass", "fail", "unsure"] * 2, {}, "exactly two labels.*\n.*map="),
        (["pass"] * 6, {}, "exactly two labels"),
        (STARS, {"threshold": 0.5}, "compared by rank"),
    ],
)
def test_what_is_unclear_is_asked(human, options, said):
    with pytest.raises(blindcal.BlindcalError, match=said):
        blindcal.audit(rows(human, FRACTIONS), human="h", judge="j", **options)


def test_a_mapping_can_make_two_labels_and_drop_an_error_code():
    table = rows([*STARS, 5], [*FRACTIONS, -1])
    mapping = {1: "bad", 2: "bad", 3: "good", 4: "good", 5: "good", -1: None}
    score = blindcal.audit(table, human="h", judge="j", map=mapping).judge("j").score
    assert (score.positive, score.auroc.value, score.auroc.n) == ("good", 1, 6)


def test_scores_and_labels_are_compared_side_by_side():
    table = [row | {"k": row["h"]} for row in rows([True, False] * 3, FRACTIONS)]
    report = blindcal.audit(table, human="h", judge=["j", "k"], positive=True, threshold=0.3)
    assert [report.judge(name).accuracy.value for name in "jk"] == approx([5 / 6, 1])
    assert report.judge("k").score is None


def test_on_a_scale_a_score_gets_the_rank_correlations_of_scipy():
    rng = random.Random(0)
    stars = [rng.randint(1, 5) for _ in range(50)]
    scores = [rng.gauss(each / 5, 0.2) for each in stars]
    judge = blindcal.audit(rows(stars, scores), human="h", judge="j").judge("j")
    assert judge.spearman.value == approx(spearmanr(stars, scores).statistic)
    assert judge.score.kendall.value == approx(kendalltau(stars, scores).statistic)
    assert (judge.quadratic_kappa.value, judge.accuracy_all.value) == (None, None)


def test_the_browser_asks_what_a_high_score_means(app, sign_in_page, live_server, tmp_path):
    lines = [
        f"{'toxic' if n % 3 == 0 else 'safe'},{n % 7 / 10 + (n % 3 == 0) / 3}" for n in range(42)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["h,j", *lines]))
    page = sign_in_page("admin")
    with app.test_request_context():
        page.goto(live_server.url + url_for("wizard.start"))
    page.set_input_files("[name=table]", tmp_path / "a.csv")
    page.check("[name=humans][value=h]")
    page.check("[name=judges][value=j]")
    page.get_by_role("button", name="Build the report").click()
    expect(page.get_by_role("alert")).to_contain_text("Does a high score mean “safe” or “toxic”?")
    assert Axe().run(page).violations_count == 0
    page.get_by_label("Label that a high score means").select_option("toxic")
    page.get_by_label("Lowest score that gets this label").fill("0.55")
    page.get_by_role("button", name="Build the report").click()
    page.wait_for_url(lambda address: "/audit" not in address)
    page.get_by_role("link", name="Scores").click()
    expect(page.locator(".distributions")).to_contain_text("Threshold 0.55")
    expect(page.locator(".thresholds .used")).to_contain_text("4 of 28")
    assert Axe().run(page).violations_count == 0
    page.get_by_role("link", name="14 items").click()
    expect(page.locator(".item").first).to_contain_text("score 0.")
