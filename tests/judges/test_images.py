"""Every kind of judge gets an item's images, and none judges without them in silence."""

import base64
import json
import random
from contextlib import closing

import pytest
from PIL import ExifTags
from PIL import Image as Pillow

from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import for_a_model, for_a_program
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import live_judges
from blindcal.judges.probe import probe
from blindcal.schemes.single_choice import SingleChoice
from tests.support.colours import GREEN, RED, image_of, opened, plain, saved
from tests.support.dialects import DIALECTS
from tests.support.judges import judge_from, settings_with
from tests.support.llm import Reply

SCHEME = SingleChoice(annotation_type="radio", name="mood", labels=["positive", "negative"])
FILES = GOOD, BAD = plain(GREEN), plain(RED, kind="JPEG")
IMAGES = GOOD_IMAGE, BAD_IMAGE = tuple(map(image_of, FILES))
PHOTO = Content("A parcel.", {"photo": GOOD_IMAGE.reference}, images=(GOOD_IMAGE,))
WITH_PHOTO = {"item_properties": {"context_keys": ["photo"]}}
IN_PLACE = [
    {"role": "system", "content": "Be strict."},
    {"role": "user", "content": "Before {photo} after {text}"},
]
every_provider = pytest.mark.parametrize("provider", DIALECTS)


def read(image_hash):
    return next(file for file in FILES if image_of(file).hash == image_hash)


def as_a_part(url, **options):
    part = {"type": "image_url", "image_url": {"url": url, **options}}
    return [{"role": "user", "content": [{"type": "text", "text": "{text}"}, part]}]


def send(entry, content=PHOTO, times=1):
    judge = judge_from(entry, **WITH_PHOTO)
    with closing(judge.connect(Keyring("secret"), read)) as connection:
        return [connection.call(judge.request(SCHEME, content), seed=1) for _ in range(times)]


def fault_of(entry, content=PHOTO):
    with pytest.raises(CallError) as raised:
        send(entry, content)
    return raised.value


def warnings_of(entry, content=PHOTO):
    settings = settings_with(entry, **WITH_PHOTO)
    items = [ItemRecord("i0", content, {})]
    return " ".join(map(str, live_judges(settings)[0].warnings(settings, items)))


def in_own_form(provider, body):
    """The image's part of a request."""
    if provider == "gemini":
        return body["contents"][0]["parts"][1]
    return (
        body["messages"][-1]["images"]
        if provider == "ollama"
        else body["messages"][-1]["content"][1]
    )


@every_provider
@pytest.mark.parametrize(
    "messages",
    [None, IN_PLACE, as_a_part("{photo}"), as_a_part("data:image/jpeg;base64,{{ photo }}")],
)
def test_each_provider_gets_the_image_in_its_own_form(llm, provider, messages):
    send(llm.judge(provider, messages=messages))
    (request,), data = llm.requests, base64.b64encode(GOOD).decode()
    assert in_own_form(provider, request.body) == {
        "anthropic": {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": data},
        },
        "gemini": {"inlineData": {"mimeType": "image/png", "data": data}},
        "ollama": [data],
    }.get(provider, {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}})
    assert request.images == [GOOD]
    assert "A parcel." in request.prompt
    assert "image:" not in request.prompt and "base64" not in request.prompt


def test_an_image_takes_its_placeholders_place_and_keeps_its_options(llm):
    send(llm.judge(messages=IN_PLACE))
    send(llm.judge(messages=as_a_part("{photo}", detail="low")))
    assert llm.requests[0].pieces == ["Be strict.", "Before ", GOOD, " after A parcel."]
    assert in_own_form("openai", llm.requests[1].body)["image_url"]["detail"] == "low"


@every_provider
@pytest.mark.parametrize(("photos", "sent"), [([], []), (IMAGES, list(FILES))])
def test_an_image_part_takes_any_number_of_images(llm, provider, photos, sent):
    cell = json.dumps([each.reference for each in photos]) if photos else ""
    content = Content("A parcel.", {"photo": cell}, images=tuple(photos))
    send(llm.judge(provider, messages=as_a_part("{photo}")), content)
    assert llm.requests[0].images == sent
    assert '"' not in llm.requests[0].prompt


