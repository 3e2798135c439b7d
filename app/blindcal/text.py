"""Text in scripts that have no spaces between words, and fullwidth forms of ASCII."""

import re

UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
"""Chinese characters and kana, to put in a character class."""
WIDE = rf"{UNSPACED}\u3001-\u303f\uff01-\uff5e"
"""With their punctuation and the fullwidth forms."""
UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")
# Each takes milliseconds to compile, so that waits until it is used.
WORD = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+"
SPACE_BESIDE_UNSPACED = rf"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])"
FULL_WIDTH = {chr(code): chr(code + 0xFEE0) for code in range(ord("!"), ord("~") + 1)}
"""By the ASCII character."""
_HALF_WIDTH = str.maketrans({full: half for half, full in FULL_WIDTH.items()})


def half_width(text: str) -> str:
    """Unlike NFKC, this leaves a superscript or a fraction as it is."""
    return text if text.isascii() else text.translate(_HALF_WIDTH)


def typed_number(text: str) -> str:
    """A Chinese keyboard gives its own full stop for the decimal point."""
    return half_width(text).replace("\N{IDEOGRAPHIC FULL STOP}", ".")


def searchable(text: str) -> str:
    """Without case and width, or the spaces that some writers put around Latin words."""
    return text.lower() if text.isascii() else without_optional_spaces(half_width(text).casefold())


def without_optional_spaces(text: str) -> str:
    return re.sub(SPACE_BESIDE_UNSPACED, "", text)


def one_line(text: str) -> str:
    """With one space for each run of white space and of characters that cannot be printed."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def word_count(text: str) -> int:
    """Roughly: a Chinese word has about two characters."""
    return len(re.findall(WORD, text))
