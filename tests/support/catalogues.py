"""Every sentence that Babel extracts, and a pseudo-language made of them."""

import sys

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from blindcal.languages import CATALOGUES
from hatch_build import compile_catalogues
from tests.support.commands import run
from tests.support.studies import ROOT


def pytest_configure(config):
    """So that no test runs on a stale catalogue."""
    if not hasattr(config, "workerinput"):
        compile_catalogues(CATALOGUES)


@pytest.fixture(scope="session")
def extracted(tmp_path_factory):
    """The catalogue that a translator would start from."""
    template = tmp_path_factory.mktemp("extracted") / "messages.pot"
    result = run(
        sys.executable, "-m", "babel.messages.frontend", "extract", "-o", template, cwd=ROOT
    )
    assert result.returncode == 0, result.output
    with template.open("rb") as file:
        return read_po(file)


@pytest.fixture(scope="session")
def pseudo_catalogues(extracted, tmp_path_factory):
    """A folder of catalogues, whose `zh` is English with ⟦brackets⟧ around each message."""
    folder = tmp_path_factory.mktemp("translations")
    chinese = Catalog("zh")
    for entry in filter(lambda entry: entry.id, extracted):
        marked = (f"⟦{entry.id[-1]}⟧",) if entry.pluralizable else f"⟦{entry.id}⟧"
        chinese.add(entry.id, marked, context=entry.context)
    (folder / "zh" / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "zh" / "LC_MESSAGES" / "messages.mo").open("wb") as file:
        write_mo(file, chinese)
    return folder
