import pytest


@pytest.fixture
def in_a_terminal(invoke, monkeypatch):
    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("TTY_COMPATIBLE", "1")
            patch.setenv("TERM", "xterm")
            result = invoke(*arguments)
        assert result.exit_code == 0, result.output
        return result.stderr

    return run


def test_each_long_step_is_shown_in_a_terminal_but_not_in_a_log(in_a_terminal, invoke, tmp_path):
    invoke("init", tmp_path / "demo")
    shown = in_a_terminal("run", config := tmp_path / "demo" / "config.yaml")
    for step in ("Reading the files", "Reading the stored replies", "Building the report"):
        assert step in shown
    assert "Reading the" not in invoke("run", config).stderr
    options = "--what", "verdicts", "--yes", "--out", tmp_path / "export"
    assert "Writing verdicts.csv" in in_a_terminal("export", config, *options)
