import pytest

from blindcal.errors import InputError
from blindcal.labelling.labels import current_labels
from blindcal.sampling import holdout
from blindcal.studies.storage import stored_items
from tests.support.runs import label_rows, verdict_rows


@pytest.fixture
def session(make_run, database):
    sampling = {"strategy": "all", "test_share": 0.25}
    run = make_run(verdicts=verdict_rows(), labels=label_rows(), sampling=sampling).row
    with database.write() as session:
        session.info.update(run=run, items=dict(stored_items(session, run.dataset_id)))
        yield session


def test_every_way_out_lacks_the_same_items(session):
    run, items = session.info["run"], session.info["items"]
    held_out = holdout.items_for_opening(session, run.study_id, items)
    rest = items.keys() - held_out.keys()
    labels = holdout.open_rows(session, run.study_id, current_labels(session, run.scope))

    assert (len(held_out), len(rest)) == (3, 9)
    assert holdout.open_ids(session, run.study_id, items) == rest
    assert holdout.open_items(session, run.study_id, items).keys() == rest
    assert {label.item_id for label in labels} == rest
    probed = items[min(rest)]
    assert holdout.first_open_item(session, [*held_out.values(), probed]) == probed
    with pytest.raises(InputError, match="Every item is in a held-out test set"):
        holdout.first_open_item(session, held_out.values())


def test_retiring_opens_the_items(session):
    run, items = session.info["run"], session.info["items"]
    holdout.retire(session, run.study_id)
    state = holdout.state_of(session, run.study_id, run.sample_id)
    assert (state.items, state.retired) == (0, 3)
    assert holdout.open_items(session, run.study_id, items) == items
