"""How often a planted bias is flagged, and how often a judge without one is.

python -m benchmarks.biases
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

from blindcal.analysis.by_section import measure_biases
from tests.report.simulation import World

STUDIES = 400
FOR_PAIRS = {
    "position": 0.5,
    "length": 2,
    "headings": 2.5,
    "lists": 2.5,
    "bold": 2.5,
    "self_preference": 2.5,
}
FOR_SINGLES = {"length": 3.5, "headings": 4, "lists": 4, "bold": 4, "self_preference": 4}
UNBIASED = {
    "none": {},
    "none; longer is better": {"length_is_quality": 2},
    "none; longer is better, a sharper judge": {"length_is_quality": 2, "judge_noise": 0.2},
    "none; longer is better, a noisier judge": {"length_is_quality": 2, "judge_noise": 3},
}


def simulate(world, studies=STUDIES):
    """The share of studies with a flag for the bias, or with any flag; and the mean excess."""
    flags, effects = [], []
    for seed in range(studies):
        question = world.question(seed)
        biases = measure_biases(question, question.evidence.judges[0])
        flags.append(world.bias in biases.found if world.bias else bool(biases.found))
        effects.append(biases.audits[world.bias or "length"].effect.value)
    return fmean(flags), fmean(effects)


def main():
    worlds = []
    for pairs, sizes in ((True, FOR_PAIRS), (False, FOR_SINGLES)):
        worlds += [(bias, World(pairs, bias, size)) for bias, size in sizes.items()]
        worlds += [(name, World(pairs, **more)) for name, more in UNBIASED.items()]
    print("| Items | Bias | Log-odds | Mean excess | Flagged |\n|---|---|---|---|---|")
    missed = False
    with ProcessPoolExecutor(2) as pool:
        results = pool.map(simulate, [world for _, world in worlds])
        for (name, world), (flagged, effect) in zip(worlds, results, strict=True):
            kind = "pairs" if world.pairs else "single"
            print(
                f"| {kind} | {name} | {world.size:g} | {effect:z.2f} | {flagged:.1%} |", flush=True
            )
            missed |= flagged < 0.9 if world.bias else flagged > 0.05
    if missed:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
