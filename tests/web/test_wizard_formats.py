"""The formats of the shown columns, in the wizard."""

import json

import pytest
import yaml
from playwright.sync_api import expect

from blindcal.web.wizard.formats import recognised
from blindcal.web.wizard.models import Draft
from tests.support.pictures import data_address, picture
from tests.support.studies import ROOT
from tests.web.test_wizard import LABELS, WIZARD, rows, upload

CHAT = [{"role": "user", "content": "Rain?"}, {"role": "assistant", "content": "**No** [1]."}]
ODD = 'my "docs"'
ITEMS = [
    {"messages": CHAT, ODD: ["Dry.", f"Day {n}."], "photo": data_address(picture(n))}
    for n in range(3)
]
FILE = "\n".join(map(json.dumps, ITEMS))
DRAFT = f"{WIZARD}/drafts/1"


def formats_in(database):
    return rows(database, Draft)[-1].settings["item_properties"].get("formats", {})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Plain.", "Plain.", "**Bold**"], "markdown"),
        (["Plain.", "Plain.", '["a"]'], "text"),
        (["", "[]", "[]", "['a', 'b']"], "passages"),
        (["cats/1.png", '["2.jpg", "3.jpg"]'], "image"),
        ([""], "text"),
    ],
)
def test_a_column_is_recognised_by_its_first_cells(cells, expected):
    assert recognised(cells) == expected


def test_a_new_study_says_its_formats_in_its_config(sign_in, database, llm):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(FILE, "chats.jsonl")})
    admin.post(f"{DRAFT}/data", data={"item_properties-context_keys": [ODD, "photo"]})
    admin.post(f"{DRAFT}/questions", data=LABELS)
    judge = {"models-0-model": "scripted", "models-0-base_url": llm.base_url()}
    page = admin.post(f"{DRAFT}/judges", data=judge, follow_redirects=True).text
    assert "&lt;passage_2&gt;" in page and "base64,iVBOR" not in page

    config = yaml.safe_load(admin.get(f"{DRAFT}/config.yaml").text)
    assert config["item_properties"]["formats"] == {"messages": "chat", ODD: "passages"}
    admin.post(f"{DRAFT}/data", data={"item_properties-context_keys": ""})
    assert formats_in(database) == {"messages": "chat"}


def test_a_rag_file_is_shown_with_its_passages(sign_in, database):
    file = upload((ROOT / "examples/rag/items.jsonl").read_text("utf-8"), "rag.jsonl")
    page = sign_in("admin").post(
        f"{WIZARD}/drafts", data={"data_files": file}, follow_redirects=True
    )
    assert "Automatic (Markdown)" in page.text and 'data-passage="3"' in page.text
    assert formats_in(database) == {"passages": "passages"}


def test_an_uploaded_config_gains_no_format(sign_in, database, write_config):
    admin = sign_in("admin")
    config = write_config(item_properties={"text_key": "messages", "context_keys": [ODD]})
    admin.post(f"{WIZARD}/from-yaml", data={"config": upload(config.read_text(), "config.yaml")})
    admin.post(f"{DRAFT}/data", data={"data_files": upload(FILE, "items.jsonl")})
    assert "Automatic (Chat)" in admin.get(f"{DRAFT}/data").text
    assert formats_in(database) == {}


def test_the_answers_of_a_pair_share_one_format(sign_in, database):
    admin = sign_in("admin")
    pairs = [{"prompt": f"Q{n}", "answer_a": CHAT * n, "answer_b": CHAT * (n + 1)} for n in (1, 2)]
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(json.dumps(pairs), "pairs.json")})
    assert "Format of answer_a and answer_b" in admin.get(f"{DRAFT}/data").text
    assert formats_in(database) == {"answer_a": "chat", "answer_b": "chat"}
    admin.post(f"{DRAFT}/questions", data={"annotation_schemes-0-annotation_type": "radio"})
    assert formats_in(database) == {}


def test_the_preview_follows_the_formats(sign_in_page, live_server, database, tmp_path):
    (tmp_path / "chats.jsonl").write_text(FILE)
    page = sign_in_page("admin")
    page.goto(live_server.url + WIZARD)
    page.get_by_label("File of items").set_input_files(tmp_path / "chats.jsonl")
    preview, chosen = page.locator("#preview"), page.locator("#formats-chosen")
    expect(preview.locator(".turn")).to_have_count(2)

    for column in (ODD, "photo"):
        page.get_by_role("group", name="Also show").get_by_label(column).check()
    expect(chosen).to_have_text(f"messages: Chat · {ODD}: Passages · photo: Image")
    assert preview.locator("img").evaluate("e => e.decode().then(() => e.naturalWidth)") == 40

    chosen.click()
    select = page.get_by_label(f"Format of {ODD}")
    select.focus()
    select.select_option("Plain text")
    expect(preview).to_contain_text('["Dry.", "Day 0."]')
    expect(select).to_be_focused()
    assert formats_in(database) == {"messages": "chat", ODD: "text"}