@every_provider
@pytest.mark.parametrize(("order", "shown"), [("ab", [GOOD, BAD]), ("ba", [BAD, GOOD])])
def test_each_image_of_a_pair_stands_inside_its_answer(llm, provider, order, shown):
    settings = parse_settings(
        {
            "annotation_task_name": "T",
            "data_files": ["i.csv"],
            "item_properties": {"response_keys": ["one", "other"]},
            "annotation_schemes": [{"annotation_type": "pairwise", "name": "better"}],
            "judge_calibration": {"models": [llm.judge(provider)]},
        }
    )
    (judge,), llm.answer = live_judges(settings), lambda request: "A"
    pair = Content("Draw [img].", responses=tuple(e.reference for e in IMAGES), images=IMAGES)
    with closing(judge.connect(Keyring("secret"), read)) as connection:
        connection.call(judge.request(settings.schemes[0], pair, order), seed=1)
    (request,) = llm.requests
    assert request.images == shown
    if provider == "ollama":
        assert "<response_a>[attachedimage1]</response_a>" in "".join(request.prompt.split())
        assert "<response_b>[attachedimage2]</response_b>" in "".join(request.prompt.split())
        assert "[img]" not in request.prompt
    else:
        before, _, between, _, after = request.pieces
        assert before.endswith("<response_a>\n")
        assert between.split() == ["</response_a>", "<response_b>"]
        assert after.startswith("\n</response_b>")


@pytest.mark.parametrize("given", [None, "text", "markdown", "code", "chat", "passages", "image"])
@pytest.mark.parametrize(
    "cell",
    [
        "@",
        '["@"]',
        "See ![a box](@).",
        '[{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "@"}}]}]',
        '[{"role": "tool", "content": [{"type": "tool_result", "content": "![](@)"}]}]',
        '[{"title": "Boxes", "text": "![](@)"}, {"title": "Bags", "text": "None."}]',
    ],
)
def test_no_format_loses_an_image(llm, given, cell):
    properties = {"context_keys": ["photo"], "formats": {"photo": given} if given else {}}
    content = Content("A", {"photo": cell.replace("@", GOOD_IMAGE.reference)}, images=(GOOD_IMAGE,))
    request = judge_from(llm.judge(), item_properties=properties).request(SCHEME, content)
    assert request.images == [GOOD_IMAGE]


def test_the_key_follows_the_image_and_a_typed_reference_is_text(llm):
    judge = judge_from(llm.judge(), **WITH_PHOTO)
    other = Content("A parcel.", {"photo": BAD_IMAGE.reference}, images=(BAD_IMAGE,))
    typed = Content(PHOTO.text, PHOTO.context)
    stored = Content.from_json(json.loads(json.dumps(PHOTO.to_json())))
    keys = [judge.request(SCHEME, each).request_hash for each in (PHOTO, stored, other, typed)]
    assert keys[0] == keys[1] and len(set(keys)) == 3
    send(llm.judge(), typed)
    assert GOOD_IMAGE.reference in llm.requests[0].body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("size", "tokens"), [((9, 9), 256), ((1000, 750), 1000), ((5000, 5000), 1600)]
)
def test_an_image_counts_by_its_area(llm, size, tokens):
    judge = judge_from(llm.judge(), **WITH_PHOTO)
    image = GOOD_IMAGE._replace(width=size[0], height=size[1])
    with_it = judge.request(SCHEME, Content("A", {"photo": image.reference}, images=(image,)))
    assert with_it.tokens - judge.request(SCHEME, Content("A", {"photo": ""})).tokens == tokens


@every_provider
def test_a_shown_request_names_the_image_without_reading_it(llm, provider):
    judge = judge_from(llm.judge(provider), **WITH_PHOTO)
    assert f"(40×30 image {GOOD_IMAGE.hash[:8]})" in str(judge.show(judge.request(SCHEME, PHOTO)))


def for_model(file, others=0):
    image = image_of(file)
    return for_a_model(lambda _: file, [image] * (1 + others))(image)


def noise(side):
    return saved(
        Pillow.frombytes("RGB", (side, side), random.Random(0).randbytes(3 * side**2)),
        compress_level=0,
    )


def test_a_large_image_is_scaled_down_the_same_way_each_time():
    file = plain(GREEN, (4000, 1000))
    assert for_model(file) == for_model(file)
    assert (opened(for_model(file)).size, opened(for_model(file)).format) == ((2000, 500), "PNG")


