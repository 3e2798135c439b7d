"""A table of systems' answers to the same inputs, with a planted judge."""

import random

TRUE_RATES = {"old": 0.55, "new": 0.75}


def answers(inputs=400, labelled=150, rates=TRUE_RATES, favoured="old", seed=0):
    """The judge passes most of the favoured system's failures. The first inputs have labels."""
    rng, rows = random.Random(seed), []
    for n in range(inputs):
        ease = rng.random()
        for system, rate in rates.items():
            passes = (ease if rng.random() < 0.6 else rng.random()) < rate
            chance = 0.97 if passes else 0.85 if system == favoured else 0.05
            rows.append(
                {
                    "id": f"{system}-{n}",
                    "input": f"q{n}",
                    "system": system,
                    "topic": "rare" if n % 50 == 0 else ("billing", "travel")[n % 2],
                    "text": f"Answer number {len(rows)}.",
                    "human": ("pass" if passes else "fail") if n < labelled else "",
                    "judge": "pass" if rng.random() < chance else "fail",
                }
            )
    return rows
