"""The Team tab gives advice only where it can be followed."""

from tests.support.crowd import enrol


def test_it_says_to_click_an_annotator_only_once_there_is_one(make_run, sign_in, database):
    make_run()
    admin = sign_in("admin")
    before = admin.get("/studies/1/team").text
    assert "nothing to adjudicate" in before and "click their name" not in before
    enrol(database, 1, 1)
    assert "click their name" in admin.get("/studies/1/team").text
