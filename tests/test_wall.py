"""Judge output and hidden fields are planted with markers, which must reach no one who labels."""

import json
import re
import time

import pytest
from sqlalchemy import delete, select
from sqlalchemy.exc import DatabaseError

from blindcal.accounts.access import allow
from blindcal.accounts.models import Membership, Role
from blindcal.db.current import current_database
from blindcal.exposure.models import Exposure, Sighting
from blindcal.generation.models import StoredVerdict
from blindcal.labelling.practice.models import PracticeItem
from blindcal.runs.early_stopping import take_due_looks
from blindcal.runs.results.reports import make_report
from tests.runs.team import Person
from tests.support.batch_requests import add_batch
from tests.support.crawl import crawl
from tests.support.jurors import recorded
from tests.support.pictures import hash_of, picture, put_files
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.studies import make_items
from tests.support.team import group_link, join, practise

HIDDEN = {"prior_llm_label": "MARKER-column", "system": "MARKER-system", "topic": "MARKER-slice"}
CHART = '<svg class="interval'


@pytest.fixture
def run(make_run, services):
    """Open for labelling, with an interim report on four imported labels."""
    replies = [
        {"item_id": f"i{n}", "judge": "secret-judge", "label": truth(n), "raw": "MARKER-reply"}
        for n in range(12)
    ]
    run = make_run(
        items=[item | HIDDEN for item in make_items(12)],
        item_properties={"system_keys": ["system"], "slice_keys": ["topic"]},
        verdicts=replies,
        labels=label_rows(4),
        sampling={"strategy": "stratified", "sample_size": 10},
    )
    make_report(services, run.id, "tester")
    return run


def exchange(client, *answers):
    return client.post("/annotate/1/answers", json={"answers": list(answers)}).json


