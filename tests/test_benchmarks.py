"""The benchmarks call the code directly, so a change to it can break them unseen."""

from importlib import import_module
from pathlib import Path

import pytest

from benchmarks import biases
from benchmarks.coverage.bench import Bench
from tests.report.simulation import World

MODULES = sorted(path.stem for path in Path(biases.__file__).parent.glob("[a-z]*.py"))


@pytest.mark.parametrize("name", MODULES)
def test_what_a_benchmark_imports_exists(name):
    assert import_module(f"benchmarks.{name}").__doc__


def test_the_bias_simulation_finds_a_large_bias():
    flagged, excess = biases.simulate(World(True, "position", 2), studies=2)
    assert flagged == 1 and excess > 0.1


@pytest.mark.parametrize(
    "name", ["differences", "slices", "batches", "stopping", "scores", "panels"]
)
def test_a_simulated_study_gives_a_figure_in_every_column(name, capsys):
    import_module(f"benchmarks.coverage.{name}").run(Bench(replications=1))

    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
    assert len(rows) > 1
    assert not [row for row in rows if "|  |" in row or "nan" in row]
