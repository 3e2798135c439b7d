"""Images get in by every way that people write them, or are refused with the item's name."""

import io
import json
import random
import stat
import struct
import unicodedata
import zipfile
import zlib

import pandas
import pytest
from PIL import Image

from blindcal.config.loading import load_config
from blindcal.errors import InputError
from blindcal.files.small_copies import small_copy
from blindcal.formats.images.checking import MAX_IMAGE_BYTES, checked
from blindcal.runs.creation.inputs import read_inputs
from tests.support.pictures import (
    data_address,
    hash_of,
    in_base64,
    noise,
    picture,
    put_files,
    reference,
    zipped,
)
from tests.support.studies import write_jsonl

CAT, DOG = picture(1), picture(2)
SVG = b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><script/></svg>'
AS_IMAGE = {"item_properties": {"formats": {"text": "image"}}}


@pytest.fixture
def read(write_config, tmp_path):
    def read(*texts, files=None, **keys):
        put_files(tmp_path / "study", {"cat.png": CAT} if files is None else files)
        rows = [{"id": f"i{n}", "text": text} for n, text in enumerate(texts)]
        path = write_config(**{"items": rows} | keys)
        return read_inputs(load_config(path), path.parent)

    return read


def texts_of(inputs):
    return [item.content.text for item in inputs.items]


def chat(part):
    return [{"role": "user", "content": [{"type": "text", "text": "What is it?"}, part]}]


def claiming(width, height):
    """A PNG whose header claims that size."""
    header = b"IHDR" + struct.pack(">II", width, height) + CAT[24:29]
    return CAT[:12] + header + struct.pack(">I", zlib.crc32(header)) + CAT[33:]


def animation(frames, side):
    first, *rest = [Image.new("L", (side, side), n) for n in range(frames)]
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=rest)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_the_content_gives_the_type(read, kind):
    inputs = read("cat.png", files={"cat.png": (data := picture(1, kind))})
    assert inputs.items[0].content.images == ((hash_of(data), f"image/{kind.lower()}", 40, 30),)
    assert inputs.read_image(hash_of(data)) == data


@pytest.mark.parametrize(
    ("saved", "written"),
    [
        ("a/b/cat.png", "a\\b\\cat.png"),
        ("my photos/a cat (1).PNG", " ./my photos/a cat (1).PNG "),
        ("a cat.png", "a%20cat.png"),
        ("100%25.png", "100%25.png"),
        ("图片/猫.png", "图片/猫.png"),
        (unicodedata.normalize("NFD", "été.png"), "été.png"),
        ("été.png", unicodedata.normalize("NFD", "été.png")),
        ("cat.png", "a/../cat.png"),
    ],
)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_paths_as_people_write_them(read, saved, written, is_zipped):
    files = {"all.zip": zipped({saved: CAT})} if is_zipped else {saved: CAT}
    inputs = read(written, files=files, image_files=["all.zip"] * is_zipped)
    assert texts_of(inputs) == [reference(CAT)]


@pytest.mark.parametrize(
    "entries",
    [
        {"img/cat.png": CAT, "__MACOSX/img/._cat.png": b"fork", ".DS_Store": b""},
        {"Wrap/": b"", "Wrap/img/cat.png": CAT, "__MACOSX/Wrap/img/._cat.png": b"fork"},
        {"home/me/img/cat.png": CAT, "home/me/other/cat.png": DOG},
        {"Wrap\\img\\cat.png": CAT},
        {"cat.png": CAT},
        {"data/items.jsonl": b"", "data/img/cat.png": CAT, "README.md": b""},
    ],
)
def test_zips_as_people_make_them(read, entries):
    inputs = read("img/cat.png", files={"img.zip": zipped(entries)}, image_files=["img.zip"])
    assert texts_of(inputs) == [reference(CAT)]


@pytest.mark.parametrize("encoding", ["utf_8", "gbk"])
def test_a_zip_need_not_say_how_its_names_are_encoded(read, encoding):
    name = "小猫.png".encode(encoding)
    stand_in = "x" * len(name)
    archive = zipped({stand_in: CAT}).replace(stand_in.encode(), name)
    inputs = read("小猫.png", files={"a.zip": archive}, image_files=["a.zip"])
    assert texts_of(inputs) == [reference(CAT)]


