"""Images reach the wizard and the API only in an upload, and never from the server's disk."""

import io
import json
import re

import pytest

from blindcal.runs.models import Run
from blindcal.studies.storage import stored_items
from blindcal.web.wizard.models import Draft
from tests.runs.test_stored_images import FILES, ITEMS, stored
from tests.support.pictures import data_address, picture, put_files, reference, zipped
from tests.web.test_api import STUDY, script  # noqa: F401
from tests.web.test_wizard import LABELS, WIZARD, rows

TABLE = "\n".join(["id,text", *(f"{item['id']},{item['text']}" for item in ITEMS)]).encode()
REFERENCES = set(map(reference, FILES.values()))


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def upload(admin, files, to="drafts"):
    sent = [(io.BytesIO(data), name) for name, data in files.items()]
    return admin.post(f"{WIZARD}/{to}", data={"data_files": sent}, follow_redirects=True).text


def start(admin, draft=1):
    admin.post(f"{WIZARD}/drafts/{draft}/questions", data=LABELS)
    admin.post(f"{WIZARD}/drafts/{draft}/judges", data={"do": "remove 0"})
    admin.post(f"{WIZARD}/drafts/{draft}/review", data={"do": "start"})


def texts(services, run=0):
    dataset_id = rows(services.database, Run)[run].dataset_id
    with services.database.read() as session:
        return {item.content.text for _, item in stored_items(session, dataset_id)}


@pytest.mark.parametrize(
    "files",
    [
        {"items.csv": TABLE, "photos.zip": zipped(FILES)},
        {"photos.zip": zipped(FILES), "items.csv": TABLE},
        {"all.zip": zipped({f"All/{n}": d for n, d in (FILES | {"set.csv": TABLE}).items()})},
        {"all.zip": zipped(FILES | {"items.csv": TABLE, "labels.csv": b"a\n1", "read.txt": b""})},
    ],
)
def test_a_zip_comes_with_the_items_or_holds_them(admin, services, files):
    assert "12 images" in upload(admin, files)
    start(admin)
    assert (texts(services), stored(services)) == (REFERENCES, set(FILES.values()))
    assert not list(services.files.folder.glob("*/*.zip"))


def test_the_wizard_asks_for_the_zip_and_says_what_is_wrong_with_it(admin, services):
    page = upload(admin, {"items.csv": TABLE})
    assert "name images that were not found" in page
    assert 'name="image_files"' in page
    for archive, said in [
        (b"no zip", "not a zip file"),
        (zipped({"a.doc": b""}), "holds no image"),
        (
            zipped(FILES | {"pets/3.png": b"<svg/>"}),
            "item i3, column text, “pets/3.png”: It is an SVG",
        ),
    ]:
        assert said in upload(admin, {"photos.zip": archive}, "drafts/1/data")
    start(admin)
    assert not rows(services.database, Run)
    upload(admin, {"photos.zip": zipped(FILES)}, "drafts/1/data")
    admin.post(f"{WIZARD}/drafts/1/review", data={"do": "start"})
    assert texts(services) == REFERENCES


def test_the_one_column_that_names_the_zips_images_is_shown(admin, services):
    table = b"text,photo\nA cat,pets/0.png\nA dog,pets/1.png"
    upload(admin, {"items.csv": table, "photos.zip": zipped(FILES)})
    start(admin)
    assert stored(services) == {picture(0), picture(1)}


def test_a_zip_of_several_tables_asks_which(admin):
    page = upload(admin, {"all.zip": zipped(FILES | {"a.csv": TABLE, "b.csv": TABLE})})
    assert "holds several tables: a.csv, b.csv" in page
    assert "12 images" in page


def test_a_draft_from_a_run_has_its_images_and_a_new_batch_has_its_own(admin, services):
    upload(admin, {"items.csv": TABLE, "photos.zip": zipped(FILES)})
    start(admin)
    assert (
        "stored by an earlier run" in admin.post(f"{WIZARD}/from-run/1", follow_redirects=True).text
    )
    more = {"more.csv": b"id,text\nnew,pets/0.png", "pets/0.png": picture(99)}
    upload(admin, {"photos.zip": zipped(more)}, "drafts/2/data")
    admin.post(f"{WIZARD}/drafts/2/review", data={"do": "start"})
    assert texts(services, 1) == REFERENCES | {reference(picture(99))}


def test_an_uploaded_config_takes_its_folder_as_a_zip(admin, services):
    config = json.dumps(STUDY | {"data_files": ["items.csv"]}).encode()
    tables = [(io.BytesIO(TABLE), "items.csv"), (io.BytesIO(zipped(FILES)), "pets.zip")]
    admin.post(
        f"{WIZARD}/from-yaml", data={"config": (io.BytesIO(config), "c.yaml"), "tables": tables}
    )
    admin.post(f"{WIZARD}/drafts/1/review", data={"do": "start"})
    assert texts(services) == REFERENCES


@pytest.fixture
def on_the_server(services, tmp_path, monkeypatch):
    """Paths that lead to real images from the file store, or from the working folder."""
    monkeypatch.chdir(tmp_path)
    put_files(tmp_path, {"secret.png": picture()})
    kept = services.files.keep(io.BytesIO(picture()), "other.png")
    return [kept, f"../{kept}", "secret.png", "../../secret.png", str(tmp_path / "secret.png")]


