"""A missing tool must not pass for a green run: skips are listed last, and fail in CI."""

import os
from collections import Counter

import pytest

MODEL_NOT_DOWNLOADED = "THE MODEL COULD NOT BE DOWNLOADED, so no real judge was tested"


def refuse_skip_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if MODEL_NOT_DOWNLOADED not in reason:
            report.outcome, report.longrepr = "failed", f"CI allows no skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return refuse_skip_in_ci((yield))


def pytest_unconfigure(config):
    """This comes after pytest's own last line, so that it is what a reader sees."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    skipped = terminal.stats.get("skipped", []) if terminal else []
    if skipped and not hasattr(config, "workerinput"):
        reasons = Counter(each.longrepr[-1].removeprefix("Skipped: ") for each in skipped)
        terminal.write_line(f"\nSkipped tests: {len(skipped)}", yellow=True, bold=True)
        for reason, count in reasons.most_common():
            terminal.write_line(f"{count:>5}  {reason}")
        terminal.write_line("To install what they need and run every test: .ci/run", bold=True)