def label_everything(client, run):
    """Yields each reply of the server."""
    reply = exchange(client)
    while reply["cards"]:
        yield reply
        answer = {"item": reply["cards"][0]["item"], "answered_at": time.time_ns() // 10**6}
        reply = exchange(client, answer | {"values": {run.row.scheme_ids[0]: "positive"}})


def test_no_route_gives_an_annotator_a_marker(run, sign_in):
    annotator = sign_in("annotator")
    before = crawl(annotator)
    replies = json.dumps(list(label_everything(annotator, run)))
    everything = "".join([*before.values(), replies, *crawl(annotator).values()])

    assert "Order " in before["GET", "/annotate/1"], "the crawl must reach the labelling page"
    assert before["GET", "/reports/1"].startswith("403")
    assert not re.search("MARKER|secret-judge|prior_llm_label", everything)


def test_a_jurys_verdict_is_a_verdict(make_run, sign_in, services):
    study = {"verdicts": recorded(40), "labels": label_rows(24), "sampling": {"strategy": "all"}}
    run = make_run(items=40, juries=[{"name": "MARKER-jury"}], **study)
    make_report(services, run.id, "tester")
    assert "MARKER" not in "".join(crawl(sign_in("annotator"), ["GET"]).values())

    admin, address = sign_in("admin"), "/runs/1/export/delivered.jsonl?judge=MARKER-jury"
    assert "judge: MARKER-jury" not in admin.get(address).text
    assert "judge: MARKER-jury" in admin.post(address, follow_redirects=True).text
    Person(admin, run).answer("i30", "positive")
    make_report(services, run.id, "tester")
    assert run.report["schemes"]["sentiment"]["judges"]["MARKER-jury"]["jury"]["fitted_on"] == 24


def test_practice_gives_someone_from_a_group_link_no_marker_and_no_early_answer(
    run, sign_in, client
):
    admin = sign_in("admin")
    admin.post("/reports/1/llm_labels.jsonl")
    entry = {"answers": {"sentiment": "negative"}, "explanation": "EXPLAINED"}
    statuses = {
        key: admin.post("/api/v1/studies/1/practice", json=entry | {"id": key}).status_code
        for key in run.item_ids
    }
    assert {key for key, status in statuses.items() if status != 200} == run.sample

    join(client, group_link(admin), "Ada")
    before = crawl(client)
    assert "Practice item 1 of 2" in before["GET", "/annotate/1"]
    assert "EXPLAINED" not in "".join(before.values())
    pages = [page for pair in practise(client) for page in pair]
    assert ["EXPLAINED" in page for page in pages] == [False, True] * 2
    replies = json.dumps(list(label_everything(client, run)))
    everything = "".join([*before.values(), *pages, replies, *crawl(client).values()])
    assert not re.search("MARKER|secret-judge|prior_llm_label", everything)


@pytest.mark.parametrize("hidden", [StoredVerdict.verdict, PracticeItem.item_key])
def test_a_practice_view_can_read_no_verdict_and_no_id(run, app, sign_in, hidden):
    @allow(Role.ANNOTATOR)
    def careless_view(study_id):
        with current_database().read() as session:
            return str(session.scalars(select(hidden)).all())

    app.view_functions["practice.resume"] = careless_view
    with pytest.raises(DatabaseError, match=r"prohibited|permission denied"):
        sign_in("annotator").get("/annotate/1/practice")


def test_an_annotator_is_served_the_sample_and_nothing_else(run, sign_in):
    annotator = sign_in("annotator")
    served = {card["item"] for reply in label_everything(annotator, run) for card in reply["cards"]}
    unlabelled = run.sample - {"i0", "i1", "i2", "i3"}
    assert served == {run.item_ids[key] for key in unlabelled}

    outsider = next(item for key, item in run.item_ids.items() if key not in run.sample)
    assert exchange(annotator, {"item": outsider, "answered_at": 1, "skipped": True})["refused"]


def test_a_labelling_view_that_tries_to_read_a_verdict_fails(run, app, sign_in):
    @allow(Role.ANNOTATOR)
    def careless_view():
        with current_database().read() as session:
            return str(session.scalars(select(StoredVerdict.verdict)).all())

    app.view_functions["labelling.token"] = careless_view
    with pytest.raises(DatabaseError, match=r"prohibited|permission denied"):
        sign_in("annotator").get("/annotate/token")


def test_an_admin_who_has_not_labelled_sees_no_verdict_on_any_page(run, sign_in):
    admin = sign_in("admin")
    admin.post(f"/judge_calibration/admin/from-run/{run.id}")
    pages = crawl(admin, ["GET"])
    for address in ("/api/v1/openapi.json", "/api/v1/schemas/report.json"):
        del pages["GET", address]  # they name the figures, and hold none

    assert "secret-judge" in pages["GET", "/runs/1"]
    assert pages["GET", "/judge_calibration/admin/drafts/1/review"].startswith("200")
    assert "Before you look" in pages["GET", "/reports/1/llm_labels.jsonl"]
    signs, everything = ("MARKER", "modal_label", "cohen_kappa", CHART), "".join(pages.values())
    assert [sign for sign in signs if re.search(sign, everything)] == []
    for address in ("/", "/runs/1", "/reports/1", "/reports/1/report.html"):
        assert "positive" not in pages["GET", address]
    assert run.read(lambda session: session.scalars(select(Exposure.person)).all()) == [None]

    # Each sign is found once the admin agrees to look, so its absence above means something.
    files = ("report.html", "report.json", "llm_labels.jsonl")
    shown = "".join(admin.post(f"/reports/1/{file}", follow_redirects=True).text for file in files)
    assert [sign for sign in signs if not re.search(sign, shown)] == []


@pytest.mark.parametrize(("file", "counted"), [("report.json", 10), ("llm_labels.jsonl", None)])
def test_only_seeing_verdicts_on_items_voids_later_labels(run, sign_in, services, file, counted):
    admin = sign_in("admin")
    assert "secret-judge" in admin.post(f"/reports/1/{file}", follow_redirects=True).text
    list(label_everything(admin, run))
    make_report(services, run.id, "tester", close=True)

    imported = len(run.sample & {"i0", "i1", "i2", "i3"})
    accuracy = run.report["schemes"]["sentiment"]["judges"]["secret-judge"]["accuracy"]
    assert accuracy["n"] == (counted or imported)
    assert [seen["person"] for seen in run.report["run"]["exposures"]] == [None, "admin"]


def test_a_researcher_reads_the_reports_of_their_studies_and_nothing_more(run, sign_in, make_run):
    researcher = sign_in("researcher")
    other = make_run(annotation_task_name="Private", labels=label_rows())
    make_report(other.services, other.id, "tester", close=True)

    assert "secret-judge" in researcher.get("/judge_calibration/report", follow_redirects=True).text
    assert "Private" not in researcher.get("/").text
    statuses = [researcher.get(path).status_code for path in ("/reports/2", "/runs/1", "/annotate")]
    assert statuses == [404, 403, 403]


@pytest.fixture
def with_batch(run, sign_in):
    """Closed, with a batch of 30 new items whose sample of 8 is open for labelling."""
    make_report(run.services, run.id, "tester", close=True)
    marks = {"item": HIDDEN, "judge": "secret-judge", "raw": "MARKER-reply"}
    return add_batch(sign_in("admin", "boss"), "MARKER-batch", range(100, 130), 8, **marks)


def test_an_annotator_labels_a_batch_and_reaches_nothing_else_of_it(run, with_batch, sign_in):
    annotator = sign_in("annotator")
    before = crawl(annotator)
    replies = list(label_everything(annotator, run))
    everything = "".join([*before.values(), json.dumps(replies), *crawl(annotator).values()])

    assert len(replies) == 8
    assert {page[:3] for (_, address), page in before.items() if "batches" in address} == {"403"}
    assert not re.search("MARKER|secret-judge|prior_llm_label", everything)


def test_an_admin_sees_nothing_of_a_batch_unasked_and_can_still_label_it(run, with_batch, sign_in):
    admin = sign_in("admin")
    pages = {at: page for (_, at), page in crawl(admin, ["GET"]).items()}
    for address in ("/studies/1", "/studies/1/batches", "/batches/1"):
        assert "hidden while labelling is open" in pages[address]
        assert not re.search(r"\d%", pages[address].replace("100% <span", "").replace("95%", ""))
    assert "Before you look" in pages["/batches/1/flagged"]
    assert pages["/api/v1/batches/1"][:3] == pages["/api/v1/batches/1/flagged"][:3] == "409"
    people = select(Exposure.person).filter_by(run_id=with_batch["run_id"])
    assert run.read(lambda session: session.scalars(people).all()) == []

    batch = RunHandle(run.services, with_batch["run_id"])
    shown = set()
    for label in ("positive", "negative"):
        page = admin.post(f"/batches/1/flagged?label={label}", follow_redirects=True).text
        shown |= set(re.findall(r"Item <bdi>(i\d+)", page))
    assert shown == batch.item_ids.keys() - batch.sample
    sighted = select(Sighting.item_id).filter_by(person="admin")
    recorded = set(run.read(lambda session: session.scalars(sighted).all()))
    assert recorded == {batch.item_ids[key] for key in shown}
    list(label_everything(admin, run))
    judges = admin.get("/api/v1/batches/1?unblind=true").json["schemes"]["sentiment"]["judges"]
    assert judges["secret-judge"]["new_labels"] == 8


@pytest.fixture
def with_images(make_run, tmp_path):
    """Each way of naming an image, with file names that give the answer away."""
    files = {f"MARKER-system/MARKER-{n}.png": picture(n) for n in range(4)}
    put_files(tmp_path / "study", files)
    names = list(files)
    part = {"type": "image_url", "image_url": {"url": names[3]}, "filename": names[3]}
    texts = [
        names[0],
        [names[1]],
        f'![MARKER-2]({names[2]} "{names[2]}")',
        [{"role": "user", "content": [part]}],
    ]
    return make_run(items=[{"id": f"i{n}", "text": text} for n, text in enumerate(texts)])


def test_no_name_of_an_image_file_reaches_an_annotator(with_images, sign_in):
    annotator = sign_in("annotator")
    replies = json.dumps(list(label_everything(annotator, with_images)))
    images = [annotator.get(f"/annotate/1/images/{hash_of(picture(n))}") for n in range(4)]

    assert all(hash_of(picture(n)) in replies for n in range(4))
    assert [image.data for image in images] == [picture(n) for n in range(4)]
    headers = [str(image.headers) for image in images]
    assert "MARKER" not in "".join([replies, *headers, *crawl(annotator).values()])


def test_an_image_is_served_to_its_studys_members_alone(with_images, make_run, sign_in, client):
    address, hash = f"/annotate/1/images/{hash_of(picture())}", hash_of(picture())
    make_run(annotation_task_name="Other", folder="other")
    member, outsider = sign_in("annotator"), sign_in("annotator", "outsider")

    def remove(person):
        with with_images.services.database.write() as session:
            session.execute(delete(Membership).filter_by(user_id=person.user.id, study_id=1))

    remove(outsider)
    for allowed in (member, sign_in("admin"), sign_in("researcher")):
        served = allowed.get(address)
        assert (served.data, served.content_type) == (picture(), "image/png")
    assert served.headers["X-Content-Type-Options"] == "nosniff"
    assert served.headers["Cache-Control"] == "private, no-cache"
    cached = {"If-None-Match": served.headers["ETag"]}
    assert member.get(address, headers=cached).status_code == 304

    remove(member)
    assert member.get(address, headers=cached).status_code == 404
    assert outsider.get(address).status_code == 404
    assert outsider.get(f"/annotate/2/images/{hash}").status_code == 404
    assert client.get(address).location.startswith("/login")


def test_the_notice_of_an_early_stop_is_the_same_for_a_pass_and_a_fail(make_run, services, sign_in):
    admin, notices = sign_in("admin"), []
    for name, judge in (("Right", truth), ("Wrong", lambda n: truth(n + 1))):
        run = make_run(
            annotation_task_name=name,
            items=[item | HIDDEN for item in make_items(60)],
            verdicts=verdict_rows(60, "secret-judge", judge, raw="MARKER-reply"),
            sampling={"strategy": "stratified", "sample_size": 60, "early_stopping": True},
            requirements={"min_kappa": 0.4},
        )
        annotator = sign_in("annotator", f"rater of {name}")
        served = Person(annotator, run).label(truth, limit=30)
        take_due_looks(services, run.id)
        page = admin.get(f"/runs/{run.id}").text
        card = re.search(r'<section class="card next.*?<div class="row buttons">', page, re.S)[0]
        notices.append((card, set(served)))
        assert not re.search(f"MARKER|cohen_kappa|positive|{CHART}", page)
        assert run.read(lambda session: session.scalars(select(Exposure)).all()) == []

    assert notices[0] == notices[1]
    assert "You can stop labelling" in notices[0][0]
    everything = "".join(crawl(annotator).values())
    assert not re.search("MARKER|secret-judge|stop labelling", everything)
