"""Pictures of one colour, and a judge that answers from them: green is good and red is bad."""

import base64
import hashlib
import io
import json

from PIL import Image as Pillow

from blindcal.items.images import Image

GREEN, RED = (0, 200, 0), (200, 0, 0)


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def plain(colour, size=(40, 30), kind="PNG"):
    return saved(Pillow.new("RGB", size, colour), kind)


def opened(file):
    """From bytes or a data address."""
    data = base64.b64decode(file.partition(",")[2]) if isinstance(file, str) else file
    return Pillow.open(io.BytesIO(data))


def image_of(file):
    picture = opened(file)
    return Image(hashlib.sha256(file).hexdigest(), picture.get_format_mimetype(), *picture.size)


def label_of(file):
    red, green, _ = opened(file).convert("RGB").getpixel((0, 0))
    return "positive" if green > red else "negative"


def from_the_image(request):
    return json.dumps({"label": label_of(request.images[0])})


def photo_study(folder, count=12):
    """Keys for `write_config`. As in `make_items`, the even items are positive."""
    folder.mkdir(exist_ok=True)
    for at in range(count):
        (folder / f"{at}.png").write_bytes(plain(RED if at % 2 else GREEN, (40 + at, 30)))
    items = [{"id": f"i{at}", "text": "A parcel.", "photo": f"{at}.png"} for at in range(count)]
    return {"items": items, "item_properties": {"context_keys": ["photo"]}}