@pytest.mark.parametrize(("others", "limit"), [(0, 3_500_000), (39, 350_000)])
def test_a_heavy_image_is_compressed_until_the_call_fits(others, limit):
    sent = base64.b64decode(for_model(noise(1200), others).partition(",")[2])
    assert len(sent) <= limit and opened(sent).format == "JPEG"
    assert (opened(sent).width == 1200) == (not others)


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        (plain(GREEN, kind="GIF"), GREEN),
        (plain(GREEN, kind="WEBP"), GREEN),
        (saved(Pillow.new("RGB", (9, 9), GREEN).convert("CMYK"), "JPEG"), GREEN),
        (saved(Pillow.new("RGBA", (9, 9))), (200, 200, 200)),
        (saved(Pillow.new("P", (9, 9)), transparency=0), (200, 200, 200)),
        (saved(Pillow.new("I;16", (9, 9), 100 * 257)), (100, 100, 100)),
        (saved(Pillow.new("1", (9, 9), 1)), (255, 255, 255)),
    ],
    ids=["gif", "webp", "cmyk", "alpha", "palette", "16 bits", "1 bit"],
)
def test_an_unusual_image_becomes_a_plain_one_of_the_same_colour(file, colour):
    sent = opened(address := for_model(file))
    assert address.startswith(f"data:{sent.get_format_mimetype()};") and sent.format in (
        "PNG",
        "JPEG",
    )
    assert (sent.mode, sent.getpixel((4, 4))) == ("RGB", pytest.approx(colour, abs=4))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_photo_taken_sideways_is_sent_upright(kind):
    picture, exif = Pillow.new("RGB", (64, 32), RED), Pillow.Exif()
    picture.paste(GREEN, (0, 0, 32, 32))
    exif[ExifTags.Base.Orientation] = 6  # the left side is the top
    file = saved(picture, kind, exif=exif)
    for sent in map(opened, [for_model(file), for_a_program(lambda _: file)(image_of(file))]):
        assert (sent.size, sent.getpixel((28, 4))) == ((32, 64), pytest.approx(GREEN, abs=8))
        assert ExifTags.Base.Orientation not in sent.getexif()


@pytest.mark.parametrize(
    "body", [None, {"photo": "{photo}"}, {"photo": "data:image/jpeg;base64,{photo}"}]
)
def test_a_service_gets_a_data_address(service, body):
    send(service.judge(body=body))
    assert (
        service.requests[0].body["photo"]
        == f"data:image/png;base64,{base64.b64encode(GOOD).decode()}"
    )


@pytest.mark.parametrize(
    ("provider", "status", "said"),
    [
        ("openai", 400, "Invalid content type. image_url is only supported by certain models."),
        ("openai", 400, "messages[0]: unknown variant `image_url`, expected `text` at line 1"),
        ("openai", 500, "image input is not supported - hint: you may need to provide the mmproj"),
        ("openai", 400, "Model does not support images"),
        ("anthropic", 400, "'some-model' does not support image input."),
        ("gemini", 400, "Image input modality is not enabled for models/some-model"),
        ("ollama", 400, "this model does not support image input"),
        ("ollama", 500, "this model is missing data required for image input"),
        ("vllm", 400, "some-model is not a multimodal model"),
        ("vllm", 400, "At most 0 image(s) may be provided in one prompt."),
        ("openrouter", 404, "No endpoints found that support image input"),
    ],
)
def test_a_refusal_of_images_pauses_the_judge_after_one_call(llm, provider, status, said):
    llm.answer = lambda request: Reply(said, status)
    fault = fault_of(llm.judge(provider))
    assert (fault.remedy, len(llm.requests)) == (Remedy.PAUSE_JUDGE, 1)
    assert "cannot take images" in str(fault) and said in str(fault)


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("At most 1 image(s) may be provided in one prompt.", "more images than this model"),
        ("Could not process image", "rejected an item's image"),
    ],
)
def test_a_fault_of_one_items_images_pauses_nothing_at_once(llm, said, advice):
    llm.answer = lambda request: Reply(said, 400)
    fault = fault_of(llm.judge())
    assert fault.remedy is Remedy.GIVE_UP and advice in str(fault)


def test_an_error_that_quotes_the_image_is_kept_without_it(llm):
    llm.answer = lambda request: Reply(in_own_form("openai", request.body)["image_url"]["url"], 400)
    assert str(fault_of(llm.judge())).endswith("base64,…")


