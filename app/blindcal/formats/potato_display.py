"""Potato's offsets count the text that its page displays, which is not the text in the file."""

import html
import re

from blindcal.schemes.quotes import Place

RENDERED_TAGS = (
    "a|abbr|audio|b|blockquote|br|caption|cite|code|dd|del|details|div|dl|dt|em|figcaption|figure|"
    "h[1-6]|hr|i|img|ins|kbd|li|mark|ol|p|pre|rp|rt|ruby|s|samp|small|source|span|strong|sub|"
    "summary|sup|table|tbody|td|th|thead|tr|track|u|ul|var|video|wbr"
)
PIECE = re.compile(
    rf"(?P<rendered></?(?i:{RENDERED_TAGS})\b[^>]*>)|</?\w[^>]*>|(?P<entity>&#?\w+;)|.", re.DOTALL
)
DROPPED = {chr(code) for code in (*range(32), 127)} - {"\n"}


def displayed(text: str) -> list[tuple[str, Place]]:
    """Each character on the page, with the part of `text` that it stands for."""
    kept: list[int] = []
    for place, char in enumerate(text):
        if char not in DROPPED and not (char == " " and kept and text[kept[-1]] == " "):
            kept.append(place)
    tidied = "".join(text[place] for place in kept)
    shown: list[tuple[str, Place]] = []
    for piece in PIECE.finditer(tidied, len(tidied) - len(tidied.lstrip()), len(tidied.rstrip())):
        places = kept[piece.start() : piece.end()]
        if piece["entity"] and (chars := html.unescape(piece[0])) != piece[0]:
            shown += [(char, (places[0], places[-1] + 1)) for char in chars]
        elif not piece["rendered"]:
            shown += [(text[place], (place, place + 1)) for place in places]
    return shown
