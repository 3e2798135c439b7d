"""The export of final labels has a row for every item, and every valid human label wins."""

from blindcal.sampling import holdout
from blindcal.tuning.successors import fresh_sample
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth, verdict_rows
from tests.support.standing import exported

ALL_WRONG = verdict_rows(40, label=lambda n: truth(n + 1))


def from_people(rows):
    assert [row["item_id"] for row in rows] == [f"i{n}" for n in range(40)]
    for number, row in enumerate(rows):
        assert (row["label"] == truth(number)) == (row["source"] == "people")
    return {row["item_id"] for row in rows if row["source"] == "people"}


def test_labels_of_every_sample_win(make_run, sign_in, services):
    first = make_run(items=40, verdicts=ALL_WRONG, sampling={"sample_size": 10})
    annotator = sign_in("annotator")
    Person(annotator, first).label(truth)
    findings(first, close=True)
    second = RunHandle(services, fresh_sample(services, first.row, "tester"))
    Person(annotator, second).label(truth)
    findings(second, close=True)
    for run in (first, second):
        rows = exported(sign_in("admin"), run, "delivered")
        assert from_people(rows) == first.sample | second.sample
    assert len(first.sample | second.sample) == 20


def test_a_held_out_item_has_a_row_without_its_human_label(make_run, sign_in):
    run = make_run(items=40, verdicts=ALL_WRONG, sampling={"sample_size": 20, "test_share": 0.4})
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    admin = sign_in("admin")
    admin.post("/runs/1/seal/open", data={"judge": "recorded"})
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    hidden = set(run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values())
    assert (len(hidden), from_people(exported(admin, run, "delivered"))) == (8, run.sample - hidden)


def test_a_pair_that_flipped_is_told_from_a_tie(make_run, sign_in):
    slots = [("A", "A"), ("tie", "tie"), ("A", "B")]
    run = make_run(
        items=[{"id": f"i{n}", "text": "Hi", "a": f"One {n}", "b": f"Two {n}"} for n in range(3)],
        item_properties={"response_keys": ["a", "b"]},
        annotation_schemes=[{"annotation_type": "pairwise", "name": "better"}],
        verdicts=[
            {"item_id": f"i{n}", "judge": "j", "order": order, "label": slot}
            for n, pair in enumerate(slots)
            for order, slot in zip(("ab", "ba"), pair, strict=True)
        ],
    )
    admin, columns = sign_in("admin"), "label outcome verdict_ab verdict_ba response_a response_b"
    assert [
        [row[name] for name in columns.split()] for row in exported(admin, run, "delivered")
    ] == [
        ["tie", "inconsistent", "A", "B", "One 0", "Two 0"],
        ["tie", "tie", "tie", "tie", "One 1", "Two 1"],
        ["A", "A", "A", "A", "One 2", "Two 2"],
    ]
    assert exported(admin, run, "verdicts")[0]["outcome"] == "inconsistent"
