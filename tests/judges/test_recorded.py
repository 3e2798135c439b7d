import json

import pytest

from blindcal.errors import InputError


def rows(*cells):
    return [{"item_id": "i0", "judge": "j", "sample": n, **row} for n, row in enumerate(cells)]


def test_a_null_label_is_unreadable_and_an_absent_one_is_read_from_the_raw_reply(make_run):
    recorded = rows(
        {"label": "Positive "}, {"label": None, "raw": "positive"}, {"raw": "positive."}
    )
    verdict = make_run(verdicts=recorded).verdicts()["i0"]
    assert [vote.label for vote in verdict.votes] == ["positive", None, "positive"]
    assert verdict.confidence == 2 / 3


def test_missing_rows_are_not_pending_and_leave_k(make_run):
    run = make_run(verdicts=rows({"label": "positive"}, {"label": "positive", "sample": 4}))
    assert run.row.phase == "HUMAN_CALIBRATION"
    assert {key: verdict.confidence for key, verdict in run.verdicts().items()} == {"i0": 1}


def test_a_corrected_file_leaves_no_stale_verdict(make_run):
    make_run(verdicts=rows({"label": "positive"}))
    assert make_run(verdicts=rows({"label": "negative"})).verdicts()["i0"].label == "negative"


def test_every_bad_row_is_listed_at_once(make_run):
    bad = rows({"label": "great"}, {"label": "positive", "item_id": "x"}, {"label": "positive"})
    with pytest.raises(InputError) as error:
        make_run(verdicts=[*bad, bad[2] | {"label": "negative"}])
    for problem in ("line 1: “great” is not", "line 2: no item has", "line 4: j already has"):
        assert problem in str(error.value)


def test_items_with_the_same_tied_votes_each_toss_their_own_coin(make_run):
    tied = rows({"label": "positive"}, {"label": "negative"})
    recorded = [row | {"item_id": f"i{n}"} for n in range(12) for row in tied]
    verdicts = make_run(verdicts=recorded).verdicts().values()
    assert {verdict.label for verdict in verdicts} == {"positive", "negative"}


def test_the_same_span_is_checked_against_each_item(make_run):
    span = {"judge": "j", "label": json.dumps([{"start": 4, "end": 9, "label": "T"}])}
    with pytest.raises(InputError, match="line 2: ") as error:
        make_run(
            items=[{"id": "long", "text": "one three"}, {"id": "short", "text": "one"}],
            annotation_schemes=[{"annotation_type": "span", "name": "s", "labels": ["T"]}],
            verdicts=[span | {"item_id": key} for key in ("long", "short")],
        )
    assert "line 1" not in str(error.value)
