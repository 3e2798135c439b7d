"""Makes a writer's text fit to be a judge's: same placeholders, same words for the answer."""

import re
from collections.abc import Collection, Iterator, Mapping

from blindcal.config.loading import VARIABLE
from blindcal.judges.templates import PLACEHOLDER, name_in, names_in
from blindcal.text import UNSPACED, word_count

FEWEST_WORDS = 8
MOST_GROWTH = 12_000
"""In characters. The prompt is paid for in every call."""
AFTER_A_SENTENCE = re.compile(r"(?<=[.!?]\s)(?<!\.\w\.\s)|(?<=[。！？])")
"""Not after “e.g.”"""
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def placeholders_in(text: str, columns: Collection[str]) -> list[str]:
    """Braces around anything else, such as JSON, are only text."""
    return [name for name in names_in(text) if name.isidentifier() or name in columns]


def worth_rewriting(texts: Mapping[str, str]) -> list[str]:
    """A message that only lays the item out holds no instruction. The longest text comes first."""
    words = {name: word_count(PLACEHOLDER.sub("", text)) for name, text in texts.items()}
    longest, *others = sorted(words, key=lambda name: -words[name])
    return [longest, *(name for name in others if words[name] >= FEWEST_WORDS)]


def repaired(
    text: str, original: str, columns: Collection[str], answer_words: Collection[str]
) -> str | None:
    """None if it cannot be used.

    An invented placeholder loses its braces: it could name a column that holds the human label.
    A lost placeholder or answer word comes back with its sentence of the original.
    """
    text, wanted = UNPRINTABLE.sub("", text).strip(), placeholders_in(original, columns)
    if not text or len(text) > len(original) + MOST_GROWTH:
        return None
    while invented := set(placeholders_in(text, columns)) - set(wanted):
        text = _without_braces(text, invented)
    lost = set(wanted) - set(names_in(text))
    unsaid = [word for word in answer_words if not _says(text, word)]
    needed = [
        each.strip()
        for line in original.splitlines()
        for each in _whole_sentences(line)
        if lost.intersection(names_in(each)) or any(_says(each, word) for word in unsaid)
    ]
    text = "\n\n".join(filter(None, [text, "\n".join(needed)]))
    if set(VARIABLE.findall(text)) - set(VARIABLE.findall(original)):
        return None  # pasted into a config, it would be filled from the environment
    return None if text.split() == original.split() else text


def added_sentences(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    known = " ".join(" ".join(before.values()).split())
    return [each for each in dict.fromkeys(_sentences(after)) if each not in known]


def _sentences(texts: Mapping[str, str]) -> Iterator[str]:
    for text in texts.values():
        sentences = re.split(r"(?<=[.!?])\s|(?<=[。！？])|\n", text)
        yield from (" ".join(each.split()) for each in sentences)


def _whole_sentences(line: str) -> Iterator[str]:
    """A full stop between braces or quotes, as in a sample of JSON, ends no sentence."""
    sentence = ""
    for piece in AFTER_A_SENTENCE.split(line):
        sentence += piece
        if sentence.count("{") == sentence.count("}") and sentence.count('"') % 2 == 0:
            yield sentence
            sentence = ""
    yield sentence


def _without_braces(text: str, names: Collection[str]) -> str:
    return PLACEHOLDER.sub(lambda each: name_in(each) if name_in(each) in names else each[0], text)


def _says(text: str, word: str) -> bool:
    letter = rf"[^\W{UNSPACED}]"
    return re.search(rf"(?<!{letter}){re.escape(word)}(?!{letter})", text) is not None
