"""What every script in this folder has its tool evaluate. A model wrote these cases."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[3] / "examples" / "results"
FIXTURES = HERE.parent / "files"


class Case(NamedTuple):
    question: str
    reference: str
    answer: str
    passes: bool
    """What the mock judge says, which is sometimes wrong."""
    topic: str

    @property
    def passage(self):
        return f"The atlas's entry on this reads: {self.reference}."

    @property
    def reason(self):
        return f"Mock judge: the answer {'matches' if self.passes else 'misses'} the reference."


CASES = [
    Case("What is the capital of France?", "Paris", "It's Paris.", True, "cities"),
    Case("What is the capital of Australia?", "Canberra", "Sydney.", False, "cities"),
    Case("What is the capital of Japan?", "Tokyo", "Tokyo (東京).", True, "cities"),
    Case("What is the capital of Canada?", "Ottawa", "Toronto, I think.", True, "cities"),
    Case("What is the capital of Iceland?", "Reykjavík", "Reykjavík.", True, "cities"),
    Case("What is the capital of Brazil?", "Brasília", "Rio de Janeiro.", False, "cities"),
    Case("What is the capital of Kenya?", "Nairobi", "Nairobi.", True, "cities"),
    Case("What is the capital of Peru?", "Lima", 'Lima, the "City of Kings".', True, "cities"),
    Case("Which river runs through Cairo?", "The Nile", "The Nile.", True, "rivers"),
    Case("Which river runs through Vienna?", "The Danube", "The Rhine.", False, "rivers"),
    Case("Which river runs through London?", "The Thames", "The Thames.", True, "rivers"),
    Case("Which river runs through Rome?", "The Tiber", "The Tevere.", False, "rivers"),
    Case("Which river runs through Lisbon?", "The Tagus", "The Douro.", False, "rivers"),
    Case("Which river runs through Baghdad?", "The Tigris", "One:\nthe Tigris.", True, "rivers"),
    Case("Which river runs through Dublin?", "The Liffey", "The Liffey.", True, "rivers"),
    Case("Which river runs through Warsaw?", "The Vistula", "The Vistula.", True, "rivers"),
]
OVERRIDDEN, JUDGE_FAILS, APP_FAILS = CASES[3], CASES[6], CASES[15]
OVERRULING = "Mock reviewer: it is Ottawa."


def case_in(text):
    return next(case for case in CASES if case.question in text)


def scrubbed(text):
    """Without the paths of the machine that ran the tool."""
    text = text.replace(f"{HERE}/", "").replace(str(Path.cwd()), ".")
    return re.sub(r"(?<![\w.:/])/(?:tmp|home|usr|opt|work|root)/(?:[\w.@+-]+/)*", "", text)


def save(path, text, counts=None):
    path.parent.mkdir(exist_ok=True)
    path.write_text(scrubbed(text), encoding="utf-8", newline="")
    if counts:
        save_counts(path, counts)


def save_counts(path, counts):
    """By metric, how often the tool's own objects hold each verdict of the judge."""
    text = json.dumps(counts, indent=2, sort_keys=True) + os.linesep
    path.with_name(f"{path.stem}.counts.json").write_text(text, encoding="utf-8")