def test_a_schema_is_given_up_and_the_image_is_not(llm):
    llm.answer = lambda request: Reply("response_format?", 400) if request.schema else "positive"
    send(llm.judge())
    assert [each.images for each in llm.requests] == [[GOOD], [GOOD]]


def test_ollama_is_not_called_with_a_model_that_lacks_vision(llm):
    llm.capabilities = ["completion"]
    fault = fault_of(llm.judge("ollama"))
    assert (fault.remedy, llm.requests) == (Remedy.PAUSE_JUDGE, [])
    assert "does not list vision" in str(fault)
    assert send(llm.judge("ollama"), Content("No image."))
    llm.capabilities = None
    assert send(llm.judge("ollama"))


def counting(tokens, colour):
    def answer(request):
        said = colour if "What colour" in request.prompt else "positive"
        usage = {"prompt_tokens": tokens(request), "completion_tokens": 1}
        return Reply(body={"choices": [{"message": {"content": said}}], "usage": usage})

    return answer


def only_the_text(request):
    return 20 + len(request.prompt) // 4


def test_a_server_that_drops_images_is_found_out(llm):
    llm.answer = counting(only_the_text, "Blue.")
    fault = fault_of(llm.judge())
    assert fault.remedy is Remedy.PAUSE_JUDGE and "does not pass them on" in str(fault)
    assert [len(each.images) for each in llm.requests] == [1, 1]


@pytest.mark.parametrize(
    ("tokens", "colour", "questions"),
    [
        (only_the_text, "Purple.", 1),
        (lambda request: only_the_text(request) + 130, "Blue.", 1),
        (lambda request: only_the_text(request) + 765, "Blue.", 0),
        (lambda request: 100, "Blue.", 1),
        (lambda request: None, "Blue.", 0),
    ],
    ids=["images are not counted", "cheap images", "usual images", "a fixed count", "no count"],
)
def test_a_server_that_may_pass_images_on_is_asked_once_at_most(llm, tokens, colour, questions):
    llm.answer = counting(tokens, colour)
    assert [each.text for each in send(llm.judge(), times=3)] == ["positive"] * 3
    assert len(llm.requests) == 3 + questions


@every_provider
@pytest.mark.parametrize(
    ("messages", "content", "advice"),
    [
        (
            [{"role": "system", "content": "{photo}"}, {"role": "user", "content": "{text}"}],
            PHOTO,
            "only in a user message",
        ),
        (
            as_a_part("{photo}"),
            Content("A", {"photo": "https://example.com/a.png"}),
            "holds no image",
        ),
    ],
)
def test_a_misplaced_image_is_warned_of_and_never_paid_for(
    llm, provider, messages, content, advice
):
    judge = llm.judge(provider, messages=messages)
    assert advice in warnings_of(judge, content)
    assert advice in str(fault_of(judge, content))
    assert not llm.requests and not llm.rejected


def test_an_image_part_must_name_a_column(llm):
    with pytest.raises(InputError, match="must be the placeholder of a column"):
        judge_from(llm.judge(messages=as_a_part("https://example.com/a.png")))


def test_what_a_judge_gets_changed_or_not_at_all_is_said_beforehand(llm, service):
    large = GOOD_IMAGE._replace(width=3000, height=2000, media_type="image/gif")
    content = Content("A", {"photo": large.reference}, images=(large,))
    said = warnings_of(llm.judge("ollama", num_ctx=1024), content)
    assert "1 image scaled down to 2,000" in said and "first frame" in said and "num_ctx" in said
    assert "take no images" in warnings_of(llm.judge(base_url="https://api.deepseek.com"))
    assert "sent as text only" in warnings_of(llm.judge(examples=[BAD_IMAGE.reference]))
    for judge in (
        llm.judge(messages=[{"role": "user", "content": "{text}"}]),
        service.judge(body={"text": "{text}"}),
    ):
        assert "judges 1 item without an image that people see" in warnings_of(judge)
    assert not warnings_of(llm.judge("ollama")) and not warnings_of(llm.judge(messages=IN_PLACE))


@pytest.mark.parametrize(("messages", "like"), [(None, [PHOTO]), (as_a_part("{photo}"), [])])
def test_a_probe_sends_a_made_up_picture(llm, messages, like):
    judge = judge_from(llm.judge(messages=messages), **WITH_PHOTO)
    assert probe(judge, SCHEME, Keyring("secret"), like=like).ok
    (sent,) = llm.requests[0].images
    assert sent not in FILES
