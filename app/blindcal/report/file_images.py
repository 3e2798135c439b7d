"""The images in report.html. Each is held once, as a small copy in the style sheet."""

from base64 import b64encode

from blindcal.files.small_copies import small_copy
from blindcal.items.images import Image, ReadImage

BYTES_IN_THE_FILE = 10_000_000
TRANSPARENT = "data:image/svg+xml,%3Csvg%20xmlns='http://www.w3.org/2000/svg'%20"


class FileImages:
    """An `<img>` is a transparent frame, and a style rule draws the copy behind it."""

    def __init__(self, read: ReadImage) -> None:
        self._read, self._room = read, BYTES_IN_THE_FILE
        self._rules: dict[str, str] = {}

    def address(self, image: Image) -> str | None:
        """None once the file is full."""
        mark = f"#{image.hash[:16]}"
        if mark not in self._rules and self._room > 0:
            copy = b64encode(small_copy(self._read(image.hash))).decode()
            self._room -= len(copy)
            if self._room >= 0:
                rule = f'img[src$="{mark}"] {{ --copy: url(data:image/webp;base64,{copy}); }}\n'
                self._rules[mark] = rule
        frame = f"{TRANSPARENT}width='{image.width}'%20height='{image.height}'/%3E"
        return frame + mark if mark in self._rules else None

    @property
    def style(self) -> str:
        return "".join(self._rules.values())
