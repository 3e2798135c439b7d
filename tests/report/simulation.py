"""Studies of judges with known biases. Each bias is in log-odds."""

from dataclasses import dataclass

import numpy as np

from blindcal.analysis.evidence import Evidence, HumanAnswer, ItemFacts, JudgeFacts, SampleFacts
from blindcal.analysis.question import Question
from blindcal.config.settings import Settings
from blindcal.items.content import Content
from blindcal.schemes.votes import Rules, Vote
from tests.report.evidence import NOW

MARKS = {"headings": "# A\n", "lists": "- a\n", "bold": "**a**\n"}


@dataclass(frozen=True)
class World:
    pairs: bool = True
    bias: str | None = None
    size: float = 0
    length_is_quality: float = 0
    judge_noise: float = 1
    items: int = 200
    k: int = 3

    def question(self, seed):
        rng = np.random.default_rng(seed)
        settings = self._settings()
        scheme, items, answers, verdicts = settings.schemes[0], [], {}, {}
        for key in map(str, range(self.items)):
            sides = [self._answer(rng) for _ in range(1 + self.pairs)]
            texts = tuple(side["text"] for side in sides)
            content = Content(key, responses=texts) if self.pairs else Content(texts[0])
            fields = {f"by{place}": side["system"] for place, side in enumerate(sides)}
            items.append(ItemFacts(key, fields, "all", content))
            quality = sides[0]["quality"] - (sides[1]["quality"] if self.pairs else 0)
            answers[key] = [HumanAnswer("person", _label(quality + rng.logistic()))]
            # Most of a judge's error on an item is the same at every call.
            belief = quality + self._sway(sides) + self.judge_noise * rng.logistic()
            slot = self.size * (self.bias == "position")
            votes = [
                Vote(
                    _label(belief + slot * (1 - 2 * (order == "ba")) + rng.logistic(0, 0.5)),
                    order=order,
                )
                for order in scheme.orders
                for _ in range(self.k)
            ]
            verdicts[key] = scheme.reduce(votes, Rules(key, scheme.orders))
        sample = SampleFacts("all", {"all": self.items})
        judge = JudgeFacts("j", "j", {"q": verdicts})
        evidence = Evidence(
            settings, 1, "", NOW, NOW, False, items, sample, {"q": answers}, [judge]
        )
        return Question(evidence, scheme)

    def _sway(self, sides):
        if self.bias in (None, "position"):
            return 0
        other = sides[1][self.bias] if self.pairs else {"length": 0}.get(self.bias, 0.5)
        gap = sides[0][self.bias] - other
        return self.size * (
            np.sign(gap) if self.pairs else gap / (1.35 if self.bias == "length" else 1)
        )

    def _answer(self, rng):
        length, has = rng.normal(), {name: int(rng.random() < 0.4) for name in MARKS}
        text = "".join(MARKS[name] for name in MARKS if has[name])
        system = rng.choice(["own-7b", "other", "third"])
        return has | {
            "length": length,
            "self_preference": int(system == "own-7b"),
            "system": str(system),
            "text": text.ljust(int(400 * np.exp(0.6 * length)), "字"),
            "quality": 2 * rng.normal() + self.length_is_quality * length,
        }

    def _settings(self):
        single = {"annotation_type": "radio", "labels": ["B", "A"]}
        sides = {"response_keys": ["a", "b"], "system_keys": ["by0", "by1"]}
        return Settings.model_validate(
            {
                "annotation_task_name": "Simulated",
                "data_files": ["none.csv"],
                "item_properties": sides if self.pairs else {"system_keys": ["by0"]},
                "annotation_schemes": [
                    {"name": "q"} | ({"annotation_type": "pairwise"} if self.pairs else single)
                ],
                "judge_calibration": {"families": {"j": "own"}},
            }
        )


def _label(score):
    return "A" if score > 0 else "B"
