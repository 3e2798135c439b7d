"""Written practice items with images."""

import io
import json

import pytest
from playwright.sync_api import expect

from blindcal.studies.models import StoredImage
from tests.labelling.test_practice import API, count
from tests.labelling.test_practice_pages import check, press
from tests.support.pictures import data_address, noise, picture, put_files, reference
from tests.support.studies import SCHEME

PHOTOS = {
    "items": [
        {"id": f"i{n}", "text": f"Caption {n}", "photo": data_address(picture(n))} for n in range(4)
    ],
    "item_properties": {"context_keys": ["photo"]},
}


def entry(photo):
    return {"item": {"text": "A new caption", "photo": photo}, "answers": {"sentiment": "positive"}}


def upload(admin, data, text="A new caption", at=1):
    form = {"cell-0": text, f"images-{at}": (io.BytesIO(data), "cat.png")}
    return admin.post("/studies/1/practice/write", data=form)


@pytest.mark.parametrize("guidelines", ["", "Look closely."])
def test_an_uploaded_image_is_practised_on_a_phone(
    make_run, live_server, sign_in_page, new_page, guidelines
):
    make_run(**PHOTOS, annotation_schemes=[SCHEME | {"guidelines": guidelines}])
    options = {
        "viewport": {"width": 375, "height": 667},
        "bypass_csp": True,
        "has_touch": True,
        "is_mobile": True,
    }
    admin = sign_in_page("admin", page=new_page(**options))
    admin.goto(f"{live_server.url}/annotate/1")
    press(admin)
    height = admin.locator("#tools").bounding_box()["height"]
    admin.goto(f"{live_server.url}/studies/1/practice/write")
    admin.get_by_label("text", exact=True).fill("Static")
    file = {"name": "cat.png", "mimeType": "image/png", "buffer": noise(1, 900)}
    admin.get_by_label("Images for “photo”").set_input_files(file)
    check(admin, "write")
    admin.click("text=Continue")
    press(admin, "1")
    admin.click("text=Save the practice item")
    expect(admin.locator("tbody tr")).to_have_count(1)

    admin.goto(f"{live_server.url}/annotate/1")
    press(admin, *(["g"] if guidelines else []))
    assert admin.locator("#tools").bounding_box()["height"] == height
    admin.get_by_role("link", name="practice").click()
    expect(admin.locator(".item img").first).to_have_js_property("naturalWidth", 900)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (picture(2), "has the same image"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"></svg>', "SVG file"),
        (b"", "not a PNG"),
        (picture(9)[:60], "damaged"),
    ],
    ids=["sampled", "svg", "empty", "cut"],
)
def test_a_refused_image_names_its_cause_and_is_not_stored(make_run, sign_in, data, cause):
    run, admin = make_run(**PHOTOS), sign_in("admin")
    page = upload(admin, data, at=run.row.settings.item_properties.shown_keys.index("photo"))
    assert page.status_code == 400 and cause in page.text
    assert admin.post(API, json=entry(data_address(data or b"0" * 40))).status_code == 400
    assert count(run, StoredImage) == 4


@pytest.mark.parametrize("text", ["Look:", json.dumps([{"role": "user", "content": "Look:"}])])
def test_an_upload_joins_the_text_of_its_column(make_run, sign_in, text):
    make_run(items=[{"id": "i0", "text": f"See ![]({data_address(picture())})"}])
    page = upload(sign_in("admin"), picture(9), text, at=0).text
    assert "Look:" in page and "<img" in page


def test_a_config_takes_a_path_and_the_api_a_data_address(make_run, sign_in, tmp_path):
    put_files(tmp_path / "study", {"new.png": picture(8), "copy.png": picture(2)})
    practice = [entry("new.png"), entry("copy.png")]
    run, admin = make_run(**PHOTOS, human={"practice": practice}), sign_in("admin")
    assert run.sample == {"i0", "i1", "i3"}
    assert make_run(**PHOTOS, human={"practice": practice[1:]}).id == run.id

    assert admin.post(API, json=entry("new.png")).status_code == 400
    added = admin.post(API, json=entry(data_address(picture(9)))).json["items"][-1]["entry"]
    assert added["item"]["photo"] == reference(picture(9))
    assert len(admin.post(API, json=added).json["items"]) == 2
    assert count(run, StoredImage) == 6
