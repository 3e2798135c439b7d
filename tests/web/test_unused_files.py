"""An uploaded file stays for as long as something uses it, and no longer."""

import io
import re
from datetime import timedelta

import pytest

from blindcal.files import store
from blindcal.studies.models import Study
from blindcal.web.wizard import views
from tests.formats.results.test_inspect import log_of, sample
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import SCHEME, make_items
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, upload

STUDY = {"annotation_task_name": "Scripted", "annotation_schemes": [SCHEME]}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def kept(services):
    return lambda: sorted(path.name for path in services.files.folder.rglob("*.*"))


@pytest.fixture
def new_draft(admin):
    def make(text=ITEMS, name="orders.csv"):
        made = admin.post(f"{WIZARD}/drafts", data={"data_files": upload(text, name)})
        return made.location.removesuffix("/data")

    return make


def test_a_file_goes_with_the_last_draft_that_uses_it(admin, new_draft, kept, services):
    first, second = new_draft(), new_draft()
    admin.post(f"{first}/discard")
    assert kept() == ["orders.csv"]
    admin.post(f"{second}/discard")
    assert not list(services.files.folder.iterdir())


def test_a_replaced_or_removed_file_goes(admin, new_draft, kept, services):
    draft = new_draft()
    admin.post(f"{draft}/data", data={"data_files": upload(ITEMS + "x,y,z\n", "orders.csv")})
    [path] = services.files.folder.glob("*/*")
    admin.post(f"{draft}/data", data={"do": f"remove-file {path.parent.name}/{path.name}"})
    assert kept() == []


def test_a_refused_upload_goes(admin, new_draft, make_run, write_config, kept):
    run, draft = make_run(), new_draft()
    study = admin.post("/api/v1/studies", json=STUDY).json["id"]
    before = kept()

    new_draft("", "empty.csv")
    admin.post(f"{draft}/judges", data={"recorded": upload("", "empty.csv")})
    admin.post(f"{draft}/data", data={"data_files": upload(ITEMS, "late.csv"), "version": "old"})
    admin.post(f"{WIZARD}/new-batch/{run.id}", data={"items": upload("", "empty.csv")})
    config = upload(write_config(data_files=["a.csv", "b.csv"]).read_text(), "config.yaml")
    tables = [upload(ITEMS, "a.csv"), upload("", "b.csv")]
    admin.post(f"{WIZARD}/from-yaml", data={"config": config, "tables": tables})
    refused = admin.post(f"/api/v1/studies/{study}/items", json={"rows": [{"no": "text"}]})
    assert refused.status_code == 400
    assert kept() == before


def test_the_files_of_a_run_or_a_script_stay(admin, new_draft, kept, services):
    admin.post("/api/v1/studies", json=STUDY)
    admin.post("/api/v1/studies/1/items", json={"rows": make_items(3)})
    [sent] = services.files.folder.glob("*/*")
    started = new_draft()
    admin.post(f"{started}/questions", data=LABELS)
    admin.post(f"{started}/judges", data={"do": "remove 0"})
    assert admin.post(f"{started}/review", data={"do": "start"}).location == "/studies/2"

    for draft in (started, new_draft(), new_draft(sent.read_text(), sent.name)):
        admin.post(f"{draft}/discard")
    assert kept() == [sent.name, "orders.csv"]


def test_a_file_stays_while_a_command_is_making_a_run_of_it(admin, new_draft, kept, services):
    services.files.keep(io.BytesIO(ITEMS.encode()), "orders.csv")
    admin.post(f"{new_draft()}/discard")
    assert kept() == ["orders.csv"]


def test_a_draft_discarded_while_it_starts_leaves_the_run_its_file(
    admin, sign_in, new_draft, kept, monkeypatch
):
    draft, other_tab, check = new_draft(), sign_in("admin"), views.check
    admin.post(f"{draft}/questions", data=LABELS)
    admin.post(f"{draft}/judges", data={"do": "remove 0"})

    def interrupted(*given):
        reviewed = check(*given)
        other_tab.post(f"{draft}/discard")
        return reviewed

    monkeypatch.setattr(views, "check", interrupted)
    assert admin.post(f"{draft}/review", data={"do": "start"}).location == "/studies/1"
    assert kept() == ["orders.csv"]


def test_a_file_that_is_uploaded_again_while_it_is_being_removed_stays(services, kept):
    mine, theirs = services.files.with_own_claims(), services.files.with_own_claims()
    mine.keep(io.BytesIO(b"text"), "a.csv")

    def unused(paths):
        theirs.keep(io.BytesIO(b"text"), "a.csv")
        return paths

    mine.release(unused)
    assert kept() == ["a.csv"]


