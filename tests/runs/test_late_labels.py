"""A label that arrives after labelling closed is never left out of the report in silence."""

from blindcal.report import html
from tests.runs.team import Person, findings
from tests.support.runs import truth, verdict_rows

SAID = "1 label has arrived or changed since the report of run 1 was built"


def test_the_pages_say_so_and_offer_to_build_it_again(make_run, sign_in):
    run, admin = make_run(verdicts=verdict_rows()), sign_in("admin")
    person = Person(sign_in("annotator"), run)
    (last,) = run.sample - set(person.label(truth, limit=11))
    assert findings(run, close=True)["counts"]["labelled"] == 11
    assert "since the report" not in admin.get("/runs/1").text

    person.answer(last, "positive")
    for address in ("/studies/1", "/runs/1"):
        page = admin.get(address).text
        assert (page.count(SAID), 'action="/runs/1/report"' in page) == (1, True)
    assert admin.get("/api/v1/runs/1").json["labels_since_report"] == 1

    admin.post("/runs/1/report")
    assert run.report["schemes"]["sentiment"]["counts"]["labelled"] == 12
    assert "since the report" not in admin.get("/runs/1").text


def test_a_label_that_arrives_while_the_report_is_built_is_late(make_run, sign_in, monkeypatch):
    run, draw = make_run(verdicts=verdict_rows()), html.render_html
    person = Person(sign_in("annotator"), run)
    (last,) = run.sample - set(person.label(truth, limit=11))

    def label_meanwhile(*args, **more):
        person.answer(last, "positive")
        return draw(*args, **more)

    monkeypatch.setattr(html, "render_html", label_meanwhile)
    findings(run, close=True)
    assert SAID in sign_in("admin").get("/runs/1").text