def test_a_path_may_start_at_its_own_file_of_items(read, tmp_path):
    put_files(tmp_path / "study", {"a/1.png": CAT, "b/1.png": DOG})
    for name in "ab":
        write_jsonl(tmp_path / "study" / name / "items.jsonl", [{"text": "1.png"}])
    inputs = read(data_files=["a/items.jsonl", "b/items.jsonl"])
    assert texts_of(inputs) == [reference(CAT), reference(DOG)]
    assert len({item.key.split("-")[0] for item in inputs.items}) == 2


@pytest.mark.parametrize(
    "cell",
    [
        data_address(CAT),
        ["cat.png"],
        '["cat.png"]',
        "['cat.png']",
        {"bytes": None, "path": "cat.png"},
        [{"bytes": data_address(CAT), "path": "cat.png"}],
        "Look: ![](cat.png)",
        "![cat.png](<cat.png> 'cat')",
        f"![A pet]({data_address(CAT)})",
        chat({"type": "image_url", "image_url": {"url": data_address(CAT), "detail": "low"}}),
        chat({"type": "input_image", "image_url": "cat.png"}),
        chat({"type": "image", "source": {"type": "base64", "data": in_base64(CAT)}}),
        chat({"type": "image", "image": "cat.png", "filename": "cat.png"}),
        chat({"type": "tool_result", "content": [{"type": "image", "image": "cat.png"}]}),
        repr(chat({"type": "image", "image": "cat.png"})),
        [
            {
                "role": "user",
                "parts": [{"inlineData": {"mimeType": "image/png", "data": in_base64(CAT)}}],
            }
        ],
        [{"role": "user", "content": "What is it?", "images": [in_base64(CAT)]}],
        {"messages": [{"role": "assistant", "content": 'Here: ![](cat.png "A pet")'}]},
    ],
    ids=lambda cell: str(cell)[-30:],
)
def test_each_form_gives_a_reference_and_no_name(read, cell):
    (item,) = read(cell).items
    assert [image.hash for image in item.content.images] == [hash_of(CAT)]
    assert reference(CAT) in item.content.text
    assert "cat" not in item.content.text
    assert in_base64(CAT)[:20] not in item.content.text


@pytest.mark.parametrize(
    "text",
    [
        "![gone](gone.png) ![web](https://example.com/cat.png) ![](sandbox:/mnt/cat.png)",
        "Write `![](cat.png)`, or\n```md\n![](cat.png)\n```",
        "![](data:image/png;base64,iVBORw0KGgoAAAANSUhEUg...)",
        "Open cat.png and look.",
        '[{"role":"assistant","tool_calls":[{"type":"image","image":"cat.png"}],"content":"Hi"}]',
        reference(CAT),
        "x" * 300 + ".png",
        "a\x00b.png",
    ],
)
def test_what_is_no_image_stays_as_it_is(read, text):
    (item,) = read(text).items
    assert (item.content.text, item.content.images, item.fields) == (text, (), {})


def test_names_without_files_stay_text_with_a_warning(read):
    inputs = read("a.png", "b.png")
    assert texts_of(inputs) == ["a.png", "b.png"]
    assert "2 cells of the column text name images that were not found" in inputs.warnings[0]
    assert "fetches no web address" in read("https://example.com/a.png?w=1").warnings[0]


def test_prose_that_ends_in_a_name_does_not_make_an_image_column(read):
    texts = ["cat.png", "Delete old.png", "One", "Two", "Three"]
    assert texts_of(read(*texts)) == [reference(CAT), *texts[1:]]


def test_the_text_format_turns_images_off(read):
    inputs = read("cat.png", "gone.png", item_properties={"formats": {"text": "text"}})
    assert (texts_of(inputs), inputs.warnings) == (["cat.png", "gone.png"], [])


def test_the_image_format_needs_no_suffix(read):
    inputs = read("cat", in_base64(DOG), files={"cat": CAT}, **AS_IMAGE)
    assert texts_of(inputs) == [reference(CAT), reference(DOG)]


