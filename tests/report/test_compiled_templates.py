import pytest
from jinja2 import Environment, FileSystemLoader

from blindcal.bundled import bundled
from blindcal.languages import in_language
from blindcal.report.html import _environment
from blindcal.templating import CompiledTemplates


def rendered(folder):
    """As a new process would."""
    cache = CompiledTemplates(folder, "test")
    environment = Environment(loader=FileSystemLoader(folder), bytecode_cache=cache)
    return environment.get_template("page.html").render(name="Ann")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "page.html").write_text("Hello {{ name }}")
    return tmp_path


def test_a_template_is_compiled_again_only_when_it_changes(folder, monkeypatch):
    rendered(folder)
    with monkeypatch.context() as patch:
        patch.delattr(Environment, "compile")
        assert rendered(folder) == "Hello Ann"
    (folder / "page.html").write_text("Bye {{ name }}")
    assert rendered(folder) == "Bye Ann"


def test_a_folder_that_cannot_be_written_stops_nothing(folder):
    (folder / "__pycache__").touch()
    assert rendered(folder) == "Hello Ann"


@pytest.mark.parametrize("kept", [0, 16, 30, 200])
def test_a_file_that_was_cut_short_is_compiled_again(folder, kept):
    rendered(folder)
    (compiled,) = (folder / "__pycache__").iterdir()
    compiled.write_bytes(compiled.read_bytes()[:kept])
    assert rendered(folder) == "Hello Ann"


@pytest.mark.slow
def test_no_language_is_compiled_into_a_report():
    """Jinja applies a filter to a constant as it compiles."""

    def compiled(language):
        paths = sorted((bundled("templates") / "report").rglob("*.html"))
        with in_language(language):
            return [_environment().compile(each.read_text(), raw=True) for each in paths]

    assert compiled("zh") == compiled("en")
