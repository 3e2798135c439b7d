"""The shared fixtures live in tests/support/, one file for each part of the rig."""

import gc

import pytest

gc.set_threshold(20_000)  # as the `blindcal` command does
pytest.register_assert_rewrite("tests.whole_studies")

# Each comes after those that it imports, or pytest could not rewrite their assertions.
pytest_plugins = [
    "tests.support.fast",
    "tests.support.skips",
    "tests.support.services",
    "tests.support.studies",
    "tests.support.runs",
    "tests.support.llm",
    "tests.support.service",
    "tests.support.commands",
    "tests.support.release",
    "tests.support.catalogues",
    "tests.support.postgres",
    "tests.support.ollama",
    "tests.support.web",
    "tests.support.browser",
]