@pytest.mark.parametrize("cell", ["![](https://example.com/a.png)", {"file": "cat.png"}])
def test_the_image_format_refuses_a_cell_without_one(read, cell):
    with pytest.raises(InputError, match=r"item i2, .*holds no image") as refusal:
        read("", "NaN", cell, **AS_IMAGE)
    assert str(refusal.value).count("item i") == 1


def test_a_zip_that_no_shown_column_uses_gives_a_warning(read):
    inputs = read("Hello", files={"a.zip": zipped({"a.png": CAT})}, image_files=["a.zip"])
    assert "No column that is shown names an image in a.zip" in inputs.warnings[0]


def test_parquet_may_hold_the_files_themselves(read, tmp_path):
    put_files(tmp_path / "study", {"cat.png": DOG})
    rows = pandas.DataFrame({"text": [{"bytes": CAT, "path": "cat.png"}]})
    rows.to_parquet(tmp_path / "study/items.parquet")
    assert texts_of(read(files={}, data_files=["items.parquet"])) == [reference(CAT)]


def test_a_pair_with_one_side_missing_is_refused(read):
    with pytest.raises(InputError, match=r"item p, column b, “gone.png”: No such file"):
        read(
            items=[{"id": "p", "text": "A cat", "a": "cat.png", "b": "gone.png"}],
            item_properties={"response_keys": ["a", "b"]},
            annotation_schemes=[{"annotation_type": "pairwise", "name": "q", "description": "?"}],
        )


def test_spans_keep_the_offsets_of_the_users_text(read):
    span = {"annotation_type": "span", "name": "q", "description": "?", "labels": ["wrong"]}
    assert texts_of(read("![](cat.png) A dog", annotation_schemes=[span])) == ["![](cat.png) A dog"]


