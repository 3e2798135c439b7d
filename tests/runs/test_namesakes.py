"""Two studies of one name stay apart."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from blindcal.runs.models import Run
from blindcal.studies.models import Study
from blindcal.web.wizard.models import Draft
from tests.runs.team import findings
from tests.support.drafts import run_of_draft
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.studies import SCHEME, make_items

WIZARD = "/judge_calibration/admin"
GOOD = {"items": 60, "verdicts": verdict_rows(60), "labels": label_rows(60)}
BAD = GOOD | {"verdicts": verdict_rows(60, label=lambda n: truth(n // 2))}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def rows(database):
    def read(*columns):
        with database.read() as session:
            return session.execute(select(*columns).order_by(columns[0].class_.id)).all()

    return read


@pytest.fixture
def draft(admin, write_config):
    """The review page of a draft that was uploaded under the name “Orders”."""

    def upload(**keys):
        config = write_config(folder="uploaded", **keys)
        files = {path.name: io.BytesIO(path.read_bytes()) for path in config.parent.iterdir()}
        form = {"config": (files.pop(config.name), config.name)}
        form["tables"] = [(content, name) for name, content in files.items()]
        return review_of(admin.post(f"{WIZARD}/from-yaml", data=form))

    return upload


@pytest.fixture
def start(admin, services):
    def press(review):
        admin.post(review, data={"do": "start"})
        return run_of_draft(services, review)

    return press


def review_of(redirect):
    return redirect.location.rpartition("/")[0] + "/review"


def test_an_upload_never_joins_a_study_of_its_name(draft, start, admin, sign_in):
    first = start(draft())
    ann = sign_in("annotator")
    review = draft(items=[{"id": 1, "text": "A private matter"}])
    assert "A new study" in admin.get(review).text
    second = start(review).row

    assert (second.study.name, second.study_id, second.number) == ("Orders", 2, 1)
    assert ann.get("/annotate/2").status_code == 404
    assert len(ann.post("/annotate/1/answers", json={}).json["held"]) == 3
    assert first.row.phase == "HUMAN_CALIBRATION"
    for page in ("/", "/people", WIZARD):
        assert all(f"Orders (id:{n})" in admin.get(page).text for n in (1, 2))


def test_pressing_start_in_two_tabs_at_once_makes_one_study(draft, sign_in, rows):
    review, tabs = draft(), [sign_in("admin") for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda tab: tab.post(review, data={"do": "start"}), tabs))
    assert rows(Run.study_id) == [(1,)]


def test_each_audit_in_the_browser_is_a_study(admin, rows):
    for table in (b"h,j\nyes,yes\nno,no\n", b"h,j\nyes,no\nno,no\n"):
        form = admin.post("/audit", data={"table": (io.BytesIO(table), "data.csv")}).location
        admin.post(form, data={"humans": "h", "judges": "j"})
    assert rows(Study.name) == [("Audit of data.csv",)] * 2
    assert rows(Run.study_id) == [(1,), (2,)]


def test_the_api_makes_a_namesake_when_told_to_and_runs_it_by_id(make_run, admin, rows):
    make_run()
    body = {"annotation_task_name": "Orders", "annotation_schemes": [SCHEME]}
    assert "same_name=true" in admin.post("/api/v1/studies", json=body).json["error"]
    made = admin.post("/api/v1/studies?same_name=true", json=body).json
    assert made == {"id": 2, "name": "Orders"}
    admin.post("/api/v1/studies/2/items", json={"rows": make_items(3)})
    started = [admin.post(f"/api/v1/studies/{n}/runs", json={}).json for n in (2, 1)]
    assert [(run["study_id"], run["labels_wanted"]) for run in started] == [(2, 3), (1, 12)]


def test_further_runs_stay_in_their_own_study(make_run, draft, start, admin, add_user, rows):
    make_run()
    run = start(draft(sampling={"sample_size": 4}))
    add_user("annotator", "ann")
    admin.post(f"/runs/{run.id}/top-up", data={"more": 2})

    review = review_of(admin.post(f"{WIZARD}/from-run/{run.id}"))
    admin.post(review.replace("review", "sample"), data={"sampling-sample_size": "9"})
    assert "existing study id:2, which is open to admins, ann." in admin.get(review).text
    start(review)
    assert rows(Run.study_id, Run.number) == [(1, 1), (2, 1), (2, 2), (2, 3)]


@pytest.mark.parametrize(
    ("step", "form"), [("review", {"do": "new-study"}), ("data", {"annotation_task_name": "Other"})]
)
def test_a_draft_can_leave_the_study_that_it_began_with(make_run, start, admin, step, form):
    review = review_of(admin.post(f"{WIZARD}/from-run/{make_run().id}"))
    admin.post(review.replace("review", step), data=form)
    assert start(review).row.study_id == 2


def test_deleting_a_study_deletes_only_its_own_drafts(make_run, draft, admin, rows):
    admin.post(f"{WIZARD}/from-run/{make_run().id}")
    draft()
    admin.post("/studies/1/delete", data={"name": "Orders"})
    assert rows(Draft.id) == [(2,)]


def test_a_config_keeps_to_its_own_study_wherever_it_is(draft, start, write_config, invoke, rows):
    findings(start(draft(**BAD)), close=True)
    config = write_config(**GOOD)
    assert "--study id:1" in invoke("run", config).stderr
    assert "Note" not in invoke("run", write_config(folder="moved", **GOOD)).stderr
    assert rows(Run.study_id) == [(1,), (2,)]
    assert invoke("gate", config).exit_code == 0

    assert invoke("run", config, "--study", "id:1").exit_code == 0
    assert rows(Run.study_id) == [(1,), (2,), (1,)]


def test_a_downloaded_config_reads_the_only_study_of_its_name(draft, start, write_config, invoke):
    findings(start(draft(**GOOD)), close=True)
    config = write_config(**GOOD)
    assert invoke("gate", config).exit_code == 0

    start(draft(**BAD))
    unsure = invoke("gate", config)
    assert unsure.exit_code == 2
    assert "Several studies are named “Orders”: id:1 (made on" in unsure.stderr
    assert [invoke("gate", config, "--study", f"id:{n}").exit_code for n in (1, 2)] == [0, 3]


def test_commands_take_an_id_where_a_name_is_ambiguous(
    draft, start, write_config, invoke, tmp_path, admin
):
    def exported(study):
        result = invoke("export", study, "--what", "labels", "--format", "jsonl", "--yes")
        assert result.exit_code == 0, result.output
        lines = (tmp_path / "export/labels.jsonl").read_text().splitlines()
        return {json.loads(line)["rater"] for line in lines}

    start(draft(labels=label_rows(rater="uploaded")))
    assert exported("Orders") == {"uploaded"}
    config = write_config(labels=label_rows(rater="configured"))
    invoke("run", config)

    assert "id:2 instead of the name" in invoke("export", "Orders").stderr
    assert [exported(each) for each in ("id:1", config)] == [{"uploaded"}, {"configured"}]
    assert "Orders (id:1), Orders (id:2)" in invoke("export", "id:9").stderr

    add = ("user", "add", "ann", "--role", "annotator", "--study")
    assert invoke(*add, "Orders").exit_code == 2
    invoke(*add, "id:2")
    assert admin.get("/people/2").text.count(" checked") == 1
