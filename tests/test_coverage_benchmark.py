"""The simulations call the analyses directly, so a change to those can break them unseen."""

from importlib import import_module

import pytest

from benchmarks.coverage.bench import Bench


@pytest.mark.parametrize(
    "name", ["differences", "slices", "batches", "stopping", "scores", "panels"]
)
def test_a_simulated_study_gives_a_figure_in_every_column(name, capsys):
    import_module(f"benchmarks.coverage.{name}").run(Bench(replications=1))

    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
    assert len(rows) > 1
    assert not [row for row in rows if "|  |" in row or "nan" in row]
