import sys
import zipfile

import pytest

from blindcal import formats
from blindcal.config.loading import load_config
from blindcal.errors import InputError
from blindcal.formats.recognising import known_formats
from blindcal.runs.creation.inputs import read_inputs
from blindcal.web.wizard.uploads import LABELS, peek

MODULE = """
import zipfile

from blindcal.files.table import Row, Table
from blindcal.formats.base import Format, converted
from blindcal.messages import verbatim


class Tally(Format):
    suffixes = (".tally",)

    def load(self, path, expected, encoding):
        with zipfile.ZipFile(path) as archive:
            rows = [
                Row(line, {"tally": name, "said": archive.read(name).decode()})
                for line, name in enumerate(archive.namelist(), 1)
            ]
        return Table(path.name, verbatim("Tally")).add(rows)

    def labels(self, table, target):
        return converted(table, "Tally", _labels(table)) if table.has("tally") else None


def _labels(table):
    for line, cells in table.rows:
        rater, item = cells["tally"].split("/")
        yield Row(line, {"item_id": item, "rater": rater, "label": cells["said"]})
"""


@pytest.fixture
def import_tally(tmp_path, monkeypatch, write_config):
    """Adds one module to the package, and reads labels from an archive in its format."""
    (tmp_path / "tally.py").write_text(MODULE)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    known_formats.cache_clear()

    def read(members):
        config = write_config(human={"labels": ["a.tally"]}, spellings={"pos": "positive"})
        with zipfile.ZipFile(config.with_name("a.tally"), "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        return read_inputs(load_config(config), config.parent)

    yield read
    known_formats.cache_clear()
    del sys.modules["blindcal.formats.tally"], formats.tally


def test_a_new_format_is_one_module(import_tally):
    inputs = import_tally({"ann/i0": "pos", "ann/i1": "negative"})
    assert [label[:4] for label in inputs.labels] == [
        ("i0", "ann", "sentiment", "positive"),
        ("i1", "ann", "sentiment", "negative"),
    ]
    assert inputs.notes[-1] == "a.tally: 2 rows, read as Tally"
    assert ".tally" in LABELS.accept.split(",")
    assert peek(inputs.folder / "a.tally").row_count == 2


def test_a_file_that_surprises_its_format_is_refused(import_tally):
    with pytest.raises(InputError, match=r"a\.tally looks like Tally, but does not have the"):
        import_tally({"no rater": "pos"})
