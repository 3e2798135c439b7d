"""`--fast` leaves out the tests that are marked slow, or that use a fixture which is."""

import pytest

SLOW_FIXTURES = {
    # Other processes
    "blindcal",
    "chromium",
    "cluster",
    "ollama",
    "release_source",
    "serve",
    "start_workers",
    # DBOS, which starts in seconds and polls
    "worker",
    # Whole studies, through the pages or the commands
    "app",
    "invoke",
    "calibrate",
    "shared_data",
    "extracted",
}


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="leave out the slow tests")
    walks = "for the walks through whole studies: "
    parser.addoption("--walk-seed", type=int, default=1, help=f"{walks}the first seed")
    parser.addoption("--walk-minutes", type=float, default=0, help=f"{walks}go on for this long")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test's fixtures include those that they use in turn, so a new one needs no listing."""
    if config.getoption("--fast"):
        slow = [item for item in items if is_slow(item)]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not is_slow(item)]


def is_slow(item):
    return bool(item.get_closest_marker("slow") or SLOW_FIXTURES.intersection(item.fixturenames))
