"""The shared fixtures live in tests/support/, one file for each part of the rig."""

pytest_plugins = [
    "tests.support.browser",
    "tests.support.commands",
    "tests.support.llm",
    "tests.support.services",
    "tests.support.skips",
    "tests.support.studies",
    "tests.support.web",
]
