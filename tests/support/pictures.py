"""Small image files, each different from the others."""

import base64
import hashlib
import io
import random
import zipfile

from PIL import Image


def picture(number=0, kind="PNG", size=(40, 30)):
    colour = (number * 37 % 256, number * 101 % 256, number * 13 % 256)
    Image.new("RGB", size, colour).save(file := io.BytesIO(), kind)
    return file.getvalue()


def hash_of(data):
    return hashlib.sha256(data).hexdigest()


def reference(data):
    return f"image:{hash_of(data)}"


def in_base64(data):
    return base64.b64encode(data).decode()


def data_address(data):
    return f"data:image/png;base64,{in_base64(data)}"


def put_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def noise(seed, side, kind="PNG"):
    """It does not compress, so a PNG has three bytes a pixel."""
    pixels = random.Random(seed).randbytes(3 * side * side)
    Image.frombytes("RGB", (side, side), pixels).save(file := io.BytesIO(), kind, compress_level=0)
    return file.getvalue()
