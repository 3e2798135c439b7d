import json

from pytest import approx

from blindcal.runs.batches.listing import list_batches
from tests.runs.team import Person, findings
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.studies import SCHEME, make_items, read_jsonl

SPOT = {"strategy": "spot_check"}


def test_it_takes_every_flagged_item_and_a_fifth_of_the_rest(make_run, sign_in, services):
    items = make_items(50)
    for number in (0, 2, 4, 5):  # the judge blocks i5 anyway
        items[number]["text"] += " Guaranteed!"
    run = make_run(
        items=items,
        annotation_schemes=[SCHEME | {"failing_label": "negative"}],
        verdicts=verdict_rows(50, label=lambda n: None if n >= 45 else truth(n)),
        rules={"forbidden": ["guaranteed"]},
        sampling=SPOT,
    )
    assert len(run.sample) == 17
    assert run.sample > {f"i{n}" for n in (0, 2, 4, *range(45, 50))}

    person = Person(sign_in("annotator"), run)
    person.label(truth, limit=1)
    assert len(findings(run)["judges"]["recorded"]["overlooked_rules"]["cases"]) <= 1
    person.label(truth)
    scheme = findings(run, close=True)
    judge = scheme["judges"]["recorded"]
    assert (judge["accuracy_all"]["value"], judge["accuracy"]["value"]) == approx((45 / 50, 1))
    assert scheme["rules"]["pass_rates"]["All items"]["value"] == approx(46 / 50)
    assert [case["item"] for case in judge["overlooked_rules"]["cases"]] == ["i0", "i2", "i4"]
    assert judge["spot_check"]["outcome"] == "no_baseline"
    [listed] = run.read(lambda session: list_batches(session, 1))
    assert listed.result.schemes["sentiment"].judges["recorded"].without_verdict == 5
    first = read_jsonl(services.environment.data_dir / "output/study-1/run-1/llm_labels.jsonl")[0]
    assert (first["modal_label"], first["delivered_label"]) == ("positive", "negative")


def test_a_clear_fall_since_the_last_calibration_calls_for_a_full_one(make_run, sign_in):
    findings(make_run(items=100, verdicts=verdict_rows(100), labels=label_rows(100)), close=True)
    outcomes = []
    for size, label in ((101, truth), (102, lambda n: "positive")):
        run = make_run(items=size, verdicts=verdict_rows(size, label=label), sampling=SPOT)
        Person(sign_in("annotator"), run).label(truth)
        scheme = findings(run, close=True)
        advice = "Run a full calibration" in json.dumps(scheme["advice"])
        outcomes.append((scheme["judges"]["recorded"]["spot_check"]["outcome"], advice))
    assert outcomes == [("no_clear_fall", False), ("fell", True)]