def test_a_data_address_may_be_longer_than_any_text(read):
    large = noise(0, 600)
    assert len(data_address(large)) > 1_000_000
    assert texts_of(read(data_address(large))) == [reference(large)]
    with pytest.raises(InputError, match="characters in one item"):
        read(data_address(large), item_properties={"formats": {"text": "text"}})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: SVG, "SVG"),
        (lambda: b"", "not a PNG"),
        (lambda: picture(1, "BMP"), "not a PNG"),
        (lambda: picture(1, "TIFF"), "not a PNG"),
        *[
            (lambda kind=kind: noise(1, 90, kind)[:-500], "damaged")
            for kind in ("PNG", "JPEG", "WEBP", "GIF")
        ],
        (lambda: CAT[:-20] + b"\0" + CAT[-19:], "damaged"),
        (lambda: claiming(5001, 5000), "25,000,000 pixels"),
        (lambda: claiming(100_000, 100_000), "25,000,000 pixels"),
        (lambda: animation(26, 1000), "Its frames"),
        (lambda: CAT + bytes(MAX_IMAGE_BYTES), "over 20 MB"),
    ],
)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_bad_file_is_refused_naming_the_item(read, data, cause, is_zipped):
    files = {"a.zip": zipped({"bad.png": data()})} if is_zipped else {"bad.png": data()}
    with pytest.raises(InputError, match=f"line 2, item i1, column text, “bad.png”: .*{cause}"):
        read("Fine", "bad.png", files=files, image_files=["a.zip"] * is_zipped)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("gone.png", "No such file"),
        (["cat.png", "gone.png"], "No such file"),
        ("https://example.com/a.png", "fetches no web address"),
        ("https://example.com/a", "fetches no web address"),
        (chat({"type": "image_url", "image_url": {"url": "http://example.com/a"}}), "fetches no"),
        (
            chat({"type": "image", "source": {"type": "url", "url": "http://a.example"}}),
            "fetches no",
        ),
        (f"data:image/svg+xml;utf8,{SVG.decode()}", "SVG"),
        (data_address(SVG), "SVG"),
        (data_address(CAT)[:-31], "damaged"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_bad_source_in_an_image_column_is_refused(read, cell, cause, order):
    with pytest.raises(InputError, match=f"item i{max(order, 0)}, .*{cause}"):
        read(*["cat.png", cell][::order])


@pytest.mark.parametrize(
    "written", ["../out.png", "..\\out.png", "{}/out.png", "link.png", "up/out.png"]
)
@pytest.mark.parametrize("form", ["{}", "![]({})"])
def test_a_path_outside_the_folder_is_refused(read, tmp_path, written, form):
    put_files(tmp_path, {"out.png": DOG, "study/cat.png": CAT})
    (tmp_path / "study/link.png").symlink_to(tmp_path / "out.png")
    (tmp_path / "study/up").symlink_to(tmp_path)
    with pytest.raises(InputError, match=r"item i0, .*outside the config's folder"):
        read(form.format(written.format(tmp_path)))


@pytest.mark.parametrize("name", ["../out.png", "/out.png", "C:/out.png", "link.png"])
def test_an_entry_that_leads_outside_its_zip_is_refused(read, name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK if name == "link.png" else stat.S_IFREG) << 16
    with pytest.raises(InputError, match=r"item i0, .*outside the zip"):
        read(name, files={"a.zip": zipped({entry: CAT})}, image_files=["a.zip"])


def test_a_zip_that_is_cut_short_or_unpacks_too_far_is_refused(read):
    whole = zipped({"a.png": CAT, "b.png": DOG})
    with pytest.raises(InputError, match=r"a.zip is damaged"):
        read("a.png", files={"a.zip": whole[:-30]}, image_files=["a.zip"])
    size_at = whole.index(b"PK\x01\x02") + 24
    bomb = whole[:size_at] + struct.pack("<I", 2**32 - 2) + whole[size_at + 4 :]
    with pytest.raises(InputError, match="once unpacked, has over 4,000 MB"):
        read("a.png", files={"a.zip": bomb}, image_files=["a.zip"])


def test_two_zips_may_not_disagree(read):
    files = {"a.zip": zipped({"1.png": CAT}), "b.zip": zipped({"1.png": DOG})}
    with pytest.raises(InputError, match=r"a.zip and b.zip hold different files"):
        read("1.png", files=files, image_files=list(files))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_any_damage_is_refused_or_can_be_shown(kind):
    whole, chance = noise(3, 24, kind), random.Random(kind)
    for _ in range(150):
        data = bytearray(whole)
        data[chance.randrange(min(len(data), chance.choice([60, 10**6])))] = chance.randrange(256)
        try:
            checked(bytes(data))
        except InputError:
            continue
        assert small_copy(bytes(data)).startswith(b"RIFF")


def test_a_photo_is_measured_and_copied_upright_and_without_its_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "made by gpt4"})
    Image.new("RGB", (2000, 1000)).save(file := io.BytesIO(), "JPEG", exif=exif)
    copy = small_copy(file.getvalue())
    assert checked(file.getvalue())[2:] == (1000, 2000)
    assert Image.open(io.BytesIO(copy)).size == (320, 640)
    assert b"gpt4" not in copy


def test_labels_that_are_joined_by_text_still_match(read, tmp_path):
    choice = {"from_name": "sentiment", "type": "choices", "value": {"choices": ["negative"]}}
    tasks = [
        {
            "id": 9,
            "data": {"text": "dog.png"},
            "annotations": [{"completed_by": 1, "result": [choice]}],
        }
    ]
    inputs = read(
        items=[{"text": "cat.png"}, {"text": "dog.png"}],
        files={"cat.png": CAT, "dog.png": DOG, "studio.json": json.dumps(tasks).encode()},
        human={"labels": ["studio.json"]},
    )
    assert [label.item_key for label in inputs.labels] == [inputs.items[1].key]


@pytest.mark.parametrize(
    ("kind", "size"), [("JPEG", (20, 40)), ("PNG", (20, 40)), ("WEBP", (40, 20))]
)
def test_the_size_and_the_small_copy_are_turned_only_where_chromium_turns_them(kind, size):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "made by gpt4"})
    Image.new("RGB", (40, 20)).save(file := io.BytesIO(), kind, exif=exif)
    copy = small_copy(file.getvalue())
    assert checked(file.getvalue())[2:] == Image.open(io.BytesIO(copy)).size == size
    assert b"gpt4" not in copy


def test_a_zip_whose_images_come_from_another_is_not_said_to_be_unnamed(read):
    files = dict.fromkeys(["a.zip", "b.zip"], zipped({"a.png": CAT}))
    (warning,) = read("a.png", files=files, image_files=list(files)).warnings
    assert "No image is taken from b.zip, because a.zip has" in warning