def test_an_abandoned_audit_leaves_its_table_for_a_day(
    admin, new_draft, make_run, kept, monkeypatch
):
    make_run()
    form = admin.post("/audit", data={"table": upload("h,j\nyes,no\n", "audit.csv")}).location
    new_draft()
    assert admin.get(form).status_code == 200
    monkeypatch.setattr(store, "CLAIM_LIFETIME", timedelta(0))
    new_draft()
    assert kept() == ["items.jsonl", "orders.csv"]


def test_deleting_a_study_removes_the_files_of_its_drafts_and_scripts(admin, make_run, kept):
    run = make_run()
    admin.post(f"{WIZARD}/new-batch/{run.id}", data={"items": upload(ITEMS, "batch.csv")})
    more = [{"id": "new", "text": "More"}]
    assert admin.post("/api/v1/studies/1/items", json={"rows": more}).status_code < 300
    admin.post("/studies/1/delete", data={"name": "Orders"})
    assert kept() == []


def test_a_renamed_draft_outlives_the_study_that_it_began_with(admin, make_run):
    draft = admin.post(f"{WIZARD}/from-run/{make_run().id}").location.removesuffix("/data")
    admin.post(f"{draft}/data", data={"annotation_task_name": "Mine"})
    admin.post("/studies/1/delete", data={"name": "Orders"})
    make_run(annotation_task_name="Mine")
    assert "A new study" in admin.get(f"{draft}/review").text


TABLE = "text,human,llm\n" + "".join(f"Answer {n},{n % 2},{n % 2}\n" for n in range(30))


def audit(admin):
    form = admin.post("/audit", data={"table": upload(TABLE, "a.csv")}).location
    assert "report" in admin.post(form, data={"humans": "human", "judges": "llm"}).location
    return form


def delete(admin, study_id, name):
    assert admin.post(f"/studies/{study_id}/delete", data={"name": name}).status_code == 302


def test_the_table_of_an_audit_goes_with_the_last_study_made_from_it(admin, kept):
    form, _ = audit(admin), audit(admin)
    delete(admin, 1, "Audit of a.csv")
    assert admin.get(form).status_code == 200
    delete(admin, 2, "Audit of a.csv")
    assert (kept(), admin.get(form).status_code) == ([], 410)


def test_the_table_of_a_deleted_audit_stays_for_a_draft_that_uses_it(admin, new_draft, kept):
    audit(admin)
    draft = new_draft(TABLE, "a.csv")
    delete(admin, 1, "Audit of a.csv")
    assert kept() == ["a.csv"]
    admin.post(f"{draft}/discard")
    assert kept() == []


def test_a_file_uploaded_for_a_batch_goes_with_its_study(admin, make_run, kept):
    make_run(verdicts=verdict_rows(), labels=label_rows())
    admin.post("/runs/1/close")
    admin.post("/studies/1/batches/new", data={"items": upload(ITEMS, "week.csv")})
    assert "week.csv" in kept()
    delete(admin, 1, "Orders")
    assert kept() == []


@pytest.fixture
def imported(admin, tmp_path):
    """The page of another tool's results, and the draft that was made from them."""
    scores = [{"model_graded_qa": {"value": "CI"[n % 2]}} for n in range(6)]
    samples = [sample(id=n, input=f"Why {n}?", scores=each) for n, each in enumerate(scores)]
    log = upload(log_of(tmp_path, *samples).read_text(), "log.json")
    page = admin.post(f"{WIZARD}/drafts", data={"data_files": log}).location
    metrics = re.findall(r'name="metrics" value="([^"]+)"', admin.get(page).text)
    review = admin.post(page, data={"do": "import", "metrics": metrics}).location
    return page, review.removesuffix("/review")


def test_another_tools_results_go_with_their_draft(admin, imported, kept):
    page, draft = imported
    assert admin.get(page).status_code == 200
    admin.post(f"{draft}/discard")
    assert (kept(), admin.get(page).status_code) == ([], 410)


def test_another_tools_results_go_with_their_study(admin, imported, kept, database):
    page, draft = imported
    assert admin.post(f"{draft}/review", data={"do": "start"}).location == "/studies/1"
    with database.read() as session:
        name = session.get_one(Study, 1).name
    delete(admin, 1, name)
    assert (kept(), admin.get(page).status_code) == ([], 410)
