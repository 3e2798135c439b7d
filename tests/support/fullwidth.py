"""A pseudo-language without a Latin letter, so that any Latin word on a page bypassed gettext.

Unlike brackets around a message, it also shows English that was passed in as a parameter.
"""

import json
import re
from html.parser import HTMLParser

from babel.messages import Catalog
from babel.messages.mofile import write_mo

from tests.test_translatable import NOT_PROSE, READ_ALOUD

KEPT = re.compile(r"(\{[^{}]*\}|<[^<>]*>|&\w+;)")
WIDE = {code: code + 0xFEE0 for code in range(128) if chr(code).isalpha() or chr(code) in ",:;()"}
NAMES = re.compile(
    r"""(https?://|/join/)\S+ | [\w./-]*\.(csv|eval|html|jsonl?|py|yaml)\b | \b\w+_[\w-]+
    | \{\w+\} | blindcal-canary-\S+ | \b[0-9a-f]{8,}\b | \bid:\d+ | \b(Blindcal|UTC|UTF)\b""",
    re.VERBOSE | re.ASCII,
)
"""Addresses, files, config keys, placeholders, hashes and the product's name."""
ENGLISH = re.compile(r"[A-Za-z]{2,}( [A-Za-z]+)*")
JOINED = re.compile(r"[\uff08-\uff5a\u3002][,:;.](?!\w)")
"""English punctuation after translated words."""
PROMPT = re.compile(r"\{(item|text)\}")
"""A prompt is for a model, so it does not follow the reader's language."""
SHOWN = READ_ALOUD | {"data-busy", "data-done", "data-title", "label"}


def widened(text):
    parts = KEPT.split(text)
    parts[::2] = [re.sub(r"\.(?!\d) ?", "。", part.translate(WIDE)) for part in parts[::2]]
    return "".join(parts)


def write_catalogue(extracted, folder):
    chinese = Catalog("zh")
    for entry in filter(lambda entry: entry.id, extracted):
        wide = (widened(entry.id[-1]),) if entry.pluralizable else widened(entry.id)
        chinese.add(entry.id, wide, context=entry.context)
    (folder / "zh" / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "zh" / "LC_MESSAGES" / "messages.mo").open("wb") as file:
        write_mo(file, chinese)
    return folder


class Shown(HTMLParser):
    """The text that a person sees or hears, or that the page hands to its scripts."""

    def __init__(self, html):
        super().__init__()
        self.found, self._depth, self._is_for_scripts = [], 0, False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._depth += tag in NOT_PROSE
        self._is_for_scripts = "data-texts" in given
        if not PROMPT.search(given.get("placeholder") or ""):
            self.found += [given[name] for name in SHOWN if given.get(name)]
        if tag == "input" and given.get("type", "text") == "text" and given.get("value"):
            self.found.append(given["value"])

    def handle_endtag(self, tag):
        self._depth -= tag in NOT_PROSE
        self._is_for_scripts = False

    def handle_data(self, text):
        if self._is_for_scripts:
            self.found += [re.sub(r"\{\w+\}", "", each) for each in json.loads(text).values()]
        elif not (self._depth or (self.lasttag == "textarea" and PROMPT.search(text))):
            self.found.append(" ".join(text.split()))


def english_in(html, names=()):
    """Each run of Latin words other than `names`, or English punctuation, with what is near it."""
    return {
        text[max(found.start() - 12, 0) : found.end() + 12]
        for text in (NAMES.sub("…", each) for each in Shown(html).found)
        for found in [*ENGLISH.finditer(text), *JOINED.finditer(text)]
        if found[0] not in names
    }
