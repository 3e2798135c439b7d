import csv
import io
import json

import pytest

from tests.runs.team import Person, findings
from tests.support.runs import truth, verdict_rows
from tests.support.studies import make_items

HUMAN = {"num_raters": 2, "gold": "majority"}
ITEMS = [*make_items(39), {"id": "i39", "text": "=1+1"}]


@pytest.fixture
def run(make_run, sign_in):
    """With a changed label, a ruling, a revision, unreadable votes and split ones."""
    votes = verdict_rows(40, sample=0) + verdict_rows(
        40, sample=1, label=lambda n: truth(n // 3) if n % 5 else None
    )
    run = make_run(items=ITEMS, verdicts=votes, human=HUMAN, sampling={"sample_size": 20})
    first, admin = Person(sign_in("annotator", "=first"), run), Person(sign_in("admin"), run)
    first.answer(min(run.sample), "positive")
    first.answer(min(run.sample), "negative")
    first.label(lambda n: truth(n + (n % 4 == 0)))
    admin.label(truth)
    admin.client.post(admin.first_dispute(), data={"value": '"negative"'})
    admin.answer(max(run.sample), truth(int(max(run.sample)[1:]) + 1))
    findings(run, close=True)
    return run


def figures(scheme):
    judge = scheme["judges"]["recorded"]
    kept = ("accuracy", "cohen_kappa", "before_adjudication", "rates")
    return [judge[key] for key in kept], judge["calibration"]["ece"], scheme["humans"]["level"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_exported_labels_and_verdicts_import_to_the_same_figures(
    run, invoke, make_run, tmp_path, suffix
):
    result = invoke("export", "Orders", "--format", suffix, "--out", "study")
    assert result.exit_code == 0, result.output
    assert all(
        status in (tmp_path / f"study/labels.{suffix}").read_text()
        for status in ("superseded", "revision", "ruling")
    )
    again = make_run(
        annotation_task_name="Again",
        items=ITEMS,
        recorded=[f"verdicts.{suffix}"],
        human=HUMAN | {"labels": [f"labels.{suffix}"]},
        sampling={"sample_size": 20},
    )
    assert figures(findings(again, close=True)) == figures(run.report["schemes"]["sentiment"])


def test_the_delivered_data_names_each_labels_source(run, sign_in):
    admin, address = sign_in("admin"), f"/runs/{run.id}/export/delivered.csv"
    assert "Before you look" in admin.get(address).text
    text = admin.post(address, follow_redirects=True).data.decode("utf-8-sig")
    rows = {row["item_id"]: row for row in csv.DictReader(io.StringIO(text))}
    assert {row["source"] for row in rows.values()} == {"people", "adjudication", "judge: recorded"}
    gold = run.report["schemes"]["sentiment"]["counts"]["gold"]
    assert sum(not row["confidence"] for row in rows.values()) == gold
    assert (len(rows), rows["i39"]["text"]) == (40, "'=1+1")
    assert "the export of delivered" in json.dumps(findings(run) and run.report["run"]["exposures"])


def test_the_command_asks_first_while_labelling_is_open(make_run, blindcal, tmp_path):
    make_run(verdicts=verdict_rows())
    assert blindcal("export", "Orders").returncode != 0
    assert not (tmp_path / "export").exists()
    assert blindcal("export", "Orders", "--yes").returncode == 0


def test_consent_is_asked_only_for_what_a_person_has_not_seen(run, sign_in):
    admin = sign_in("admin")

    def asks(kind, client=admin):
        return "Before you look" in client.get(f"/runs/{run.id}/export/{kind}.csv").text

    admin.post(f"/runs/{run.id}/export/labels.csv")
    assert (asks("labels"), asks("verdicts")) == (False, True)
    admin.post(f"/runs/{run.id}/export/verdicts.csv")
    assert not asks("delivered")
    assert asks("delivered", sign_in("admin", "other"))