def test_the_wizard_reads_no_path_on_the_server(admin, services, on_the_server):
    upload(admin, {"items.csv": "\n".join(["text", *on_the_server]).encode()})
    start(admin)
    assert (texts(services), stored(services)) == (set(on_the_server), set())


def test_the_api_reads_no_path_on_the_server(script, on_the_server):  # noqa: F811
    api = script()
    assert api.send("/api/v1/studies", **STUDY, image_files=["a.zip"]).status_code == 400
    api.send("/api/v1/studies", **STUDY, item_properties={"formats": {"text": "image"}})
    refusal = api.send("/api/v1/studies/1/items", rows=[{"text": each} for each in on_the_server])
    assert refusal.json["error"].count("No such file") == len(on_the_server)


def test_the_api_takes_a_zip_and_data_addresses(script, services):  # noqa: F811
    api = script()
    api.send("/api/v1/studies", **STUDY)

    def send_zip(data, query=""):
        return api.post(f"/api/v1/studies/1/images{query}", data=data, csrf=False).status_code

    assert [send_zip(b"no zip"), send_zip(zipped({"pets/0.png": picture(98)}))] == [400, 200]
    assert send_zip(zipped(FILES), "?replace=true") == 200
    api.send(
        "/api/v1/studies/1/items", rows=[*ITEMS, {"id": "x", "text": data_address(picture(99))}]
    )
    assert api.send("/api/v1/studies/1/runs").status_code == 200
    assert stored(services) == {*FILES.values(), picture(99)}
    assert len(list(services.files.folder.glob("*/*.zip"))) == 1


def test_a_column_of_paths_is_shown_before_its_zip_comes(admin, services):
    page = upload(
        admin,
        {"only.csv": b"photo,caption\npets/0.png,A cat on a sofa\npets/1.png,A dog in the snow"},
    )
    assert "of the column photo name images that were not found" in page
    assert 'name="image_files"' in page
    upload(admin, {"photos.zip": zipped(FILES)}, "drafts/1/data")
    start(admin)
    assert texts(services) == {"A cat on a sofa", "A dog in the snow"}
    assert stored(services) == {picture(0), picture(1)}


@pytest.mark.parametrize("cells", [["https://example.org/a.png"] * 3, ["a.png", "b.pdf", "c.doc"]])
def test_web_addresses_and_stray_file_names_stay_hidden(admin, cells):
    lines = ["origin,text", *(f"{cell},Text {at}" for at, cell in enumerate(cells))]
    assert "label blind: origin" in upload(admin, {"items.csv": "\n".join(lines).encode()})


WITH_SVG = FILES | {"logo.svg": b"<svg/>", "items.csv": TABLE + b"\nlogo,logo.svg"}


def test_refused_images_are_listed_and_not_counted(admin):
    page = upload(admin, {"svg.zip": zipped(WITH_SVG)})
    assert "12 images" in page
    assert re.search(r"<li>items.csv[^<]*“logo.svg”: It is an SVG", page)


@pytest.mark.parametrize(
    ("faulty", "corrected"),
    [
        (WITH_SVG, FILES | {"items.csv": TABLE}),
        (FILES | {"items.csv": TABLE, "pets/3.png": b"damaged"}, FILES),
        ({"items.csv": TABLE, "pets/0.png": picture(0)}, {f"v2/{n}": d for n, d in FILES.items()}),
    ],
)
def test_a_corrected_zip_replaces_the_faulty_one(admin, services, faulty, corrected):
    assert "cannot be used" in upload(admin, {"faulty.zip": zipped(faulty)})
    page = upload(admin, {"corrected.zip": zipped(corrected)}, "drafts/1/data")
    assert "faulty.zip" not in page and 'name="image_files"' not in page
    start(admin)
    assert texts(services) == REFERENCES


def test_a_zip_of_the_missing_images_joins_the_first(admin, services):
    files = list(FILES.items())
    upload(admin, {"items.csv": TABLE, "most.zip": zipped(dict(files[:9]))})
    upload(admin, {"rest.zip": zipped(dict(files[8:]))}, "drafts/1/data")
    start(admin)
    assert texts(services) == REFERENCES


def test_a_second_batch_that_reuses_the_names_replaces_no_zip(admin, services):
    upload(admin, {"first.zip": zipped({"a.csv": b"id,text\na,0.png", "0.png": picture(0)})})
    upload(admin, {"b.csv": b"id,text\nb,0.png"}, "drafts/1/data")
    upload(admin, {"second.zip": zipped({"0.png": picture(1)})}, "drafts/1/data")
    start(admin)
    assert stored(services) == {picture(0), picture(1)}


def test_without_a_zip_a_reference_image_stays_hidden(admin):
    page = upload(admin, {"items.csv": b"text,reference_photo\nA cat,0.png\nA dog,1.png"})
    assert "label blind: reference_photo" in page


def test_the_zip_that_the_items_wait_for_adds_no_second_file_of_items(admin, services):
    upload(admin, {"pets.csv": TABLE})
    for _ in range(2):
        upload(admin, {"photos.zip": zipped(FILES | {"items.csv": TABLE})}, "drafts/1/data")
        assert len(rows(services.database, Draft)[0].settings["data_files"]) == 1
    start(admin)
    assert (texts(services), stored(services)) == (REFERENCES, set(FILES.values()))
