"""Confidence from one call: the probability that the model gave to the label that it wrote."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from pydantic import JsonValue

from blindcal.items.content import Content
from blindcal.judges.tokens import WrittenToken
from blindcal.judges.votes import Reading, read_vote
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote

LEAST_FOUND = 0.5
"""With less probability on the labels than this, the model was mostly writing something else."""
MOST_AMBIGUOUS = 0.05
MOST_PLACES_TRIED = 50
DECIMALS = 6
SEVERAL = ""
"""Stands for tokens that begin more than one label."""
USUAL_WORDS = (("true", "false"), ("yes", "no"), ("A", "B", "C"), ("1", "2", "3"))
BEFORE_A_LABEL = b" \t\r\n\"'`*[({:=>"

Words = dict[str, str]
"""The label that each word stands for."""


def label_probabilities(
    scheme: Scheme,
    content: Content,
    reading: Reading,
    text: str,
    label: str,
    stored: Sequence[JsonValue],
) -> dict[str, float] | None:
    """Before normalising, so their sum is the probability found. None where they cannot be told."""
    families = _words(scheme, content, reading)
    answer = _answer_in(
        text,
        label,
        families,
        lambda other: read_vote(scheme, content, other, reading=reading).label,
    )
    place = answer and _tokens_from(answer, list(map(WrittenToken.from_json, stored)))
    if not place:
        return None
    spellings = {
        form.encode().lower(): meant
        for words in reversed(families)
        for word, meant in words.items()
        for form in _forms(word)
    }
    return _along(*place, label, spellings)


def with_confidence(verdict: Verdict, scheme: Scheme) -> Verdict:
    """The mean probability of the verdict. A reply without a label counts as 0, as among votes."""
    votes = [_in_order(vote, scheme) for vote in verdict.votes]
    counted = [vote for vote in votes if vote.probabilities or vote.label is None]
    measured = {vote.order for vote in votes if vote.probabilities}
    if verdict.label is None or measured != {vote.order for vote in votes}:
        return replace(verdict, votes=votes, confidence=None, per_label_confidence={})
    shares: dict[str, float] = defaultdict(float)
    for found in filter(None, (vote.probabilities for vote in counted)):
        for label, chance in found.items():
            shares[label] += chance / sum(found.values()) / len(counted)
    by_label = {
        name: round(shares[name], DECIMALS) for name in scheme.label_names if name in shares
    }
    confidence = by_label.get(verdict.label)
    return replace(verdict, votes=votes, confidence=confidence, per_label_confidence=by_label)


def _in_order(vote: Vote, scheme: Scheme) -> Vote:
    if vote.order != "ba" or not vote.probabilities:
        return vote
    swapped = {scheme.swapped(label): chance for label, chance in vote.probabilities.items()}
    return replace(vote, probabilities=swapped)


def _words(scheme: Scheme, content: Content, reading: Reading) -> list[Words]:
    """Families of words for the labels, the judge's own first. A reply keeps to one family."""
    plain = replace(reading, pattern=None, fallback_pattern=None)

    def meanings(words: Iterable[str]) -> Words:
        replies = {word: json.dumps({scheme.answer_key: word}) for word in words}
        votes = {w: read_vote(scheme, content, text, reading=plain) for w, text in replies.items()}
        return {word: vote.label for word, vote in votes.items() if word and vote.label is not None}

    own = meanings([*reading.label_map, *reading.spellings])
    names = {name: own.get(name, name) for name in scheme.label_names}
    return [own, names, *map(meanings, USUAL_WORDS)]


def _forms(word: str) -> set[str]:
    return {word, word.lower(), word.upper(), word.capitalize(), json.dumps(word)[1:-1]}


def _alone(pattern: str) -> str:
    return rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9])"


def _answer_in(
    text: str, label: str, families: list[Words], read: Callable[[str], object]
) -> re.Match[str] | None:
    """The last place where another label's word would have made the reply vote for that label."""
    places = []
    for words in families:
        own = {form for word in words if words[word] == label for form in _forms(word)}
        rivals = ((w, each[w]) for each in (words, *families) for w in each if each[w] != label)
        if own and (rival := next(rivals, None)):
            pattern = _alone("|".join(map(re.escape, sorted(own, key=len, reverse=True))))
            places += [(found, *rival) for found in re.finditer(pattern, text, re.IGNORECASE)]
    places.sort(key=lambda place: -place[0].start())
    for found, word, meant in places[:MOST_PLACES_TRIED]:
        before, after = text[: found.start()], text[found.end() :]
        if any(read(before + form + after) == meant for form in _forms(word)):
            return found
    return None


def _tokens_from(
    answer: re.Match[str], tokens: list[WrittenToken]
) -> tuple[list[WrittenToken], bytes] | None:
    """The tokens from the answer's first byte on, and what precedes it in the first of them.

    It is counted from the end, as the tokens may begin with thinking that the text lacks.
    """
    word = re.compile(_alone(re.escape(answer[0])).encode())
    stream = b"".join(token.written for token in tokens)
    starts = [found.start() for found in word.finditer(stream)]
    whole, rest = (answer.string[at:].encode(errors="replace") for at in (0, answer.start()))
    if len(starts) < len(word.findall(whole)):
        return None
    start = starts[-len(word.findall(rest))]
    ends = list(accumulate(len(token.written) for token in tokens))
    first = next(at for at, end in enumerate(ends) if end > start)
    return tokens[first:], stream[ends[first] - len(tokens[first].written) : start]


def _along(
    tokens: list[WrittenToken], lead: bytes, label: str, spellings: Mapping[bytes, str]
) -> dict[str, float] | None:
    """Follows the written tokens until they fit only one label, and adds up the turns not taken."""
    chances: dict[str, float] = defaultdict(float)
    said, reach, ambiguous, unlisted = b"", 1.0, 0.0, 0.0
    possible, has_values = set(spellings.values()), False
    for token in tokens:
        has_values |= token.chance < 1 or bool(token.others)  # some servers give only 0 and -9999
        seen = set()
        for other, chance in token.others:
            fits = _fitting(said + other, lead, spellings) & possible
            seen |= fits
            if fits:
                chances[min(fits) if len(fits) == 1 else SEVERAL] += reach * chance
                ambiguous += reach * chance * (len(fits) > 1 and label in fits)
        said += token.written
        still = _fitting(said, lead, spellings)
        missing = possible - seen - still
        for name in missing:  # not listed is not impossible, so it gets the most that it can have
            most = reach * min(token.least_listed, token.unlisted / len(missing))
            chances[name] += most
            unlisted += most
        reach, possible = reach * token.chance, still
        if len(possible) < 2:
            break
    chances[label] += reach
    found = sum(chances.values()) - unlisted
    is_clear = possible == {label} and ambiguous <= MOST_AMBIGUOUS * found
    if not (has_values and is_clear and found >= LEAST_FOUND):
        return None
    return {name: float(f"{chance:.{DECIMALS}g}") for name, chance in chances.items()}


def _fitting(said: bytes, lead: bytes, spellings: Mapping[bytes, str]) -> set[str]:
    """The labels that an answer which starts like this can still be."""
    whole = said.removeprefix(lead).lower()
    starts = {whole, whole.lstrip(BEFORE_A_LABEL)} - {b""}
    return {
        label
        for spelling, label in spellings.items()
        for start in starts
        if spelling.startswith(start) or _ends_after(start, spelling)
    }


def _ends_after(said: bytes, spelling: bytes) -> bool:
    following = said[len(spelling) :].decode(errors="ignore")
    return said.startswith(spelling) and not re.match(r"\w", following)
