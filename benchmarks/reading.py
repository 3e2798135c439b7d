"""Whether the time to read a reply grows in proportion to its size, whatever its shape.

python -m benchmarks.reading
"""

import sys
import time

from blindcal.items.content import Content
from blindcal.judges.votes import Reading, read_vote
from tests.support.questions import FIVE_POINTS, PAIR, PASS_FAIL, SPANS, TOPICS

SMALL, LARGE = 1_000_000, 4_000_000
MOST_GROWTH = 8
"""Linear time grows 4 times, and quadratic time 16 times."""
NOISE = 0.1
"""Seconds. A shorter time is too noisy to divide by."""

ITEM = Content("The total is wrong. Verdict: pass. " * 30)
READERS = {
    "two labels": (PASS_FAIL, Reading(label_map={"Y": "pass"})),
    "rating": (FIVE_POINTS, Reading()),
    "pair": (PAIR, Reading()),
    "multiselect": (TOPICS, Reading()),
    "span": (SPANS, Reading()),
    "score": (PASS_FAIL, Reading(wants_score=True)),
}
# Each is a beginning, a part that is repeated with a running number for #, and an end.
SHAPES = {
    "prose": ("", "Step # is sound, and the total follows from it. ", "\nRating: 4"),
    "lines": ("", "#\n", ""),
    "one word": ("", "a", ""),
    "spaces": ("Rating:", " ", "4"),
    "digits": ("Rating: ", "1", ""),
    "digits in JSON": ('{"label": "', "1", '"}'),
    "a number in JSON": ('{"label": ', "1", "}"),
    "fractions": ("Rating: 4\n", "1/5 out of 1-", ""),
    "braces": ("", "{", ""),
    "open objects": ("", '{"a": ', ""),
    "objects": ("", '{"a": #} and ', ""),
    "answers in JSON": ("", '{"label": 4} ', ""),
    "keys": ("{", '"key #": true, ', '"label": 4}'),
    "list": ('{"labels": [', '"food", ', '"food"]}'),
    "quotes of spans": ('{"spans": [', '{"label": "error", "quote": "total"}, ', "{}]}"),
    "brackets": ("", "[[", ""),
    "marks": ("", "[[4]] [[A]] ", ""),
    "boxes": ("", "\\boxed{", ""),
    "quotes": ("", "\"a 'b “c ‘d «", "\nRating: 4"),
    "open quotes": ("", " 'a'b", "\nRating: 4"),
    "open tags": ("", "<label>", ""),
    "tags": ("", "<a>#</a>", ""),
    "thinking": ("", "<think>a</think>b", ""),
    "fences": ("", "```c\n`", ""),
    "cues": ("", "Verdict: x#. Rating: ", ""),
    "styling": ("", "*_", ""),
    "full stops": ("", ".", ""),
    "accents": ("a", "\u0301\u0316", ""),
    "Chinese": ("", "回答基本正确，第#步。", "总分：4分"),
}


def reply_of(shape, size):
    start, part, end = shape
    repeats = size // len(part.replace("#", "123456").encode())
    return start + "".join(part.replace("#", f"{n:06}") for n in range(repeats)) + end


def seconds(reader, reply):
    question, reading = READERS[reader]
    began = time.process_time()
    read_vote(question, ITEM, reply, reading=reading)
    return time.process_time() - began


def main():
    missed = []
    for name, shape in SHAPES.items():
        small, large = reply_of(shape, SMALL), reply_of(shape, LARGE)
        times = {reader: (seconds(reader, small), seconds(reader, large)) for reader in READERS}
        slowest = max(times, key=lambda reader: times[reader][1])
        growth = max(after / max(before, NOISE) for before, after in times.values())
        print(f"{name}: {times[slowest][1]:.2f} s for 4 MB ({slowest}), {growth:.1f} times 1 MB")
        if growth > MOST_GROWTH:
            missed.append(name)
    if missed:
        sys.exit(f"Missed a target: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
