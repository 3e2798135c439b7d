"""In CI a skip is a failure, so that a missing tool cannot pass for a green run."""

import os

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
